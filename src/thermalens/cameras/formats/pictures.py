"""8-bit pictures, which are either photos or a thermal camera's screen."""

from dataclasses import replace

from thermalens.cameras.headers import Header
from thermalens.cameras.options import ReadOptions
from thermalens.cameras.photos import lazy_photo
from thermalens.capture import Capture, Photo, Role

_MAX_SCREEN_PIXELS = 5_000_000  # Above the screenshots of phones, and below most photos.
_GLANCE_PX = 640
_IMAGE_SOURCES: dict[str, Role] = {
    "InfraredCamera": "thermal",
    "WideCamera": "visible",
    "ZoomCamera": "visible",
}


def as_photo(header: Header) -> Photo:
    size, tags = header.size, header.tags
    return lazy_photo(
        header.path, header.path.read_bytes, size, tags.orientation, fov_deg=tags.fov_deg("visible", size)
    )


def evident_role(header: Header) -> Role | None:
    """What a picture is, where its header settles that."""
    if role := _IMAGE_SOURCES.get(header.tags.xmp.get("ImageSource", "")):
        return role
    return "visible" if not header.grey and header.size[0] * header.size[1] > _MAX_SCREEN_PIXELS else None


def role_by_content(header: Header, options: ReadOptions) -> Role:
    from thermalens.cameras.formats.screen import is_screen

    return "thermal" if header.grey or is_screen(as_photo(header).decode(_GLANCE_PX), options) else "visible"


def read_photo(header: Header) -> Capture:
    return Capture(None, as_photo(header), header.tags.metadata(header.format, "visible", header.size))


def read_picture(header: Header, options: ReadOptions) -> Capture:
    role = options.role or evident_role(header)
    if role == "visible":
        return read_photo(header)
    from thermalens.cameras.formats.screen import read_screen

    screen = read_screen(as_photo(header).decode(None), replace(options, role=role))
    if screen is None:
        return read_photo(header)
    thermal, warnings = screen
    warnings = [*warnings, *options.ignored(["palette", "range_c"], "a screen picture holds no calibration")]
    if thermal.unit == "relative":
        advice = "Give its scale with --range"
        if header.format == "JPEG":
            advice = "If it was mailed or edited, they are gone: use the camera's original, or give --range"
        warnings.insert(
            0, f"The values are relative: this picture holds colours, not temperatures. {advice}."
        )
    metadata = header.tags.metadata(f"{header.format} screen picture", "thermal", header.size)
    return Capture(thermal, None, metadata, warnings=tuple(warnings))
