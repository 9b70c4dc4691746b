"""Telling the surface to inspect from its surroundings in a photo."""

from thermalens.models.surface.classifier import (
    LEAVE_OUT,
    SURFACE,
    SurfaceClassifier,
    fit_dominant,
    fit_taught,
    surface_mask,
)

__all__ = ["LEAVE_OUT", "SURFACE", "SurfaceClassifier", "fit_dominant", "fit_taught", "surface_mask"]
