"""Which palette a picture was painted with, if any."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from thermalens.imaging.palette_levels import nearest_colours, to_ycc
from thermalens.imaging.palettes import LEVELS, PALETTES

GREYS = ("white-hot", "black-hot")
# Makers' versions of these differ a little. The other palettes come from software and are exact.
_CAMERA_PALETTES = ("iron", "rainbow", "rainbow-hc", "iron-red", "hot-iron", "fusion")
_EVEN_LEVELS = 14  # A bar that strays less from even spacing is even, but for the errors of reading it.
_GRID = 24  # Colours are sampled on a grid of this many points a side.
_VIVID = 20  # Chroma below this is found in any photo, and at the ends of most palettes.


@dataclass(frozen=True, eq=False)
class Match:
    """A palette, and how well a picture's colours lie on it."""

    name: str
    colours: np.ndarray  # uint8 (256, 3) RGB, as this picture shows them.
    distance: float  # Of a typical colour from the palette.
    convincing: bool  # Whether a photo would not fit as well by chance.


def sample_colours(rgb: np.ndarray) -> np.ndarray:
    """float32 (N, 3) Y, Cr, Cb from all over a picture. Its cost does not depend on the picture's size.

    Each is the mean of 4x4 pixels, which cancels MSX, and the calmest of four such blocks, which avoids the
    mixed colours of edges and text.
    """
    rows, columns = (
        (np.linspace(0, side - 4, 2 * _GRID).astype(int)[:, None] + np.arange(4)).clip(0, side - 1).ravel()
        for side in rgb.shape[:2]
    )
    blocks = to_ycc(rgb[np.ix_(rows, columns)]).astype(np.float32)
    means = cv2.resize(blocks, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    squares = cv2.resize(blocks**2, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    both = np.dstack([means, (squares - means**2).sum(axis=2)])
    fours = both.reshape(_GRID, 2, _GRID, 2, 4).swapaxes(1, 2).reshape(-1, 4, 4)
    return fours[np.arange(len(fours)), fours[..., 3].argmin(axis=1), :3]


def is_grey(samples: np.ndarray, *, tolerance: float = 1.0) -> bool:
    """Whether there is no colour but for a few markers. A colour photo of a grey thing has a tint."""
    lit = samples[
        (samples[:, 0] > 12) & (samples[:, 0] < 243)
    ]  # Black and white have no tint in any picture.
    return bool(np.percentile(_chroma(lit if len(lit) else samples), 90) <= tolerance)


def match_palette(samples: np.ndarray, name: str | None = None) -> Match:
    """The colour palette that fits best, or the best fitting form of the one named."""
    names = [name] if name else [other for other in PALETTES if other not in GREYS]
    forms = [(other, colours) for other in names for colours in _forms(other)]
    rough = [_distances(samples[::5], colours[::3])[1].clip(max=30).mean() for _, colours in forms]
    matches = [match_colours(samples, *forms[index]) for index in np.argsort(rough, kind="stable")[:6]]
    return min(matches, key=lambda match: (not match.convincing, match.distance + _rarity(match)))


def match_colours(samples: np.ndarray, name: str, colours: np.ndarray) -> Match:
    """How well the samples lie on one palette."""
    levels, distances = _distances(samples, colours)
    chroma = _chroma(samples)
    coloured = chroma > _VIVID
    distance = float(distances.clip(max=20).mean())
    if coloured.mean() < 0.03:
        return Match(name, colours, distance, convincing=False)
    miss = np.percentile(distances[coloured], 60)
    on_palette = levels[coloured & (distances <= 2 * miss + 1)]
    low, high = np.percentile(on_palette, [2, 98]).astype(int)
    curve = to_ycc(colours[low : high + 1 : 4]).astype(np.float32)
    hue_path = np.linalg.norm(np.diff(curve[:, 1:], axis=0), axis=1).sum()
    # The longer and the more vivid the stretch of palette that a picture follows, the less is it chance.
    allowed = min(2.5 + hue_path / 20, np.median(chroma[coloured]) / 7, 11 if name in _CAMERA_PALETTES else 6)
    if name not in _CAMERA_PALETTES:
        allowed = min(allowed, 1 + hue_path / 20)
    convincing = miss <= allowed and np.percentile(distances, 65) <= 2 * allowed + 2
    return Match(name, colours, distance, bool(convincing))


def vivid(samples: np.ndarray) -> np.ndarray:
    """The samples that have colour, or all if hardly any has."""
    coloured = _chroma(samples) > _VIVID
    return samples[coloured] if coloured.mean() > 0.1 else samples


def spaced_as_on_bar(colours: np.ndarray, bar_colours: np.ndarray) -> np.ndarray:
    """A palette's own clean colours in the order and spacing of a colour bar.

    A camera that equalises its histogram spaces them unevenly, and it is the bar that is linear in degrees.
    """
    levels, distances = _distances(to_ycc(bar_colours).astype(np.float32), colours)
    if np.median(distances) > 15 or np.ptp(levels) < 0.8 * LEVELS:
        return colours
    if np.median(levels[: LEVELS // 2]) > np.median(levels[LEVELS // 2 :]):
        return spaced_as_on_bar(colours[::-1], bar_colours)
    levels = np.sort(levels)
    if np.abs(levels - np.linspace(levels[0], levels[-1], LEVELS)).max() < _EVEN_LEVELS:
        return colours
    return colours[np.interp(levels, levels[[0, -1]], [0, LEVELS - 1]).round().astype(int)]


def _rarity(match: Match) -> float:
    """A handicap that settles near ties in favour of what cameras use."""
    return 0.0 if match.name in _CAMERA_PALETTES else 0.5


@cache
def _forms(name: str) -> tuple[np.ndarray, ...]:
    """A palette, and its paler form: many cameras store video-range colours as if they were full-range."""
    colours = PALETTES[name]
    if name not in _CAMERA_PALETTES:
        return (colours,)
    return colours, (16 + colours * (219 / 255)).round().astype(np.uint8)


def _distances(samples: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return nearest_colours(samples, to_ycc(colours).astype(np.float32))


def _chroma(samples: np.ndarray) -> np.ndarray:
    return np.hypot(samples[:, 1] - 128, samples[:, 2] - 128)
