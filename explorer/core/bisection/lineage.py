"""The split tree of the final clusters."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints


class Birth(NamedTuple):
    """A cut, in which `parent` keeps its name and `child` is new. The first cluster is 0."""

    parent: Hashable
    child: Hashable
    gain: float


def split_tree(births: Sequence[Birth], names: Sequence[Hashable]) -> tuple[Ints, Floats, Ints]:
    """The node and gain of each cut that parts the clusters `names`, and each cluster's leaf.

    Node 0 is the root, and cut i makes the nodes 2i + 1 and 2i + 2. A cut drops out if one of its
    sides was merged away.
    """
    alive, parting = set(names), set()
    for birth in reversed(births):
        if birth.child in alive:
            if birth.parent in alive:
                parting.add(birth.child)
            alive.add(birth.parent)
    node_of: dict[Hashable, int] = {0: 0}
    nodes, gains = [], []
    for parent, child, gain in births:
        node_of[child] = node_of[parent]
        if child in parting:
            nodes.append(node_of[parent])
            gains.append(gain)
            node_of[parent], node_of[child] = 2 * len(nodes) - 1, 2 * len(nodes)
    return np.array(nodes, int), np.array(gains), np.array([node_of[name] for name in names])


def leaf_order(births: Sequence[Birth]) -> list[Hashable]:
    """The clusters from left to right in the tree, so that relatives stand together."""
    children: dict[Hashable, list[Hashable]] = {}
    for birth in births:
        children.setdefault(birth.parent, []).append(birth.child)
    order: list[Hashable] = []
    waiting: list[Hashable] = [0]
    while waiting:
        order.append(name := waiting.pop())
        waiting += children.get(name, [])
    return order
