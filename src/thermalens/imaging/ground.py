"""Where a picture lies on the surface that it shows."""

import math


def focal_length(width: float, fov_deg: float) -> float:
    """In the unit of `width`: pixels or millimetres."""
    return width / 2 / math.tan(math.radians(fov_deg) / 2)
