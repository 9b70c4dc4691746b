"""What a frame suffers on its way through a camera's screen and back to relative values."""

from dataclasses import replace

import cv2
import numpy as np

from thermalens.imaging.geometry import size_of
from thermalens.imaging.palettes import PALETTES
from thermalens.imaging.screens.inverting import invert_palette, read_levels
from thermalens.simulation.fields import log_uniform
from thermalens.simulation.honeycomb.shapes import anywhere
from thermalens.simulation.honeycomb.structure import paintwork
from thermalens.simulation.screen import random_style, render_screen


def wear(frame_c: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frame after a random share of these faults: a quick stand-in for rendering and reading a screen."""
    frame = frame_c
    for fault, share in [(_resample, 0.2), (_sharpen, 0.12), (_kill_pixels, 0.1)]:
        if rng.random() < share:
            frame = fault(frame, rng)
    if rng.random() < 0.35:
        return frame
    screen = _gain(frame, rng)
    for blemish, share in [(_emboss, 0.15), (_label, 0.12), (_compress, 0.6)]:
        if rng.random() < share:
            screen = blemish(screen, rng)
    values = screen.astype(np.float32)
    return _mask_overlay(values, rng) if rng.random() < 0.3 else values


def record(frame_c: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frame as it is read from a video, whose blocks can make a straight edge as ragged as water's."""
    style = replace(random_style(rng), overlay=False)
    photo = paintwork(np.ones_like(frame_c), rng) if style.msx else None
    rgb = _through_h264(render_screen(frame_c, style, photo), quantiser=int(rng.integers(20, 35)))
    return _mask_overlay(
        read_levels(rgb, invert_palette(PALETTES[style.palette], embossed=style.msx > 0)), rng
    )


def _through_h264(rgb: np.ndarray, *, quantiser: int) -> np.ndarray:
    import av

    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    (encoder.width, encoder.height), encoder.pix_fmt = size_of(rgb), "yuv420p"
    encoder.options = {"qp": str(quantiser), "preset": "veryfast"}
    encoder.thread_count = decoder.thread_count = 1
    (packet,) = encoder.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")) + encoder.encode(None)
    (frame,) = decoder.decode(packet) + decoder.decode(None)
    return frame.to_ndarray(format="rgb24")


def _resample(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smaller sensor, enlarged to the screen."""
    factor = rng.uniform(0.4, 0.9)
    small = cv2.resize(frame, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(
        small, size_of(frame), interpolation=int(rng.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
    )


def _sharpen(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return frame + rng.uniform(0.3, 1.2) * (frame - cv2.GaussianBlur(frame, (0, 0), rng.uniform(1, 3)))


def _kill_pixels(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Dead pixels, rows that flicker, and the false line that some sensors have along an edge."""
    frame, span = frame.copy(), float(frame.std())
    frame.flat[rng.integers(frame.size, size=8)] += rng.normal(0, 3 * span, 8)
    frame += rng.normal(0, log_uniform(0.005, 0.1, rng) * span, (len(frame), 1))
    frame[:, -rng.integers(1, 4) :] += rng.normal(0, 2 * span)
    return frame


def _gain(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Automatic gain: bytes between two percentiles, bent towards an even histogram or by a palette."""
    clipped = rng.choice([0, 0.5, 1, 2])
    sample = np.sort(frame[::3, ::3], axis=None)
    low, high = sample[(np.array([clipped, 100 - clipped]) / 100 * (sample.size - 1)).astype(int)]
    ladder = np.linspace(0, 1, 1024)
    curve = ladder ** (log_uniform(0.6, 1.6, rng) if rng.random() < 0.4 else 1)
    if rng.random() < 0.35:
        below = np.searchsorted(sample, low + ladder * (high - low))
        even = np.cumsum(np.minimum(np.diff(below, prepend=0), log_uniform(2, 20, rng) * sample.size / 1024))
        curve += rng.uniform(0.3, 1) * (even / even[-1] - curve)
    rungs = ((frame - low) * (1023 / (high - low))).clip(0, 1023).astype(np.intp)
    return np.rint(255 * curve).astype(np.uint8)[rungs]


def _emboss(screen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What is left of the photo's edges, which some cameras draw into the thermogram."""
    edges = np.zeros(screen.shape, np.float32)
    for _ in range(rng.integers(3, 20)):
        start, end = ((int(p.real), int(p.imag)) for p in (anywhere(screen.shape, rng) for _ in range(2)))
        if rng.random() < 0.5:
            cv2.line(edges, start, end, 1.0, int(rng.integers(1, 3)))
        else:
            cv2.circle(edges, start, int(rng.integers(1, 9)), 1.0)
    relief = cv2.GaussianBlur(edges, (0, 0), 0.7) - cv2.GaussianBlur(edges, (0, 0), 2)
    return (screen + rng.normal(0, 70) * relief).clip(0, 255).astype(np.uint8)


def _label(screen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A reading and a crosshair that nothing masked."""
    screen, (width, height) = screen.copy(), size_of(screen)
    left, top = int(rng.choice([4, width - 60])), int(rng.choice([4, height - 24]))
    if rng.random() < 0.6:
        screen[top : top + 20, left : left + 56] = rng.integers(0, 50)
    cv2.putText(
        screen, f"{rng.uniform(-9, 40):.1f}", (left + 3, top + 15), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255
    )
    cv2.drawMarker(screen, (width // 2, height // 2), int(rng.choice([0, 255])), markerSize=22)
    return screen


def _compress(screen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    _, coded = cv2.imencode(".jpg", screen, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 96))])
    return cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE)


def _mask_overlay(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaps where the reading, the logo, the colour bar and the crosshair were."""
    (width, height), gaps = size_of(values), np.zeros(values.shape, np.uint8)
    gaps[: rng.integers(15, 45), : rng.integers(40, 110)] = 1
    gaps[-rng.integers(10, 30) :, : rng.integers(30, 70)] = 1
    gaps[:, -rng.integers(10, 45) :] = 1
    gaps[: rng.integers(1, 35), -55:] = gaps[-rng.integers(1, 35) :, -55:] = 1
    centre = width // 2, height // 2
    cv2.drawMarker(gaps, centre, 1, markerSize=int(rng.integers(10, 40)), thickness=int(rng.integers(2, 12)))
    cv2.circle(gaps, centre, int(rng.integers(1, 14)), 1, cv2.FILLED)
    return np.where(gaps, np.float32(np.nan), values)
