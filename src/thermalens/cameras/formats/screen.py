"""Screen pictures: thermograms that survive only as a palette's colours, often with text drawn over them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.cameras.options import ReadOptions
from thermalens.capture import Thermogram
from thermalens.errors import choose
from thermalens.imaging.geometry import Size, shrink, size_of
from thermalens.imaging.palettes import LEVELS, PALETTES
from thermalens.imaging.screens.bar import Bar, find_bar
from thermalens.imaging.screens.inverting import Inverse, embossed_share, invert_palette, read_levels
from thermalens.imaging.screens.markers import has_marker
from thermalens.imaging.screens.matching import (
    GREYS,
    Match,
    is_grey,
    match_bar,
    match_palette,
    runs_backwards,
    sample_colours,
)
from thermalens.imaging.screens.overlay import find_overlay, find_still_overlay, usual_places

_MAX_BAR_SEARCH_PX = 1920 * 1440  # Larger pictures are mostly photos, which must be told quickly.
_STUDIED_PX = 640
_EMBOSSED_SHARE = 0.018  # Measured: 0.021 and more with MSX, 0.014 at most without.
_EMBOSSED_SHARE_HC = 0.045  # Rainbow HC's own bands look like embossing, up to 0.028.
_END_LEVELS = 1.5  # Compression moves a clipped pixel about this far from the end of the scale.


@dataclass(frozen=True, eq=False)
class Screen:
    """How a camera drew its pictures. It is worked out once, and then reads any number of frames."""

    palette: Match
    inverse: Inverse
    bar: Bar | None  # In the pixels of `as_studied`.
    overlay: np.ndarray  # bool (H, W)
    markers_move: bool  # Whether each frame has overlay of its own, such as a mark on the hottest spot.

    def read(self, rgb: np.ndarray, range_c: tuple[float, float] | None = None) -> Thermogram:
        """Levels from 0 to 255, or degrees where the ends of the scale are given."""
        values = read_levels(rgb, self.inverse)
        values[self.overlay] = np.nan
        if self.markers_move:
            own = find_overlay(as_studied(rgb), self.bar, self.palette.colours, embossed=False)
            values[_enlarged(own, size_of(rgb))] = np.nan
        saturated = (values < _END_LEVELS) | (values > LEVELS - 1 - _END_LEVELS)
        if range_c is None:
            return Thermogram(values, "relative", saturated=saturated, palette=self.palette.name)
        low, high = map(float, range_c)
        values_c = low + values * ((high - low) / (LEVELS - 1))
        return Thermogram(values_c, "celsius", saturated=saturated, palette=self.palette.name)

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if not self.palette.convincing:
            warnings.append(
                f"The colours do not fit the {self.palette.name} palette well, so the values may be wrong."
            )
        if self.inverse.embossed:
            warnings.append(
                "The camera embossed a photo's edges on this picture (MSX). They were suppressed, which "
                "blurs fine detail; switch MSX off for inspections."
            )
        return warnings


def read_screen(rgb: np.ndarray, options: ReadOptions) -> tuple[Thermogram, list[str]] | None:
    """The thermogram in a uint8 (H, W, 3) picture, and warnings. None if the picture is a photo."""
    screen = study_screen([rgb], options)
    return None if screen is None else (screen.read(rgb, options.range_c), screen.warnings)


def is_screen(rgb: np.ndarray, options: ReadOptions) -> bool:
    """Whether `read_screen` would find a thermogram, at a fraction of its cost."""
    return _choose_palette([rgb], options) is not None


def study_screen(frames: Sequence[np.ndarray], options: ReadOptions) -> Screen | None:
    """Work out palette, overlay and MSX from a still, or from frames of one video. None for photos."""
    match = _choose_palette(frames, options)
    if match is None:
        return None
    size, frames = size_of(frames[0]), [as_studied(frame) for frame in frames]
    bar = _steady_bar(frames)
    share = np.median([embossed_share(frame, usual_places(frame)) for frame in frames[::3]])
    embossed = bool(share > (_EMBOSSED_SHARE_HC if match.name == "rainbow-hc" else _EMBOSSED_SHARE))
    overlays = [find_overlay(frame, bar, match.colours, embossed=embossed) for frame in frames]
    overlay = overlays[0] if len(frames) == 1 else find_still_overlay(frames, overlays)
    markers_move = (
        len(frames) > 1 and overlay.any() and not embossed and _markers_move(frames, match, overlay)
    )
    return Screen(
        match,
        invert_palette(match.colours, embossed=embossed),
        bar,
        _enlarged(overlay, size),
        bool(markers_move),
    )


def as_studied(rgb: np.ndarray) -> np.ndarray:
    """A picture at the size at which overlay is looked for. Enlarged screens are sharp again when reduced."""
    return shrink(rgb, _STUDIED_PX) if max(rgb.shape) > 1.25 * _STUDIED_PX else rgb


def _enlarged(mask: np.ndarray, size: Size) -> np.ndarray:
    return cv2.resize(255 * mask.view(np.uint8), size) > 0


def _choose_palette(frames: Sequence[np.ndarray], options: ReadOptions) -> Match | None:
    if options.palette is not None:
        choose("palette", options.palette, PALETTES)
    if options.role == "visible":
        return None
    samples = np.concatenate([sample_colours(frame)[:: (len(frames) + 3) // 4] for frame in frames])
    found = _recognise(samples, frames)
    if options.palette is None:
        return found or (match_palette(samples) if options.role == "thermal" else None)
    named = match_palette(samples, options.palette)
    if options.palette in GREYS:
        named = Match(named.name, named.colours, named.distance, found is not None and found.name in GREYS)
    return named if found or named.convincing or options.role == "thermal" else None


def _recognise(samples: np.ndarray, frames: Sequence[np.ndarray]) -> Match | None:
    large = frames[0].shape[0] * frames[0].shape[1] > _MAX_BAR_SEARCH_PX
    bar = None if large else _steady_bar([as_studied(frame) for frame in frames])
    if is_grey(samples, tint=4.0 if bar else 0.5):  # With a bar it is a screen, perhaps one of 16-bit colour.
        name = "black-hot" if bar and runs_backwards(PALETTES["white-hot"], bar.colours) else "white-hot"
        return Match(name, PALETTES[name], 0.0, convincing=True)
    if bar and (shown := match_bar(samples, bar.colours)):
        return shown
    known = match_palette(samples)
    return known if known.convincing else None


def _markers_move(frames: Sequence[np.ndarray], palette: Match, overlay: np.ndarray) -> bool:
    """A scene looks like a marker now and then; a camera that tracks a spot draws one in most frames."""
    return bool(np.mean([has_marker(frame, palette.colours, overlay) for frame in frames]) > 0.6)


def _steady_bar(frames: Sequence[np.ndarray]) -> Bar | None:
    """The colour bar of a still, or of the mean of a video's frames, in which the scene is blurred away."""
    return find_bar(frames[0] if len(frames) == 1 else np.mean(frames, axis=0).round().astype(np.uint8))
