import cv2
import numpy as np
import pytest
from PIL import Image

from thermalens.errors import UsageError
from thermalens.models.surface import LEAVE_OUT, SURFACE, fit_dominant, fit_taught, surface_mask
from thermalens.simulation.fields import fractal_noise

SHAPE = (300, 400)
ASPHALT, GRASS, WATER, SKY = (110, 110, 113), (70, 105, 45), (35, 62, 75), (170, 200, 240)


def ground(colour, rng, roughness=0.04):
    grain = 1 + roughness * fractal_noise(SHAPE, 8, rng, roughness=0.9)
    return (np.array(colour) * grain[..., None]).clip(0, 255).astype(np.uint8)


def road(rng, left=110, right=290, verge=GRASS):
    truth = np.zeros(SHAPE, bool)
    truth[:, left:right] = True
    beside = ground(verge, rng, 0.25 if verge == GRASS else 0.02)
    return np.where(truth[..., None], ground(ASPHALT, rng), beside), truth


def iou(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.mark.parametrize("verge", [GRASS, WATER, SKY])
def test_the_dominant_surface_carries_to_a_frame_where_it_is_off_centre(rng, verge):
    classifier = fit_dominant([road(rng, verge=verge)[0] for _ in range(2)])
    photo, truth = road(rng, 0, 150, verge)
    assert iou(surface_mask(photo, classifier), truth) > 0.93


def test_a_narrow_road_outweighs_its_verges(rng):
    photo, truth = road(rng, 165, 235)
    assert iou(surface_mask(photo, fit_dominant([photo])), truth) > 0.8


def test_patches_markings_vehicles_and_shadows_stay_in(rng):
    classifier = fit_dominant([road(rng)[0]])
    photo, truth = road(rng)
    photo[130:170, 130:180] = 45
    photo[:, 198:203] = (235, 200, 40)
    photo[200:270, 225:260] = (200, 30, 30)
    photo[:90] = photo[:90] * np.array([0.33, 0.38, 0.48])
    mask = surface_mask(photo, classifier)
    assert mask[:, 118:282].all()
    assert iou(mask, truth) > 0.9


def test_a_frame_that_is_all_pavement_stays_whole_with_its_web_of_cracks(rng):
    photo = ground((150, 146, 138), rng)
    for start in rng.integers(0, 130, (150, 2)):
        cv2.line(photo, start, start + rng.integers(-25, 25, 2), (40, 40, 40))
    assert surface_mask(photo, fit_dominant([photo])).all()
    assert surface_mask(photo, fit_dominant([road(rng)[0]])).all()


def test_strokes_teach_what_colour_alone_cannot(rng):
    def gravel_beside_asphalt(edge):
        truth = np.tile(np.arange(SHAPE[1]) < edge, (SHAPE[0], 1))
        return np.where(truth[..., None], ground(ASPHALT, rng), ground(ASPHALT, rng, 0.2)), truth

    strokes = np.zeros(SHAPE, np.int8)
    strokes[40:260, 60:63], strokes[40:260, 330:333] = SURFACE, LEAVE_OUT
    classifier = fit_taught([gravel_beside_asphalt(200)[0]], [strokes])
    photo, truth = gravel_beside_asphalt(290)
    assert iou(surface_mask(photo, classifier), truth) > 0.93


@pytest.mark.parametrize(("kind", "column"), [(SURFACE, 200), (LEAVE_OUT, 40)])
def test_one_kind_of_stroke_is_enough(rng, kind, column):
    photo, truth = road(rng)
    strokes = np.zeros(SHAPE, np.int8)
    strokes[40:260, column : column + 4] = kind
    assert iou(surface_mask(photo, fit_taught([photo], [strokes])), truth) > 0.88


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (40, 30)])
@pytest.mark.parametrize("level", [0, 255])
def test_tiny_and_blank_photos_stay_whole(shape, level):
    photo = np.full((*shape, 3), level, np.uint8)
    assert np.array_equal(surface_mask(photo, fit_dominant([photo])), np.ones(shape, bool))


def test_unusable_lessons_are_refused(rng):
    photo, _ = road(rng)
    with pytest.raises(UsageError, match="without a photo"):
        fit_dominant([])
    with pytest.raises(UsageError, match="uint8"):
        fit_dominant([photo[..., 0]])
    with pytest.raises(UsageError, match="no strokes"):
        fit_taught([photo], [np.zeros(SHAPE, np.int8)])
    with pytest.raises(UsageError, match="its own height and width"):
        fit_taught([photo], [np.ones((5, 5), np.int8)])


def test_real_close_ups_stay_whole_and_a_real_road_loses_its_verge(samples):
    def found(name):
        photo = np.asarray(Image.open(samples / f"field_pairs/visible/{name}.png").convert("RGB"))
        return surface_mask(photo, fit_dominant([photo]))

    assert found("pavement_close_1").all()
    assert found("pavement_close_2").all()
    truth = np.asarray(Image.open(samples / "field_pairs/surface/road_lanes.png").convert("L")) > 127
    assert iou(found("road_lanes"), truth) > 0.9
