"""A sunlit deck of concrete or asphalt, seen from above."""

import numpy as np

from thermalens.simulation.fields import fractal_noise, smooth_noise
from thermalens.simulation.surfaces import causes
from thermalens.simulation.surfaces.stage import SHAPE, Pair, Stage, ground, in_view, record

MARKS = (causes.stain, causes.shadow, causes.damage, causes.marking, causes.patch, causes.vehicle)


def random_deck(rng: np.random.Generator) -> Pair:
    """Two delaminations and three marks, on ground that ranges from plain to coarse and blotchy."""
    grey = rng.uniform(70, 180)
    colour = ground(
        (grey, grey, 0.96 * grey), rng, grain=rng.uniform(0.01, 0.14), blotches=rng.uniform(0, 0.06)
    )
    temperature_c = rng.uniform(15, 40) + rng.uniform(0.1, 0.4) * smooth_noise(SHAPE, 350, rng)
    temperature_c += rng.uniform(0.02, 0.1) * fractal_noise(SHAPE, 30, rng)
    stage, everywhere = Stage(colour, temperature_c, in_view()), np.ones(SHAPE, bool)
    marks = [MARKS[index] for index in rng.choice(len(MARKS), 3)]
    causes.scatter(stage, [causes.hidden, *marks, causes.hidden], (10, 38), rng, everywhere)
    causes.cross_hidden(stage, rng, everywhere)
    stage.shade(1 + rng.uniform(0, 0.12) * smooth_noise(SHAPE, 500, rng))
    return record(stage, rng, everywhere)
