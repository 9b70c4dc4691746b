"""`nsct`: the nonsubsampled contourlet transform (da Cunha, Zhou and Do 2006).

Every stage is a two-channel filter bank without subsampling, designed by mapping as in that article. Its four
filters are polynomials in one 3x3 filter X whose response runs from 0 to 1: H(X) and H(1 - X) analyse, G(X)
and G(1 - X) synthesise. H and G are the 9/7 pair, for which H(x) G(x) + H(1 - x) G(1 - x) = 1, so the bank
reconstructs perfectly whatever X is. A low-pass X gives the pyramid; fan filters give the directions.
"""

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from thermalens.imaging.fusion.rules import select

LEVELS = 3

LOW_PASS = np.outer([1, 2, 1], [1, 2, 1]) / 16
FAN = np.array([[0, -1, 0], [1, 4, 1], [0, -1, 0]]) / 8
# The fan, upsampled on the quincunx lattice.
QUINCUNX_FAN = np.array([[1, 0, -1], [0, 4, 0], [-1, 0, 1]]) / 8


def _nine_seven() -> tuple[Polynomial, Polynomial]:
    """Split the maximally flat half-band x^4 (1 + 4y + 10y^2 + 20y^3), y = 1 - x, at its real root."""
    x = Polynomial([0, 1])
    cubic = Polynomial([1, 4, 10, 20])
    linear = Polynomial([1, -1 / np.sort_complex(np.asarray(cubic.roots(), complex))[0].real])
    return x**2 * (cubic // linear)(1 - x), x**2 * linear(1 - x)


ANALYSIS, SYNTHESIS = _nine_seven()
# As polynomials in 2X - 1, the two channels differ only in the sign of their odd powers.
_ANALYSIS, _SYNTHESIS = (half(Polynomial([0.5, 0.5])).coef.tolist() for half in (ANALYSIS, SYNTHESIS))


def nsct(thermal: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Average the low bands, and keep the stronger coefficient in each scale and direction."""
    (low_t, bands_t), (low_v, bands_v) = decompose(thermal), decompose(visible)
    bands = [list(map(select, *level)) for level in zip(bands_t, bands_v, strict=True)]
    return reconstruct((low_t + low_v) / 2, bands)


def decompose(plane: np.ndarray) -> tuple[np.ndarray, list[list[np.ndarray]]]:
    """The low band, and four directional bands for each level, finest first. All are as large as `plane`."""
    bands = []
    for level in range(LEVELS):
        plane, high = _split(plane, LOW_PASS, level)
        bands.append(
            [band for half in _split(high, FAN, level) for band in _split(half, QUINCUNX_FAN, level)]
        )
    return plane, bands


def reconstruct(low: np.ndarray, bands: list[list[np.ndarray]]) -> np.ndarray:
    """The inverse of `decompose`."""
    for level, (a, b, c, d) in reversed(list(enumerate(bands))):
        high = _join(_join(a, b, QUINCUNX_FAN, level), _join(c, d, QUINCUNX_FAN, level), FAN, level)
        low = _join(low, high, LOW_PASS, level)
    return low


def _split(plane: np.ndarray, kernel: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
    centred = _centred(kernel, level)
    parts = [_ANALYSIS[0] * plane, np.zeros_like(plane)]  # The even and the odd powers.
    for power, weight in enumerate(_ANALYSIS[1:], 1):
        plane = cv2.filter2D(plane, -1, centred)
        cv2.scaleAdd(plane, weight, parts[power % 2], parts[power % 2])
    return parts[0] + parts[1], parts[0] - parts[1]


def _join(first: np.ndarray, second: np.ndarray, kernel: np.ndarray, level: int) -> np.ndarray:
    centred, parts = _centred(kernel, level), (first + second, first - second)
    *lower, (power, weight) = enumerate(_SYNTHESIS)
    joined = weight * parts[power % 2]
    for power, weight in reversed(lower):  # Horner's rule.
        joined = cv2.scaleAdd(parts[power % 2], weight, cv2.filter2D(joined, -1, centred))
    return joined


def _centred(kernel: np.ndarray, level: int) -> np.ndarray:
    """The kernel of 2X - 1, with the holes that stand in for subsampling at this level."""
    gap = 2**level
    spread = np.zeros((2 * gap + 1, 2 * gap + 1))
    spread[::gap, ::gap] = 2 * kernel
    spread[gap, gap] -= 1
    return spread
