"""Each fusion of one plane stated directly, in float64 with SciPy: the reference for tests and timings."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import fft, ndimage

from thermalens.imaging.fusion import contourlet


def share(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.divide(a, a + b, out=np.full(a.shape, 0.5), where=a + b > 0)


def select(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    marked = ndimage.maximum_filter(np.abs(a), 3) > ndimage.maximum_filter(np.abs(b), 3)
    return np.where(ndimage.correlate(marked.astype(float), np.ones((3, 3)), mode="mirror") >= 5, a, b)


def tif(t: np.ndarray, v: np.ndarray) -> np.ndarray:
    base_t, base_v = (ndimage.uniform_filter(x, 35, mode="mirror") for x in (t, v))
    w = share((base_t - ndimage.median_filter(t, 3)) ** 2, (base_v - ndimage.median_filter(v, 3)) ** 2)
    return (base_t + base_v) / 2 + w * (t - base_t) + (1 - w) * (v - base_v)


def mgf(t: np.ndarray, v: np.ndarray) -> np.ndarray:
    inside = ndimage.uniform_filter(np.ones(t.shape), 19, mode="constant")

    def mean(x: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(x, 19, mode="constant") / inside

    def guided(guide: np.ndarray, source: np.ndarray) -> np.ndarray:
        mean_guide, mean_source = mean(guide), mean(source)
        a = (mean(guide * source) - mean_guide * mean_source) / (mean(guide**2) - mean_guide**2 + 1000)
        return mean(a) * guide + mean(mean_source - a * mean_guide)

    details = np.zeros(t.shape)
    for _ in range(4):
        next_t, next_v = guided(t, v), guided(v, t)
        w = share(np.abs(t - next_t), np.abs(v - next_v))
        details += w * (t - next_t) + (1 - w) * (v - next_v)
        t, v = next_t, next_v
    return (t + v) / 2 + details


def adf(t: np.ndarray, v: np.ndarray) -> np.ndarray:
    def diffuse(x: np.ndarray) -> np.ndarray:
        for _ in range(10):
            flow = np.zeros(x.shape)
            for place in (0, 1, 2, 3, 5, 6, 7, 8):
                kernel = (np.eye(9)[place] - np.eye(9)[4]).reshape(3, 3)
                d = ndimage.correlate(x, kernel, mode="nearest")
                flow += (1 if place % 2 else 0.5) * d * np.exp(-((d / 30) ** 2))
            x = x + 0.15 * flow
        return x

    base_t, base_v = diffuse(t), diffuse(v)
    e = np.linalg.eigh(np.cov((t - base_t).ravel(), (v - base_v).ravel()))[1][:, 1]
    return (base_t + base_v) / 2 + (e[0] * (t - base_t) + e[1] * (v - base_v)) / e.sum()


def rp(t: np.ndarray, v: np.ndarray) -> np.ndarray:
    def smooth(x: np.ndarray) -> np.ndarray:
        for axis in (0, 1):
            x = ndimage.correlate1d(x, np.array([1, 4, 6, 4, 1]) / 16, axis, mode="mirror")
        return x

    def expand(x: np.ndarray, like: np.ndarray) -> np.ndarray:
        spread = np.zeros((2 * x.shape[0], 2 * x.shape[1]))
        spread[::2, ::2] = x
        return 4 * smooth(spread)[: like.shape[0], : like.shape[1]]

    t, v, ratios = t + 16, v + 16, []
    for _ in range(4):
        next_t, next_v = smooth(t)[::2, ::2], smooth(v)[::2, ::2]
        ratios.append(1 + select(t / expand(next_t, t) - 1, v / expand(next_v, v) - 1))
        t, v = next_t, next_v
    fused = (t + v) / 2
    for ratio in reversed(ratios):
        fused = expand(fused, ratio) * ratio
    return fused - 16


def nsct(t: np.ndarray, v: np.ndarray) -> np.ndarray:
    """By the filters' frequency responses, so its borders are periodic where the product's are mirrored."""
    wy, wx = 2 * np.pi * fft.fftfreq(t.shape[0])[:, None], 2 * np.pi * fft.rfftfreq(t.shape[1])
    h, g = contourlet.ANALYSIS, contourlet.SYNTHESIS
    low_t, low_v, back, fused = fft.rfft2(t), fft.rfft2(v), 1.0, 0.0
    for gap in (1, 2, 4):
        low = (np.cos(gap * wx / 2) * np.cos(gap * wy / 2)) ** 2
        fan = (2 + np.cos(gap * wx) - np.cos(gap * wy)) / 4
        quincunx = (1 - np.sin(gap * wx) * np.sin(gap * wy)) / 2
        for first in (fan, 1 - fan):
            for second in (quincunx, 1 - quincunx):
                response = h(1 - low) * h(first) * h(second)
                band = select(*(fft.irfft2(response * x, t.shape) for x in (low_t, low_v)))
                fused = fused + back * g(1 - low) * g(first) * g(second) * fft.rfft2(band)
        low_t, low_v, back = h(low) * low_t, h(low) * low_v, back * g(low)
    return fft.irfft2(fused + back * (low_t + low_v) / 2, t.shape)


def deep(t: np.ndarray, v: np.ndarray, layers: Any) -> np.ndarray:
    """`layers` is the product's torch module, run here in float64."""
    import torch

    def base(x: np.ndarray) -> np.ndarray:
        x = np.pad(x, 16, "symmetric")
        wy, wx = 2 * np.pi * fft.fftfreq(x.shape[0])[:, None], 2 * np.pi * fft.fftfreq(x.shape[1])
        return fft.ifft2(fft.fft2(x) / (1 + 5 * (4 - 2 * np.cos(wx) - 2 * np.cos(wy)))).real[16:-16, 16:-16]

    def activities(detail: np.ndarray) -> list[np.ndarray]:
        padded = np.pad(detail / (0.226 * 255), [(0, -n % 16) for n in detail.shape])
        with torch.no_grad():
            outputs = double(torch.from_numpy(padded).expand(1, 3, -1, -1)).values()
        means = [
            ndimage.uniform_filter(np.abs(out[0].numpy()).sum(axis=0), 3, mode="mirror") for out in outputs
        ]
        grown = [np.kron(mean, np.ones((len(padded) // len(mean),) * 2)) for mean in means]
        return [one[: t.shape[0], : t.shape[1]] for one in grown]

    double = deepcopy(layers).double().eval()
    base_t, base_v = base(t), base(v)
    shares = map(share, activities(t - base_t), activities(v - base_v))
    return (base_t + base_v) / 2 + np.max([w * (t - base_t) + (1 - w) * (v - base_v) for w in shares], axis=0)
