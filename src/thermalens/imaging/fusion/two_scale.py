"""`tif`: two-scale fusion by saliency (Bavirisetti and Dhuli 2016)."""

import cv2
import numpy as np

from thermalens.imaging.fusion.rules import weigh

BASE_PX = 35


def tif(thermal: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Average the bases, and weigh each detail by how far its median stands out from its base."""
    # Mirrored borders: the VIFB benchmark's wrap round, and let the far side of the picture leak in.
    base_t, base_v = (cv2.blur(plane, (BASE_PX, BASE_PX)) for plane in (thermal, visible))
    saliency_t = (base_t - cv2.medianBlur(thermal, 3)) ** 2
    saliency_v = (base_v - cv2.medianBlur(visible, 3)) ** 2
    return (base_t + base_v) / 2 + weigh(thermal - base_t, visible - base_v, saliency_t, saliency_v)
