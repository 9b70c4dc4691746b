import cv2
import numpy as np
import pytest

from thermalens.simulation.honeycomb.heat import LOSS_W_M2_K, WATER_J_M2_K_PER_MM, Skin, blur, evolve

SKIN = Skin(capacity_j_m2_k=1400, diffusivity_mm2_s=2)


@pytest.mark.parametrize("water_mm", [0, 2])
def test_a_wide_area_under_a_lamp_warms_as_one_lump(water_mm):
    mass = np.full((8, 8), water_mm * WATER_J_M2_K_PER_MM, np.float32)
    rise_k = evolve(np.zeros_like(mass), mass, SKIN, seconds=10, mm_per_px=2, flux_w_m2=2000)
    assert rise_k == pytest.approx(2000 / LOSS_W_M2_K * (1 - np.exp(-LOSS_W_M2_K * 10 / (1400 + mass))), 1e-3)


@pytest.mark.parametrize("seconds", [4, 40])
def test_a_warm_spot_spreads_and_fades_as_the_heat_kernel_says(seconds):
    y, x = np.mgrid[-80:80, -80:80].astype(np.float32)

    def spot(variance_mm2):
        return np.exp(-(x**2 + y**2) / (2 * variance_mm2)) / variance_mm2

    expected = spot(25 + 2 * 2 * seconds) * np.exp(-LOSS_W_M2_K * seconds / 1400)
    rise_k = evolve(spot(25), np.zeros_like(x), SKIN, seconds=seconds, mm_per_px=1)
    assert np.abs(rise_k - expected).max() < 0.02 * expected.max()


def test_the_halo_beside_a_cold_mass_settles_at_the_fin_length():
    mass = np.zeros((1, 200), np.float32)
    mass[:, :50] = 1e9
    rise_k = -(mass > 0).astype(np.float32)
    for _ in range(1500):
        rise_k = evolve(rise_k, mass, SKIN, seconds=1, mm_per_px=1, steps=1)
    fin_mm = np.sqrt(2 * 1400 / LOSS_W_M2_K)
    assert 20 / np.log(rise_k[0, 60] / rise_k[0, 80]) == pytest.approx(fin_mm, rel=0.02)


@pytest.mark.parametrize("sigma_px", [1, 3, 9, 25])
def test_the_quick_blur_matches_the_exact_one(sigma_px):
    step = np.zeros((240, 320), np.float32)
    step[100:140, 130:200] = 1
    assert np.abs(blur(step, sigma_px) - cv2.GaussianBlur(step, (0, 0), sigma_px)).max() < 0.03
