"""Surface or subsurface: what the photo shows where the thermogram has a region."""
