"""The local page on which an inspector settles findings, and the labels that come of it."""
