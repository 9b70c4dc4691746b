"""A labelled picture."""

from dataclasses import dataclass

import numpy as np

IGNORED = 255  # In a mask: a pixel that is neither trained on nor scored.


@dataclass(frozen=True, eq=False)
class Example:
    """A mask with the thermogram, the photo or both that it labels, all on one grid."""

    mask: np.ndarray  # uint8 (H, W): 0 is background, then the classes, or IGNORED.
    thermal: np.ndarray | None = None  # float32 (H, W), in any unit.
    visible: np.ndarray | None = None  # uint8 (H, W, 3) RGB.
    name: str = ""
    group: str = ""  # The recording, specimen or site: a split never divides one.
    split: str = ""  # "train", "val" or "test", where the data set says so.
