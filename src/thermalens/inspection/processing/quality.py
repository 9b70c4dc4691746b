"""What a reader should doubt about a thermogram."""

import numpy as np

from thermalens.capture import Thermogram
from thermalens.imaging.noise import noise_level

_NOTABLE_SHARE = 0.001  # Fewer pixels than this are dead ones, not a part of the scene.
_SAMPLES = 20_000
_NOISE_SPAN = 8  # Noise alone spans about 6 standard deviations between these percentiles.
_STRIKING_K = 15
_PERCENTILES = (0.1, 99.9)


def quality_warnings(thermal: Thermogram, inspected: np.ndarray, *, min_contrast_k: float) -> list[str]:
    """Warnings about the pixels in the bool (H, W) mask `inspected`."""
    values = thermal.values[inspected]
    if values.size == 0:
        return ["Nothing was inspected: no measured pixel lies in the region of interest."]
    warnings = []
    if thermal.saturated is not None and thermal.saturated[inspected].mean() > _NOTABLE_SHARE:
        warnings.append("Part of the picture is saturated: it is warmer or colder than it appears.")
    if thermal.unit == "celsius" and thermal.calibrated_c:
        low_c, high_c = thermal.calibrated_c
        if np.mean((values < low_c) | (values > high_c)) > _NOTABLE_SHARE:
            warnings.append(
                "Part of the picture is outside the camera's calibrated range, where readings are unreliable."
            )
    low, high = np.percentile(values[:: max(values.size // _SAMPLES, 1)], _PERCENTILES)
    least = min_contrast_k if thermal.unit == "celsius" else _NOISE_SPAN * noise_level(thermal.values)
    if high - low <= least:
        warnings.append("There is too little contrast to judge: the surface may need heating or cooling.")
    return warnings


def unexplained_heat(thermal: Thermogram, inspected: np.ndarray) -> list[str]:
    """For a picture with no findings: a warning if it is far from even, as bare hot plant is."""
    values = thermal.values[inspected]
    if thermal.unit != "celsius" or values.size == 0:
        return []
    usual, high = np.percentile(values[:: max(values.size // _SAMPLES, 1)], (50, _PERCENTILES[1]))
    if high - usual < _STRIKING_K:
        return []
    return [
        "Large parts are much warmer than the rest, but no one spot stands out: judge this picture by eye."
    ]
