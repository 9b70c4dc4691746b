"""An insulated pipe in front of a wall, with wet insulation under its jacket and marks on it."""

from pathlib import Path

import cv2
import numpy as np

from thermalens.simulation.fields import fractal_noise, smooth_noise
from thermalens.simulation.surfaces import causes
from thermalens.simulation.surfaces.stage import (
    SHAPE,
    Pair,
    Stage,
    cover_of,
    ground,
    in_view,
    record,
    write_survey,
)

MARKS = (causes.tape, causes.stain, causes.damage, causes.shadow)
JACKETS = ((205, 205, 200), (150, 165, 150), (185, 190, 200), (200, 190, 160))


def random_pipe(rng: np.random.Generator, *, wet: int = 1, marks: int = 2) -> Pair:
    """A pipe at any angle, in perspective, with up to `wet` patches of wet insulation and `marks` marks."""
    air_c, radius_px = rng.uniform(-5, 20), rng.uniform(40, 105)
    wall = ground((120, 112, 102), rng, grain=rng.uniform(0.02, 0.1), blotches=0.05)
    stage = Stage(
        wall, air_c + 0.2 * smooth_noise(SHAPE, 300, rng) + 0.05 * fractal_noise(SHAPE, 30, rng), in_view()
    )
    angle = rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.uniform(-0.15, 0.15)
    _add_posts(stage, angle, rng)
    y, x = np.indices(SHAPE, np.float32) - (np.array(SHAPE) / 2 + rng.uniform(-25, 25, 2))[:, None, None]
    along = (x * np.cos(angle) + y * np.sin(angle)).astype(np.float32)
    across = (y * np.cos(angle) - x * np.sin(angle)).astype(np.float32)
    across /= radius_px * (1 + rng.uniform(-0.12, 0.12) * along / 400)  # From -1 to 1 on the pipe.
    _add_pipe(stage, along, across, radius_px, air_c, rng)
    on_pipe = np.abs(across) < 1
    chosen = [MARKS[index] for index in rng.choice(len(MARKS), marks, replace=marks > len(MARKS))]
    causes.scatter(stage, [causes.hidden] * wet, (0.3 * radius_px, 0.3 * radius_px + 18), rng, on_pipe)
    causes.scatter(stage, chosen, (11, 0.3 * radius_px + 5), rng, on_pipe)
    return record(stage, rng, on_pipe)


def _add_posts(stage: Stage, pipe_angle: float, rng: np.random.Generator) -> None:
    """Steel behind the pipe, which gives the two pictures edges in common."""
    for side in (-1, 1):
        offset = side * rng.uniform(90, 210)
        centre = 320 + offset * np.cos(pipe_angle), 240 + offset * np.sin(pipe_angle)
        post = cover_of(cv2.boxPoints((centre, (rng.uniform(18, 36), 1200), np.degrees(pipe_angle))))
        stage.paint(post, (62, 72, 84))
        stage.temperature_c -= rng.uniform(0.8, 1.6) * post


def _add_pipe(
    stage: Stage,
    along: np.ndarray,
    across: np.ndarray,
    radius_px: float,
    air_c: float,
    rng: np.random.Generator,
) -> None:
    cover = ((1 - np.abs(across)) * radius_px + 0.5).clip(0, 1)
    facing = np.sqrt((1 - across**2).clip(0, 1))
    jacket = ground(JACKETS[rng.integers(len(JACKETS))], rng, grain=rng.uniform(0.005, 0.05), blotches=0.015)
    light = 0.5 + 0.42 * facing + rng.uniform(0, 0.2) * np.exp(-(((across + 0.35) / 0.2) ** 2))
    seams = (along + rng.uniform(0, 200)) % rng.uniform(150, 260) < 2.5
    stage.paint(cover, jacket * (light * (1 - 0.45 * seams))[..., None])
    # Emissivity falls towards the pipe's sides, so they read nearer to the air.
    rise_k = rng.uniform(3, 12) * (0.7 + 0.3 * facing) + rng.uniform(-0.6, 0.6) * along / 320
    stage.temperature_c += cover * (
        air_c + rise_k + 0.04 * fractal_noise(SHAPE, 40, rng) - stage.temperature_c
    )


def simulate_pipe(out: Path, *, seed: int = 0, count: int = 3) -> None:
    """Write FLIR files of a pipe run to out/card, and out/truth.json. Every third shows a sound pipe."""
    rng = np.random.default_rng(seed)

    def make(index: int) -> Pair:
        return random_pipe(rng, wet=0, marks=0) if index % 3 == 2 else random_pipe(rng)

    write_survey(out, make, count, first_number=101)
