"""What a camera's screen makes of temperatures: gain, palette, embossed edges and overlay."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.imaging.palettes import colourise, display_range

_PALETTE_SHARES = {"iron": 0.45, "white-hot": 0.2, "rainbow": 0.2, "rainbow-hc": 0.05, "iron-red": 0.1}
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class ScreenStyle:
    """One camera's way of drawing its screen."""

    palette: str = "iron"
    range_c: tuple[float, float] | None = None  # A locked span. None sets it anew for every frame.
    min_span_k: float = 2.0  # Automatic gain stretches no further.
    equalise: float = 0.0  # From 0, a linear scale, to 1, an even histogram.
    msx: float = 0.0  # Strength of the photo's embossed edges; 1 is about a FLIR E-series camera's.
    overlay: bool = True
    panel_opacity: float = 1.0  # Of the dark boxes behind the numbers.
    text_px: int = 13  # On a screen 240 pixels high.
    bar_left: bool = False


def random_style(rng: np.random.Generator) -> ScreenStyle:
    """A screen from the range that hand-held cameras show."""
    return ScreenStyle(
        palette=str(rng.choice(list(_PALETTE_SHARES), p=list(_PALETTE_SHARES.values()))),
        min_span_k=rng.uniform(2, 6),
        equalise=rng.uniform(0.1, 0.6) if rng.random() < 0.5 else 0.0,
        msx=rng.uniform(0.5, 1.2) if rng.random() < 0.25 else 0.0,
        panel_opacity=float(rng.choice([0.0, 0.4, 1.0])),
        text_px=int(rng.integers(10, 16)),
        bar_left=bool(rng.random() < 0.2),
    )


def render_screen(values_c: np.ndarray, style: ScreenStyle, photo: np.ndarray | None = None) -> np.ndarray:
    """The uint8 RGB screen for (H, W) temperatures. MSX needs a `photo` of the same view, grey or RGB."""
    low, high = style.range_c or _automatic_span(values_c, style.min_span_k)
    scale = np.linspace(low, high, 65)
    gain = _gain_curve(values_c, scale, style.equalise)
    rgb = colourise(np.interp(values_c, scale, gain), 0, 1, style.palette)
    if style.msx and photo is not None:
        rgb = _emboss(rgb, photo, style.msx)
    if style.overlay:
        spot_c = float(values_c[values_c.shape[0] // 2, values_c.shape[1] // 2])
        _draw_overlay(rgb, style, (low, high), spot_c)
    return rgb


def _automatic_span(values_c: np.ndarray, min_span_k: float) -> tuple[float, float]:
    low, high = display_range(values_c[::2, ::2])
    spare = max(min_span_k - (high - low), 0) / 2
    return low - spare, high + spare


def _gain_curve(values_c: np.ndarray, scale: np.ndarray, equalise: float) -> np.ndarray:
    """The place on the palette, 0 to 1, of each temperature of `scale`."""
    counts = np.histogram(values_c[::2, ::2], scale)[0] + 1
    shares = (1 - equalise) / len(counts) + equalise * counts / counts.sum()
    return np.concatenate([[0], np.cumsum(shares)])


def _emboss(rgb: np.ndarray, photo: np.ndarray, strength: float) -> np.ndarray:
    """Add the photo's finest detail to the brightness, and leave the colour alone."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
    grey = cv2.resize(grey.astype(np.float32), rgb.shape[1::-1], interpolation=cv2.INTER_AREA)
    edges = 3 * strength * (grey - cv2.GaussianBlur(grey, (0, 0), 1.2))
    return (rgb + edges.clip(-110, 110)[..., None]).clip(0, 255).astype(np.uint8)


def _draw_overlay(rgb: np.ndarray, style: ScreenStyle, span_c: tuple[float, float], spot_c: float) -> None:
    height, width = rgb.shape[:2]
    unit = min(height, width) / 240
    size, edge, bar_width = max(round(style.text_px * unit), 6), round(7 * unit), max(round(9 * unit), 4)
    top, bottom = size + 2 * edge, height - size - 2 * edge
    left = edge if style.bar_left else width - edge - bar_width
    ramp = np.linspace(1, 0, bottom - top)
    cv2.rectangle(rgb, (left - 1, top - 1), (left + bar_width, bottom), _BLACK, 1)
    rgb[top:bottom, left : left + bar_width] = colourise(ramp[:, None], 0, 1, style.palette)

    for text, on_left, base, opacity in (
        (f"{span_c[1]:.1f}", style.bar_left, edge + size, style.panel_opacity),
        (f"{span_c[0]:.1f}", style.bar_left, height - edge, style.panel_opacity),
        (f"{spot_c:.1f} C", not style.bar_left, edge + size, style.panel_opacity),
        ("THERMO", not style.bar_left, height - edge, 0.0),
    ):
        font_scale = cv2.getFontScaleFromHeight(_FONT, size)
        length = cv2.getTextSize(text, _FONT, font_scale, 1)[0][0]
        x = edge if on_left else width - edge - length
        panel = rgb[max(base - size - 3, 0) : base + 4, max(x - 3, 0) : x + length + 3]
        panel[:] = panel * (1 - opacity)
        cv2.putText(rgb, text, (x, base), _FONT, font_scale, _WHITE, 1, cv2.LINE_AA)
    _draw_crosshair(rgb, round(6 * unit))


def _draw_crosshair(rgb: np.ndarray, radius: int) -> None:
    x, y = rgb.shape[1] // 2, rgb.shape[0] // 2
    for colour, thickness in ((_BLACK, 2), (_WHITE, 1)):
        cv2.circle(rgb, (x, y), radius, colour, thickness)
        for dx, dy in ((radius, 0), (-radius, 0), (0, radius), (0, -radius)):
            cv2.line(rgb, (x + dx, y + dy), (x + 3 * dx, y + 3 * dy), colour, thickness)
