"""Registration of two pictures from one camera: neighbouring frames of a video, or overlapping stills."""

from thermalens.imaging.registration.matching import register
from thermalens.imaging.registration.slopes import Slopes, slopes_of

__all__ = ["Slopes", "register", "slopes_of"]
