"""Which photo belongs to which thermogram."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from thermalens.capture import Role
from thermalens.imaging.geometry import Size

# The lenses of one camera fire up to a second apart, and their clocks round to whole seconds.
SAME_MOMENT_S = 3.0
_COVERS = 0.98

_DJI_NAME = re.compile(
    r"DJI_(?:(?P<time>\d{14})_)?(?P<number>\d{4})_(?P<lens>[TRWVZ])(?![a-z])", re.IGNORECASE
)
_LENS_ORDER = "VWZ"  # The likeliest to cover the thermal frame first.
_ROLE_WORD = re.compile(
    r"(?<![a-z])(?:(?P<thermal>thermal|thermograms?|infrared|ir)|visible|visual|vis|rgb|photos?)(?![a-z])"
)
_FILE_NUMBER = re.compile(r"(\d+)\D*$")


@dataclass(frozen=True)
class Shot:
    """What pairing needs to know of a file."""

    path: Path
    role: Role
    time: datetime | None = None  # By the camera's clock, with no time zone.
    size: Size = (1, 1)
    fov_deg: float | None = None
    has_photo: bool = False  # Inside the same file.


def dji_role(path: Path) -> Role | None:
    name = _DJI_NAME.search(path.name)
    return None if name is None else "visible" if name["lens"].upper() in _LENS_ORDER else "thermal"


def match_names(paths: Sequence[Path]) -> tuple[dict[Path, Path], dict[Path, Role]]:
    """Pair paths that differ only in a word such as "thermal" and "visible", and in their suffix.

    Also gives a role to every path whose word stands where that of such a pair does. A word alone says
    nothing: a whole card may lie in a folder called "thermal".
    """
    slots: dict[tuple[str, str], dict[Role, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        text = path.absolute().with_suffix("").as_posix().lower()
        for word in _ROLE_WORD.finditer(text):
            slot = slots[text[: word.start()], text[word.end() :]]
            slot["thermal" if word["thermal"] else "visible"].append(path)
    matched = {key: slot for key, slot in slots.items() if len(slot) == 2}
    pairs = {thermal: slot["visible"][0] for slot in matched.values() for thermal in slot["thermal"]}
    places = {before for before, _ in matched}
    roles = {
        path: role
        for (before, _), slot in slots.items()
        for role, members in slot.items()
        for path in members
        if before in places
    }
    return pairs, roles


def match_shots(shots: Sequence[Shot]) -> Iterator[tuple[Shot, list[Shot]]]:
    """Each thermogram with the photos that its camera took at the same moment, the best one first."""
    by_dji_number, by_file_number = defaultdict(list), defaultdict(list)
    for shot in shots:
        if shot.role == "visible":
            if name := _DJI_NAME.search(shot.path.name):
                by_dji_number[name["number"]].append(shot)
            elif number := _FILE_NUMBER.search(shot.path.stem):
                by_file_number[shot.path.parent, int(number[1])].append(shot)
    for shot in shots:
        if shot.role == "thermal":
            name, number = _DJI_NAME.search(shot.path.name), _FILE_NUMBER.search(shot.path.stem)
            photos = _dji_partners(shot, by_dji_number[name["number"]]) if name else []
            if number and not photos:
                following = by_file_number[shot.path.parent, int(number[1]) + 1]
                photos = [photo for photo in following if _gap_s(shot.time, photo.time) <= SAME_MOMENT_S]
            yield shot, photos


def _dji_partners(thermal: Shot, same_number: list[Shot]) -> list[Shot]:
    """Numbers restart, so the time decides. Where no time is known, only the folder can."""
    ranked = []
    for photo in same_number:
        gap_s = min(_gap_s(_named_time(thermal), _named_time(photo)), _gap_s(thermal.time, photo.time))
        apart = photo.path.parent != thermal.path.parent
        if gap_s <= SAME_MOMENT_S or (math.isinf(gap_s) and not apart):
            ranked.append(((apart, gap_s), photo))
    nearest = {_lens(photo): photo for _, photo in sorted(ranked, key=lambda item: item[0], reverse=True)}
    return sorted(nearest.values(), key=lambda photo: _shortfall(thermal, photo))


def _shortfall(thermal: Shot, photo: Shot) -> tuple[float, float, int]:
    """Least for the photo that shows most of the thermal frame, and then with the most pixels on it."""
    order = _LENS_ORDER.index(_lens(photo))
    if thermal.fov_deg is None or photo.fov_deg is None:
        return (0.0 if _lens(photo) == "Z" else -_COVERS), 0.0, order
    across = math.tan(math.radians(photo.fov_deg) / 2) / math.tan(math.radians(thermal.fov_deg) / 2)
    down = across * (photo.size[1] / photo.size[0]) / (thermal.size[1] / thermal.size[0])
    return -min(min(across, 1) * min(down, 1), _COVERS), -photo.size[0] / across, order


def _lens(shot: Shot) -> str:
    name = _DJI_NAME.search(shot.path.name)
    return name["lens"].upper() if name and name["lens"].upper() in _LENS_ORDER else "V"


def _named_time(shot: Shot) -> datetime | None:
    name = _DJI_NAME.search(shot.path.name)
    with suppress(ValueError):
        if name and name["time"]:
            return datetime.fromisoformat(f"{name['time'][:8]}T{name['time'][8:]}")
    return None


def _gap_s(first: datetime | None, second: datetime | None) -> float:
    return math.inf if first is None or second is None else abs((first - second).total_seconds())
