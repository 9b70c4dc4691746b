"""What bare numbers mean, in files that hold no calibration: degrees, kelvin, or counts."""

from dataclasses import dataclass

import numpy as np

from thermalens.cameras.options import ZERO_C_K, ReadOptions
from thermalens.capture import Thermogram, Unit

# The middle of an inspected scene lies in this range. It is narrow enough for one scale at most to fit.
PLAUSIBLE_MEDIAN_C = (-40.0, 90.0)
_HOTTEST_C = 2000.0  # No camera in use measures more.
_NO_DATA = 1e30  # Mapping software fills gaps with the largest float of either sign.
_COLDEST_SKY_C = -110.0


@dataclass(frozen=True)
class Scale:
    name: str
    gain: float = 1.0
    offset: float = 0.0
    unit: Unit = "celsius"


def counts_of(kelvin: float) -> Scale:
    return Scale(f"counts of {kelvin:g} K", kelvin, -ZERO_C_K)


CELSIUS = Scale("°C")
FAHRENHEIT = Scale("°F", 5 / 9, -160 / 9)
KELVIN = Scale("kelvin", 1.0, -ZERO_C_K)
TENTHS = Scale("tenths of a degree Celsius", 0.1)
RELATIVE = Scale("relative values", unit="relative")
_UNITS = {"c": CELSIUS, "k": KELVIN, "f": FAHRENHEIT}
COUNT_SCALES = (counts_of(0.04), counts_of(0.01), counts_of(0.1))


def interpret(
    numbers: np.ndarray, stated: Scale | None, options: ReadOptions
) -> tuple[Thermogram, list[str]]:
    """A thermogram by the user's scale, else the file's, else a guess, which a warning names."""
    scale = _UNITS[options.stored_unit] if options.stored_unit else stated
    if options.kelvin_per_count:
        scale = counts_of(options.kelvin_per_count)
    warnings = options.ignored(
        ["kelvin_per_count", "stored_unit"], "the file holds no radiometric calibration"
    )
    if scale is None:
        scale = guess_scale(numbers)
        if scale not in (CELSIUS, RELATIVE):
            warnings.append(
                f"The file states no unit; its numbers were taken for {scale.name}, the only known scale "
                "that gives a plausible scene. Give --stored-unit or --kelvin-per-count if that is wrong."
            )
    if scale == RELATIVE:
        warnings.append(
            "The values are relative: the file holds raw counts or levels, not temperatures. "
            "If they have a scale, give --stored-unit or --kelvin-per-count."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        values = (numbers * scale.gain + scale.offset).astype(np.float32)
    values[np.abs(values) > _NO_DATA] = np.nan
    if scale.unit == "celsius":
        values[values <= -ZERO_C_K + 0.01] = np.nan  # Mosaics mark their gaps with 0 K, -9999 or the like.
    saturated = numbers == np.iinfo(numbers.dtype).max if numbers.dtype.kind in "iu" else None
    return Thermogram(values, scale.unit, saturated=saturated), warnings


def guess_scale(numbers: np.ndarray) -> Scale:
    measured = numbers[np.abs(numbers) < np.float64(_NO_DATA)]
    measured = measured[measured > 0] if numbers.dtype.kind == "u" else measured[measured > -1000]
    if not measured.size:
        return CELSIUS if numbers.dtype.kind == "f" else RELATIVE
    low, median = np.quantile(measured[:: max(measured.size // 50_000, 1)].astype(np.float64), [0.01, 0.5])

    def fits(scale: Scale) -> bool:
        plausible = PLAUSIBLE_MEDIAN_C[0] <= median * scale.gain + scale.offset <= PLAUSIBLE_MEDIAN_C[1]
        return plausible and low * scale.gain + scale.offset > _COLDEST_SKY_C

    if numbers.dtype.kind != "f":
        scales = (*COUNT_SCALES, TENTHS) if numbers.dtype.kind == "i" else COUNT_SCALES
        return next(filter(fits, scales), RELATIVE)
    if median > _HOTTEST_C or (measured.min(), measured.max()) in ((0, 1), (0, 255)):
        return RELATIVE
    return KELVIN if fits(KELVIN) else CELSIUS
