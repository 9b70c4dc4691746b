"""Which pixels the anomalies found so far account for."""

import numpy as np

from thermalens.imaging.anomalies.frame import Anomaly

HALO_RATIO = 30  # A faint region that is more times as large as the spot in it is a thing of its own.


class Claims:
    """The anomalies found so far, and the pixels that each one and its skirt hold."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.anomalies: list[Anomaly] = []
        self.taken = np.zeros(shape, bool)
        self._owners = np.zeros(shape, np.int32)

    def owner_at(self, x: int, y: int) -> Anomaly | None:
        return self.anomalies[self._owners[y, x] - 1] if self.taken[y, x] else None

    def taken_beside(self, x: int, y: int) -> np.ndarray:
        """What is held by others than the owner of a pixel."""
        return self.taken & (self._owners != self._owners[y, x]) if self.taken[y, x] else self.taken

    def is_new(self, anomaly: Anomaly) -> bool:
        """False for a second outline of a known anomaly, and for the halo round a strong one."""
        shared = np.bincount(self._owners[anomaly.window][anomaly.mask])
        for index in np.flatnonzero(shared[1:]):
            known = self.anomalies[index]
            ratio = anomaly.area_px / known.area_px
            if ratio > 0.15 and shared[index + 1] > 0.4 * anomaly.area_px:
                return False
            if (
                1 < ratio < HALO_RATIO
                and shared[index + 1] >= known.area_px
                and anomaly.contrast < 0.3 * known.contrast
            ):
                return False
        return True

    def add(self, anomaly: Anomaly) -> None:
        self.anomalies.append(anomaly)
        window, distance = anomaly.distances(anomaly.skirt_px, self.taken.shape)
        held = (distance <= anomaly.skirt_px) & ~self.taken[window]
        self._owners[window][held] = len(self.anomalies)
        self.taken[window] |= held
