"""Cutting a survey into units of work: a still with its photo, or a run of frames."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from thermalens.cameras.options import ReadOptions
from thermalens.cameras.scanning import Source, open_source
from thermalens.capture import Capture
from thermalens.errors import FileError
from thermalens.inspection.cache import digest
from thermalens.inspection.review import Correction

# Frames in a unit: seeking costs little beside them, and a short video still fills the cores.
RUN_LENGTH = 50


@dataclass(frozen=True)
class Hashed:
    """A source, and the hashes of its bytes and of its photo's."""

    source: Source
    digest: str
    photo_digest: str | None

    def capture_id(self, frame: int | None) -> str:
        return self.digest if frame is None else frame_id(self.digest, frame)


def frame_id(digest: str, frame: int) -> str:
    return f"{digest}-{frame}"


def split_frame_id(capture_id: str) -> tuple[str, int] | None:
    """A recording's digest and a frame's number. None for a still."""
    digest, _, frame = capture_id.partition("-")
    return (digest, int(frame)) if frame.isdecimal() else None


@dataclass(frozen=True)
class Run:
    """Every `every`th frame from `start` up to `stop`. A still is a run of one."""

    start: int = 0
    stop: int | None = None
    every: int = 1

    def __contains__(self, frame: int) -> bool:
        return self.start <= frame and (self.stop is None or frame < self.stop)


def hash_sources(sources: Sequence[Source]) -> Iterator[Hashed | FileError]:
    """Each source with its hashes, or the reason why it cannot be read."""

    def hashed(source: Source) -> Hashed | FileError:
        try:
            return Hashed(source, digest(source.path), digest(source.photo) if source.photo else None)
        except FileError as error:
            return error

    with ThreadPoolExecutor(4) as threads:
        yield from threads.map(hashed, sources)


def distinct(files: Sequence[Hashed]) -> list[Hashed]:
    """One of each set of identical files: the first, unless a later one has a photo and that has none."""
    kept: dict[str, Hashed] = {}
    for file in files:
        if file.digest not in kept or (file.photo_digest and not kept[file.digest].photo_digest):
            kept[file.digest] = file
    return list(kept.values())


def runs_of(source: Source, every: int) -> list[Run]:
    if source.frames is None:
        return [Run()]
    starts = range(0, max(source.frames, 1), RUN_LENGTH * every)
    # The last is open-ended, as a video's count of frames may be short.
    return [Run(start, stop, every) for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def frame_of(capture_id: str) -> tuple[str, int | None]:
    """The hash of a capture's file, and its frame."""
    file, _, frame = capture_id.partition("-")
    return file, int(frame) if frame.isdecimal() else None


def open_capture(
    source: Source, frame: int | None, options: ReadOptions, correction: Correction | None = None
) -> Capture:
    """One capture, with the inspector's emissivity and reflected temperature if they gave any."""
    if correction is not None:
        given = correction.model_dump(include={"emissivity", "reflected_c"}, exclude_none=True)
        options = replace(options, **given)
    for capture in open_source(source, options, start=frame or 0, stop=(frame or 0) + 1):
        return capture
    raise FileError(source.path, f"has no frame {frame}")
