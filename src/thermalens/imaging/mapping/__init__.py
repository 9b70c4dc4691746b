"""Placing pictures on a surface and on Earth: by a camera's pose, and by their overlaps."""
