"""Single thermograms with planted defects, and everything that is mistaken for one."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.capture import Unit
from thermalens.imaging.geometry import Size
from thermalens.simulation.fields import blob, fractal_noise, smooth_noise
from thermalens.simulation.sensor import observe, random_sensor

SIZES = ((80, 60), (160, 120), (240, 180), (320, 240), (384, 288), (640, 512), (1280, 1024))
SIZE_SHARES = (0.08, 0.2, 0.15, 0.3, 0.12, 0.13, 0.02)
MAX_ENLARGED_PX = 320  # Cameras with sensors up to this width save pictures of up to 640.
# Each scene has a slope, vignetting, stripes and noise. These may come on top.
NUISANCES = ("heating", "texture", "verge", "sky", "materials", "gaps", "gain", "enlarged")


@dataclass(frozen=True, eq=False)
class Scene:
    """A thermogram and its truth."""

    values: np.ndarray
    unit: Unit
    labels: np.ndarray  # int32: each defect at half its peak, as the optics show it.
    contrasts_k: tuple[float, ...]  # The signed peak of each.


def random_scene(
    rng: np.random.Generator,
    *,
    defects: int,
    sign: int = 1,
    nuisances: tuple[str, ...] = (),
    size: Size | None = None,
    contrast_k: tuple[float, float] = (0.7, 4.0),
) -> Scene:
    """A surface with up to `defects` defects, as room allows: warm, or cold if `sign` is -1."""
    width, height = size or SIZES[rng.choice(len(SIZES), p=SIZE_SHARES)]
    shape, sensor = (height, width), random_sensor(rng)
    scene_c, free = _background(shape, nuisances, rng)
    missing = _gaps(shape, rng) if "gaps" in nuisances else np.zeros(shape, bool)
    free &= ~missing
    labels = np.zeros(shape, np.int32)
    contrasts_k: list[float] = []
    for _ in range(6 * defects):
        if len(contrasts_k) == defects:
            break
        profile = random_defect(shape, rng)
        seen = cv2.GaussianBlur(profile, (0, 0), sensor.blur_px)
        skirt = seen > 0.05 * seen.max()
        if free[skirt].all():
            contrasts_k.append(sign * float(np.exp(rng.uniform(*np.log(contrast_k)))))
            scene_c += contrasts_k[-1] / seen.max() * profile
            labels[seen >= seen.max() / 2] = len(contrasts_k)
            free &= cv2.dilate(skirt.view(np.uint8), np.ones((5, 5), np.uint8)) == 0
    values = observe(scene_c, sensor, rng)
    if "gain" in nuisances:
        values = _through_a_screen(values, rng)
    values[missing] = np.nan
    if "enlarged" in nuisances and width <= MAX_ENLARGED_PX:
        values, labels = _enlarge(values, labels, int(rng.integers(2, 640 // width + 1)), "gain" in nuisances)
    return Scene(values, "relative" if "gain" in nuisances else "celsius", labels, tuple(contrasts_k))


def random_defect(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A float32 profile from 0 to about 1: a patch, a rectangle, a strip or a bell, of any size."""
    height, width = shape
    kind = rng.choice(["patch", "rectangle", "strip", "bell"], p=[0.4, 0.2, 0.1, 0.3])
    largest = np.sqrt(height * width / 3 / np.pi) if kind in ("patch", "rectangle") else height / 7
    radius = np.exp(rng.uniform(np.log(2), np.log(largest if rng.random() < 0.3 else height / 9)))
    margin = min(1.3 * radius + 2, height / 2)
    centre = rng.uniform(margin, width - margin), rng.uniform(margin, height - margin)
    if kind == "bell":
        x, y = np.arange(width) - centre[0], np.arange(height)[:, None] - centre[1]
        turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi))
        stretch = rng.uniform(1, 2)
        return np.exp2(-(turned.real**2 / stretch + turned.imag**2 * stretch) / radius**2).astype(np.float32)
    if kind == "patch":
        ring = blob(centre, radius, rng, stretch=2.5)
    else:
        aspect = rng.uniform(5, 12) if kind == "strip" else rng.uniform(1, 2.5)
        short = max(radius * np.sqrt(np.pi / aspect), 2)
        ring = cv2.boxPoints((centre, (short * aspect, short), rng.choice([0, 90, rng.uniform(0, 180)])))
    profile = cv2.fillPoly(np.zeros(shape, np.float32), [np.round(ring).astype(np.int32)], 1)
    profile *= 1 + rng.uniform(0, 0.1) * smooth_noise(shape, 2 * radius, rng)
    return cv2.GaussianBlur(profile, (0, 0), 0.3 + radius * rng.uniform(0, 0.1 if kind == "strip" else 0.3))


def _background(
    shape: tuple[int, int], nuisances: tuple[str, ...], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sound temperatures, and where a defect may lie: not in the sky, and not across a joint."""
    height, width = shape
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, width, dtype="f4"), np.linspace(-0.5, 0.5, height, dtype="f4"))
    scene_c = rng.uniform(-5, 40) + rng.uniform(-4, 4) * x + rng.uniform(-4, 4) * y
    free = np.ones(shape, bool)
    if "heating" in nuisances:
        lamp = (x - rng.uniform(-0.4, 0.4)) ** 2 + (y - rng.uniform(-0.4, 0.4)) ** 2
        scene_c += rng.uniform(0, 4) * np.exp(-lamp / (2 * rng.uniform(0.35, 0.8) ** 2))
        scene_c += rng.uniform(0.1, 0.4) * smooth_noise(shape, width * rng.uniform(0.25, 0.6), rng)
    if "texture" in nuisances:
        grain = fractal_noise(shape, width * rng.uniform(0.02, 0.15), rng, roughness=rng.uniform(0.4, 0.8))
        patchiness = np.exp(rng.uniform(0, 0.4) * smooth_noise(shape, width / 4, rng))
        scene_c += rng.uniform(0.03, 0.12) * grain * patchiness
    if "verge" in nuisances:  # Rough vegetation beside a calm surface.
        beyond = rng.choice([-1, 1]) * x - rng.uniform(-0.05, 0.3)
        scene_c += (beyond > 0) * (
            rng.uniform(-8, -2) + rng.uniform(0.2, 0.8) * fractal_noise(shape, 12, rng)
        )
        free &= beyond < -0.03
    plain_c = scene_c.copy()
    for _ in range(rng.integers(1, 4) if "materials" in nuisances else 0):
        angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.03)
        across = np.cos(angle) * x + np.sin(angle) * y - rng.uniform(-0.35, 0.35)
        other = across > 0 if rng.random() < 0.6 else np.abs(across) < rng.uniform(0.01, 0.06)
        scene_c[other] = plain_c[other] + rng.choice([-1, 1]) * rng.uniform(0.5, 5)
        free &= cv2.morphologyEx(other.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) == 0
    if "sky" in nuisances:
        skyline = rng.uniform(0, 0.04) * fractal_noise((1, width), width / 5, rng)
        above = rng.uniform(-0.35, -0.05) + rng.uniform(-0.2, 0.2) * x + skyline - y
        scene_c[above > 0] -= (rng.uniform(8, 40) + rng.uniform(0, 30) * above)[above > 0]
        free &= above < -0.03
    return scene_c, free


def _gaps(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Masked text, a colour bar, an area with no solution and some dead pixels."""
    height, width = shape
    missing = rng.random(shape) < 0.001
    missing[: height // 10, : width // 4] = True
    missing[height // 8 : -height // 8, -width // 16 : -width // 40] = True
    ring = blob((rng.uniform(0, width), rng.uniform(0, height)), height * rng.uniform(0.03, 0.2), rng)
    return cv2.fillPoly(missing.astype(np.uint8), [ring.astype(np.int32)], 1) > 0


def _enlarge(
    values: np.ndarray, labels: np.ndarray, factor: int, whole: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The picture as a camera with a small sensor saves it, rounded to `whole` numbers or not."""
    values = cv2.resize(values, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return np.round(values) if whole else values, labels.repeat(factor, 0).repeat(factor, 1)


def _through_a_screen(values_c: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Automatic gain, 8 bits and JPEG."""
    low, high = np.percentile(values_c, [0.01, 99.99])
    span = max(high - low, rng.uniform(2, 25))
    grey = 255 * np.clip(0.5 + (values_c - (low + high) / 2) / span, 0, 1) ** rng.uniform(0.8, 1.25)
    step = rng.choice([1, 1, 2, 3])  # Some screens have fewer than 256 levels.
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))]
    _, jpeg = cv2.imencode(".jpg", (grey // step * step).astype(np.uint8), quality)
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE).astype(np.float32)
