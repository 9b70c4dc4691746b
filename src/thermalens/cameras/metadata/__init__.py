"""EXIF and XMP, read and written, and the field of view that follows from them."""
