import numpy as np
import pytest

from thermalens.imaging.geometry import transform
from thermalens.imaging.mapping.adjustment import Tie, adjust

SQUARE = np.array([[-2.0, -2], [2, -2], [2, 2], [-2, 2]])


@pytest.fixture
def strip(rng):
    """Forty pictures in a row, each placed up to a metre off, and exact ties between neighbours."""
    true = np.column_stack([4.0 * np.arange(40), np.zeros(40)])
    off = rng.normal(0, 0.5, (40, 2))
    ties = [Tie(n, n + 1, true[n] + SQUARE + off[n], true[n] + SQUARE + off[n + 1]) for n in range(39)]
    return true, true + off, ties


def adjusted(centres, ties):
    moves = adjust(centres, np.ones(len(centres)), ties, 0.03)
    return np.vstack([transform(move, centre[None]) for move, centre in zip(moves, centres, strict=True)])


def test_ties_average_out_the_errors_of_position(strip):
    true, placed, ties = strip
    assert np.abs(np.diff(adjusted(placed, ties) - true, axis=0)).max() < 0.05
    assert np.abs(adjusted(placed, ties) - true).mean() < np.abs(placed - true).mean() / 3


def test_a_false_tie_is_outvoted(strip):
    _, placed, ties = strip
    false = Tie(10, 12, placed[11] + SQUARE, placed[11] + SQUARE + 3)
    assert adjusted(placed, [*ties, false]) == pytest.approx(adjusted(placed, ties), abs=0.1)


def test_a_picture_with_no_tie_stays_where_it_was(strip):
    _, placed, ties = strip
    assert adjusted(placed, ties[:-1])[-1] == pytest.approx(placed[-1])
    assert adjusted(placed, []) == pytest.approx(placed)
