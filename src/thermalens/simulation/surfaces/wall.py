"""The outside of a heated building on a winter morning."""

from pathlib import Path

import cv2
import numpy as np

from thermalens.simulation.fields import blob, fractal_noise, smooth_noise
from thermalens.simulation.surfaces.stage import (
    SHAPE,
    Pair,
    Stage,
    cover_of,
    ground,
    in_view,
    record,
    soften,
    write_survey,
)

AIR_C = 2.0
BRICK_PX = (44, 15)
RENDERS = ((222, 212, 190), (205, 210, 208), (226, 200, 170))
# What each picture of the survey shows, in turn. The fourth is a sound wall.
FAULTS = (("insulation", "damp"), ("anchor", "insulation"), ("damp", "anchor"), ())


def simulate_wall(out: Path, *, seed: int = 0, count: int = 4) -> None:
    """Write FLIR files of a building's walls to out/card, and out/truth.json."""
    rng = np.random.default_rng(seed)
    write_survey(
        out, lambda index: _wall(FAULTS[index % len(FAULTS)], index % 2 == 0, rng), count, first_number=1
    )


def _wall(faults: tuple[str, ...], brick: bool, rng: np.random.Generator) -> Pair:
    temperature_c = AIR_C + 2.5 + 0.12 * smooth_noise(SHAPE, 350, rng) + 0.04 * fractal_noise(SHAPE, 40, rng)
    # Warm air gathers under eaves.
    temperature_c += np.linspace(0.5, -0.3, SHAPE[0], dtype=np.float32)[:, None]
    render = ground(RENDERS[rng.integers(len(RENDERS))], rng, grain=0.025, blotches=0.015)
    stage = Stage(render, temperature_c, in_view())
    if brick:
        _lay_bricks(stage, rng)
    pipe_x = rng.choice([rng.uniform(95, 130), rng.uniform(510, 545)])
    _add_part(stage, (0, rng.uniform(385, 400), 640, 200), (128, 128, 124), -1.2, rng)  # The plinth.
    _add_part(stage, (0, -100, 640, rng.uniform(165, 178)), (70, 58, 50), -1.8, rng)  # The eaves.
    _add_part(stage, (pipe_x, -10, 20, 500), (58, 62, 66), -2.0, rng)  # A downpipe.
    for fault in faults:
        _add_fault(stage, fault, rng)
    stage.shade(1 + 0.05 * smooth_noise(SHAPE, 500, rng))
    return record(stage, rng, np.ones(SHAPE, bool))


def _lay_bricks(stage: Stage, rng: np.random.Generator) -> None:
    rows, columns = np.indices(SHAPE)
    course = rows // BRICK_PX[1]
    columns = columns + course % 2 * BRICK_PX[0] // 2
    by_brick = rng.normal(0, 1, (SHAPE[0], SHAPE[1] // BRICK_PX[0] + 2)).astype(np.float32)
    tones = by_brick[course, columns // BRICK_PX[0]]
    mortar = ((rows % BRICK_PX[1] < 2) | (columns % BRICK_PX[0] < 2)).astype(np.float32)
    stage.colour[:] = ground((168, 98, 76), rng, grain=0.05, blotches=0.02) * (1 + 0.045 * tones[..., None])
    stage.paint(mortar, (186, 176, 164))
    stage.temperature_c += 0.2 * mortar + 0.02 * tones


def _add_part(
    stage: Stage,
    box: tuple[float, ...],
    colour: tuple[int, int, int],
    step_k: float,
    rng: np.random.Generator,
) -> None:
    x, y, width, height = box
    cover = cover_of(cv2.boxPoints(((x + width / 2, y + height / 2), (width, height), 0)))
    stage.shade(1 - 0.35 * soften(np.roll(cover, (4, 4), (0, 1)), 3) * (y < 300))
    stage.paint(cover, ground(colour, rng, grain=0.04, blotches=0.03))
    stage.temperature_c += cover * (float(np.median(stage.temperature_c)) + step_k - stage.temperature_c)
    stage.free &= soften(cover, 8) < 0.02


def _add_fault(stage: Stage, fault: str, rng: np.random.Generator) -> None:
    """Plant one fault, at the first of many places that has room for it."""
    for _ in range(200):
        centre = rng.uniform(130, 510), rng.uniform(130, 340)
        if fault == "insulation":
            ring = cv2.boxPoints((centre, (rng.uniform(60, 80), rng.uniform(95, 130)), 0))
        else:
            ring = blob(centre, rng.uniform(28, 40) if fault == "damp" else rng.uniform(9, 12), rng)
        cover = cover_of(ring)
        if stage.has_room(cv2.dilate(cover, np.ones((21, 21), np.uint8))):
            break
    else:
        return
    if fault == "damp":
        stage.shade(1 - 0.36 * soften(cover, 3) * (1 + 0.15 * fractal_noise(SHAPE, 20, rng)))
        stage.plant("damp", "surface", soften(cover, 4), -rng.uniform(1.4, 2.2))
    elif fault == "insulation":
        profile = soften(cover, 7) * (1 + 0.05 * smooth_noise(SHAPE, 50, rng))
        stage.plant("missing insulation", "subsurface", profile, rng.uniform(2.5, 4.5))
    else:
        stage.plant("thermal bridge", "subsurface", soften(cover, 4), rng.uniform(1.2, 2.2))
