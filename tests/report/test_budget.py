from hypothesis import given
from hypothesis import strategies as st

from thermalens.report.budget import LARGE, MEDIUM, SMALL, qualities

BYTES = {LARGE: 70_000, MEDIUM: 30_000, SMALL: 11_000}
ROOM_BYTES = 9_000_000


@given(st.integers(0, 600))
def test_every_card_gets_in_before_any_is_better_than_it_need_be(count):
    chosen = [BYTES[q] for q in qualities(range(count), lambda _, quality: BYTES[quality], ROOM_BYTES)]
    assert len(chosen) == count
    assert chosen == sorted(chosen, reverse=True)
    assert min(0.7 * ROOM_BYTES, count * BYTES[LARGE]) <= sum(chosen) <= ROOM_BYTES


def test_no_more_cards_are_drawn_than_could_fit():
    chosen = qualities(range(50_000), lambda _, quality: BYTES[quality], ROOM_BYTES)
    assert 600 < len(chosen) < ROOM_BYTES / BYTES[SMALL]
