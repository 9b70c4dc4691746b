"""Sharing the bytes of a mailable report among its cards."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from thermalens.report.views import Quality

Card = TypeVar("Card")

LARGE, MEDIUM, SMALL = Quality(480, 76, 280), Quality(300, 68, 200), Quality(168, 54, None)
_MOST_BYTES = 200_000  # Of a large card of a very busy scene.
_MARKUP_BYTES = 2_400
_ALWAYS_LARGE = 5
_SAMPLES = 8
_SAFETY = 1.08  # On the sample's weight, before pictures are made better.
_SURPLUS = 1.17  # On the number of cards: one too many is only left out again.


def qualities(
    cards: Sequence[Card], weigh: Callable[[Card, Quality], int], room_bytes: float
) -> list[Quality]:
    """The quality for each of the first cards. After the first few, more cards go before better ones.

    Scenes differ threefold in the bytes that their pictures take, so `weigh` is asked about a sample.
    """
    if len(cards) * _MOST_BYTES <= room_bytes:
        return [LARGE] * len(cards)
    sample = cards[:: len(cards) // _SAMPLES + 1]
    if not sample or room_bytes <= 0:
        return []
    cost = {
        quality: _MARKUP_BYTES + _SAFETY * sum(weigh(card, quality) for card in sample) / len(sample)
        for quality in (LARGE, MEDIUM, SMALL)
    }
    chosen = [LARGE] * min(_ALWAYS_LARGE, len(cards))
    room_bytes -= len(chosen) * cost[LARGE]
    later = min(len(cards) - len(chosen), max(int(_SURPLUS * room_bytes / cost[SMALL]), 0))
    for better, worse in [(LARGE, MEDIUM), (MEDIUM, SMALL)]:
        if (spare_bytes := room_bytes - later * cost[worse]) > 0:
            raised = min(int(spare_bytes / max(cost[better] - cost[worse], 1)), later)
            return chosen + [better] * raised + [worse] * (later - raised)
    return chosen + [SMALL] * later
