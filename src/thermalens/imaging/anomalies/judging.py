"""Whether a grown region is more than noise, texture or a piece of something larger."""

import math

from thermalens.imaging.anomalies.frame import Frame
from thermalens.imaging.anomalies.growth import Region

MAX_LOPSIDEDNESS = 6.0  # Beyond it one side is no edge at all: the region is a corner of something larger.
MAX_OPEN_SPRAWL = 1.6  # A longer region that leaves the picture is a pipe, a beam or a cable.
BEAM_SPRAWL, BEAM_SHARE = 4.0, 0.5  # So is a yet longer one that spans this share of the picture.
LEAST_CLUTTER = 0.4  # Of the level's spread: a ring of few pixels can be calm by chance.
MOST_AVERAGING = 0.55  # White noise keeps this share of its spread from one level to the next.

LEAST_SIGNIFICANCE = 6.0
SPECK_SIGNIFICANCE = 20.0
SPECK_SIGNIFICANCE_IN_DEGREES = 14.0  # The least contrast already keeps most specks out.
SPECK_SHARE, MAX_BUSY_FACTOR = 0.001, 2.2
DOME_SHARE, DOME_SIGNIFICANCE = 0.03, 11.0  # For a region that is large and soft, as uneven heating is.
WIDE_DOME_SHARE = 0.1  # The skirt of a wider one leaves next to no surround in the picture.


def needed_significance(frame: Frame, area_share: float) -> float:
    """The peak over the surround's clutter at which a region of this size becomes a finding.

    Noise and texture have more chances to make a small region. The power law is the boundary that best
    parts faint planted defects from false ones on simulated scenes.
    """
    most = SPECK_SIGNIFICANCE_IN_DEGREES if frame.in_degrees else SPECK_SIGNIFICANCE
    needed = min(max(2.2 * area_share**-0.3, LEAST_SIGNIFICANCE), most)
    if area_share < SPECK_SHARE:  # A busy scene is full of specks that are no defects.
        needed *= min(frame.levels[0].busyness, MAX_BUSY_FACTOR)
    return needed / frame.sensitivity


def evidence(frame: Frame, region: Region) -> float:
    """A region's significance over what it needs: 1 or more for a finding, 0 for a piece of structure."""
    if _is_structure(region):
        return 0.0
    needed = needed_significance(frame, region.area_share)
    share_of_picture = region.area_px * region.level.scale**2 / math.prod(frame.shape)
    if share_of_picture > DOME_SHARE and region.edge_px > region.half_width_px:
        needed = DOME_SIGNIFICANCE / frame.sensitivity * max(share_of_picture / WIDE_DOME_SHARE, 1) ** 2
    if region.open_share:  # Its surround is known on some sides only.
        needed *= 1.5 + 3 * region.open_share
    clutter = max(region.surround.clutter, LEAST_CLUTTER * region.level.spread)
    return region.peak / (clutter * _averaging(frame, region)) / needed


def _is_structure(region: Region) -> bool:
    (*_, width, height), (rows, columns) = region.box, region.level.values.shape
    return (
        region.lopsidedness > MAX_LOPSIDEDNESS
        or (region.open_share > 0 and region.sprawl > MAX_OPEN_SPRAWL)
        or (max(width / columns, height / rows) > BEAM_SHARE and region.sprawl > BEAM_SPRAWL)
    )


def _averaging(frame: Frame, region: Region) -> float:
    """The share of the clutter that is left over the region's width: noise averages out, texture does not."""
    spreads = [level.spread for level in frame.levels if level.scale >= region.level.scale][:2]
    octaves = min(max(math.log2(region.half_width_px / 1.5), 0), 1)
    return min(max(spreads[-1] / spreads[0], MOST_AVERAGING), 1) ** octaves
