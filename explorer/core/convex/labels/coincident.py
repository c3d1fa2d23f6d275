"""Joining places that almost coincide, by a scan along one column."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.monitor import checkpoint
from explorer.parallel import blocks

BLOCK_PAIRS = 2_500_000


def join(places: Floats, radius: float) -> tuple[Ints, Ints]:
    """Let each place in turn lead the free ones within `radius`. Gives leaders, and each one's."""
    axis = _widest(places)
    order = np.argsort(places[:, axis], kind="stable")
    ordered, ranks = places[order], np.argsort(order)
    leader = np.full(len(places), -1)
    for part in blocks(len(places), max(1, BLOCK_PAIRS // len(places))):
        checkpoint()
        _join(ordered, ranks[part], axis, float(radius), leader)
    led_by = order[leader[ranks]]
    leads = led_by == np.arange(len(places))
    return np.flatnonzero(leads), (np.cumsum(leads) - 1)[led_by]


def _widest(places: Floats) -> int:
    few = np.sort(places[:: 1 + len(places) // 64], axis=0)
    return int(np.argmax(few[-1 - len(few) // 4] - few[len(few) // 4]))


@fastmath_kernel
def _join(places: Floats, turns: Ints, axis: int, radius: float, leader: Ints) -> None:
    """places: (rows, columns), sorted along `axis`; leader: (rows,), -1 while free."""
    for turn in range(len(turns)):
        own = other = turns[turn]
        if leader[own] >= 0:
            continue
        while other > 0 and places[own, axis] - places[other - 1, axis] <= radius:
            other -= 1
        while other < len(places) and places[other, axis] - places[own, axis] <= radius:
            if leader[other] < 0:
                room = radius * radius
                for column in range(places.shape[1]):
                    gap = places[own, column] - places[other, column]
                    room -= gap * gap
                    if column & 3 == 3 and room < 0:
                        break
                if room >= 0:
                    leader[other] = own
            other += 1
