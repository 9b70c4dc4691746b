"""Honeycomb panels with water in them: stills with their masks, and hand-held sweeps."""
