"""Choosing and drawing the report's pictures, and keeping them for the next run."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from thermalens.files import naming_errors, write_atomically
from thermalens.inspection.cache import key
from thermalens.inspection.pictures import CAPTURES
from thermalens.inspection.results import CaptureResult, Finding, Sighting
from thermalens.report.drawing import Picture
from thermalens.report.maps import Sheet
from thermalens.report.mosaic import stitch
from thermalens.report.views import Quality, StoredCapture, close_ups, overview

MAX_CARDS = 600
_LARGE, _MEDIUM, _SMALL = Quality(480, 76, 280), Quality(300, 66, 200), Quality(176, 55, None)
_ALWAYS_LARGE = 20
# Up to this many cards fit the report at each quality, with three pictures each.
_QUALITIES = {80: _LARGE, 220: _MEDIUM, MAX_CARDS: _SMALL}
_MAP_JPEG = 80
_MAX_THREADS = 4  # Each holds a decoded photo.
_PICTURES = TypeAdapter(list[Picture])


@dataclass(frozen=True)
class Gallery:
    """Draws a picture unless captures/report/ holds it under the key of all that it depends on."""

    folder: Path
    used: set[str] = field(default_factory=set)

    def cards(
        self, findings: Sequence[Finding], captures: dict[str, CaptureResult], fusion: str
    ) -> dict[str, list[Picture]]:
        """The pictures of the first findings, by id. The more findings, the smaller the later pictures."""
        findings = findings[:MAX_CARDS]
        later = next(quality for most, quality in _QUALITIES.items() if len(findings) <= most)
        wanted = defaultdict(list)
        for rank, finding in enumerate(findings):
            wanted[finding.sightings[0].capture].append((finding, _LARGE if rank < _ALWAYS_LARGE else later))

        def of_capture(name: str) -> dict[str, list[Picture]]:
            capture = StoredCapture(self.folder, captures[name])
            return {f.id: self._card(capture, f.sightings[0], fusion, quality) for f, quality in wanted[name]}

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
            return {name: card for cards in threads.map(of_capture, wanted) for name, card in cards.items()}

    def frame(self, capture: CaptureResult, sightings: Sequence[Sighting], width_px: int) -> Picture:
        """A capture's main picture, whole."""
        stored = StoredCapture(self.folder, capture)
        outlines = [(sighting.image, sighting.kind, sighting.outline) for sighting in sightings]
        draw = partial(overview, stored, capture.main_image, sightings, width_px, _MEDIUM.jpeg)
        return self._kept(key("frame", _pictures_of(capture), outlines, width_px), lambda: [draw()])[0]

    def mosaic(self, captures: Sequence[CaptureResult], sheet: Sheet) -> Picture:
        def draw() -> list[Picture]:
            rgb, span_c = stitch(self.folder, captures, sheet.to_canvas, sheet.size)
            return [Picture.of(rgb, _MAP_JPEG, span_c=span_c, thermal=any(c.unit for c in captures))]

        placed = [(_pictures_of(capture), capture.to_plane) for capture in captures]
        return self._kept(key("mosaic", placed, sheet.to_canvas.tolist(), sheet.size), draw)[0]

    def prune(self) -> None:
        """Delete the pictures that were not asked for."""
        with naming_errors(self._store, "tidied"):
            for path in self._store.glob("*"):
                if path.name not in self.used:
                    path.unlink(missing_ok=True)

    @property
    def _store(self) -> Path:
        return self.folder / CAPTURES / "report"

    def _card(
        self, capture: StoredCapture, sighting: Sighting, fusion: str, quality: Quality
    ) -> list[Picture]:
        def draw() -> list[Picture]:
            pictures = close_ups(capture, sighting, fusion, quality)
            # The whole frame takes a free place in the row of three, or else a small one under it.
            width_px = quality.width_px if len(pictures) < 3 else quality.overview_px
            if width_px:
                pictures.append(overview(capture, sighting.image, [sighting], width_px, quality.jpeg))
            return pictures

        return self._kept(key("card", _pictures_of(capture.result), sighting, fusion, quality), draw)

    def _kept(self, name: str, draw: Callable[[], list[Picture]]) -> list[Picture]:
        path = self._store / f"{name}.json"
        self.used.add(path.name)
        try:
            return _PICTURES.validate_json(path.read_bytes())
        except (OSError, ValidationError):
            pictures = draw()
        write_atomically(path, _PICTURES.dump_json(pictures))
        return pictures


def _pictures_of(capture: CaptureResult) -> tuple[object, ...]:
    return (
        capture.stored_thermogram,
        capture.stored_photo,
        capture.unit,
        capture.homography,
        capture.inspected,
    )
