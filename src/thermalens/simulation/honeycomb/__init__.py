"""Honeycomb panels with water in them: stills with their masks, and hand-held sweeps."""

from thermalens.simulation.honeycomb.writing import simulate_honeycomb

__all__ = ["simulate_honeycomb"]
