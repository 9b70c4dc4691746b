"""Labelled pictures: folders, COCO and splits."""
