"""How far a region stands out from the sound surface around it."""

from thermalens.imaging.contrast.figures import RegionFigures, measure_regions

__all__ = ["RegionFigures", "measure_regions"]
