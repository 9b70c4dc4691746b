"""What is searched of a capture's pictures: the measured pixels in the user's region and on the surface."""

import numpy as np

from thermalens.capture import Capture, Role
from thermalens.imaging.geometry import Size, corners, resizing, size_of, warp
from thermalens.imaging.outlines import Outline, from_polygon, to_polygon, trace
from thermalens.inspection.processing.aligning import Aligned
from thermalens.inspection.processing.roi import Roi, roi_mask

_NOTABLE_PX = 30  # Smaller gaps, such as dead pixels, are not recorded.


def searched_masks(
    capture: Capture, photo: np.ndarray | None, aligned: Aligned, surface: np.ndarray | None, roi: Roi | None
) -> dict[Role, np.ndarray]:
    """A bool mask for each picture. `roi` is drawn on the main one, and `surface` on the reduced `photo`."""
    drawn = None if roi is None else roi_mask(roi, capture.size)
    masks: dict[Role, np.ndarray] = {}
    if capture.thermal:
        masks["thermal"] = np.isfinite(capture.thermal.values) & (True if drawn is None else drawn)
    if capture.photo is None or photo is None:
        return masks
    size = size_of(photo)
    # Without a trusted alignment, the cameras' tags are still good enough to carry a drawn region across.
    rough = aligned.rough
    to_photo = resizing(capture.size, size) if rough is None else resizing(capture.photo.size, size) @ rough
    masks["visible"] = np.ones(size[::-1], bool) if surface is None else surface
    if drawn is not None:
        masks["visible"] = masks["visible"] & warp(drawn, to_photo, size)
    if surface is not None and aligned.homography is not None:
        masks["thermal"] &= ~warp(~surface, np.linalg.inv(to_photo), capture.size)
    return masks


def searched_outlines(mask: np.ndarray | None, size: Size) -> list[Outline]:
    """The outlines of a searched mask, in a picture of `size`."""
    if mask is None:
        return []
    if mask.all():
        return [[[(x, y) for x, y in corners(size).tolist()]]]
    shapes = (
        to_polygon(part, resizing(size_of(mask), size)) for part in trace(mask, min_hole_px=_NOTABLE_PX)
    )
    notable = (shape.simplify(1) for shape in shapes if shape.area >= _NOTABLE_PX)
    return [outline for shape in notable for outline in from_polygon(shape, decimals=1)]
