"""A capture made ready for the detectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thermalens.capture import Capture, Role
from thermalens.imaging.alignment import photo_on_thermal_grid, usable_photo
from thermalens.imaging.geometry import resizing, shrink, size_of
from thermalens.inspection.pictures import PHOTO_SIDE_PX
from thermalens.inspection.processing.aligning import Aligned


@dataclass(frozen=True, eq=False)
class View:
    capture: Capture
    photo: np.ndarray | None  # Reduced RGB; None unless it shows something.
    aligned: Aligned
    searched: dict[Role, np.ndarray]  # Bool masks of the thermogram and of the reduced photo.
    glance: bool = False  # A video's frame whose neighbours seek the spots that the water model rejects.

    @cached_property
    def photo_on_thermal(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The photo on the thermogram's grid and the mask of where it reaches, given a trusted alignment."""
        thermal, photo = self.capture.thermal, self.capture.photo
        if thermal is None or photo is None or self.photo is None or self.aligned.homography is None:
            return None
        to_reduced = resizing(photo.size, size_of(self.photo)) @ self.aligned.homography
        return photo_on_thermal_grid(self.photo, to_reduced, thermal.size)


def reduced_photo(capture: Capture) -> np.ndarray | None:
    """A capture's photo at the size that is stored, unless it is too dark or blank to use."""
    if capture.photo is None:
        return None
    photo = capture.photo.decode(PHOTO_SIDE_PX)
    # Within a few tenths of the size, resampling costs more time than it saves.
    photo = shrink(photo, PHOTO_SIDE_PX) if max(photo.shape) > 1.4 * PHOTO_SIDE_PX else photo
    return photo if usable_photo(photo) else None
