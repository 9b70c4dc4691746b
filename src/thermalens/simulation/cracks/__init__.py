"""Cracked and sound pavement, concrete and render, as photos and thermograms with exact masks."""
