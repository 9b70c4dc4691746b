"""Warm and cold regions that stand out from their own surround, found with no labels."""

from thermalens.imaging.anomalies.detection import detection_limit, find_anomalies

__all__ = ["detection_limit", "find_anomalies"]
