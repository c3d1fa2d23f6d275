"""A k-d tree whose nodes are runs of rows, so that far pairs of rows can be skipped together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.simd import Pointer, at
from explorer.monitor import checkpoint
from explorer.parallel import parallel_map

NARROW = 3  # up to this many columns, a node is small in every direction


class Nodes(NamedTuple):
    """The part of a tree that compiled code walks. Node 0 is the root."""

    points: Floats  # in the tree's order
    boxes: Floats  # nodes × (low, high) × columns
    links: Ints  # nodes × (first child, next node outside this one); 0 for none


class TreeRows(NamedTuple):
    """Some of a tree's rows."""

    rows: Ints  # ascending
    spans: Ints  # nodes × (first, last): the slice of `rows` in each node


class KDTree:
    """Rows, reordered so that neighbours are adjacent. Nodes are cut across their longest side."""

    def __init__(self, points: Floats, leaf_rows: int) -> None:
        self.points, self.order = np.array(points, order="C"), np.arange(len(points))
        self.leaf_rows = leaf_rows
        spans, after, parents = np.array([[0, len(points)]]), np.array([0]), np.array([0])
        levels, total = [], 0
        while len(spans):
            checkpoint()
            boxes, middles = cut(self.points, self.order, spans, leaf_rows)
            inner = np.flatnonzero(middles < spans[:, 1])
            links = np.zeros((len(spans), 2), np.int64)
            links[inner, 0] = total + len(spans) + 2 * np.arange(len(inner))
            links[:, 1] = after
            levels.append((spans, boxes, links, parents))
            after, parents = np.repeat(after[inner], 2), np.repeat(total + inner, 2)
            after[::2] = links[inner, 0] + 1
            total += len(spans)
            spans = halves(spans[inner], middles[inner])
        spans, self.boxes, links, self.parents = map(np.concatenate, zip(*levels, strict=True))
        self._leaves = links[:, 0] == 0
        self.nodes = Nodes(self.points, self.boxes, links)
        self.everything = TreeRows(np.arange(len(points)), spans)
        self._leaf_spans = spans[self.nodes_of(self.everything, leaf_rows)]

    def subset(self, rows: Ints) -> TreeRows:
        return TreeRows(rows, rows.searchsorted(self.everything.spans))

    def largest(self, small: Bools) -> Ints:
        """The largest nodes that are `small` or leaves, in the order of their rows."""
        if small[0]:
            return np.zeros(1, np.int64)
        nodes = ((small | self._leaves) & ~small[self.parents]).nonzero()[0]
        nodes = nodes[self.everything.spans[nodes, 0].argsort(kind="stable")]
        spans = self.everything.spans[nodes]
        outermost = np.ones(len(nodes), bool)
        outermost[1:] = spans[1:, 0] >= np.maximum.accumulate(spans[:-1, 1])
        return nodes[outermost]

    def nodes_of(self, subset: TreeRows, size: int) -> Ints:
        """The largest nodes that hold at most `size` of a subset's rows, and at least one."""
        counts = sizes(subset.spans)
        nodes = self.largest(counts <= size)
        return nodes[counts[nodes] > 0]

    def groups(self, subset: TreeRows) -> Ints:
        """Cut a subset into runs of neighbours no longer than a leaf, as pairs (first, last)."""
        if subset is self.everything:
            return self._leaf_spans
        return subset.spans[self.nodes_of(subset, self.leaf_rows)]


def sizes(spans: Ints) -> Ints:
    return spans[:, 1] - spans[:, 0]


def halves(spans: Ints, middles: Ints) -> Ints:
    both = np.repeat(spans, 2, axis=0)
    both[::2, 1] = both[1::2, 0] = middles
    return both


def in_batches(
    work: Callable[[slice], object], nanoseconds: Floats, activity: str | None = None
) -> None:
    """Share out items with these estimated costs, in slices worth a thread's while."""
    ends = nanoseconds.cumsum()
    if not len(ends) or ends[-1] < 1e6:
        work(slice(None))
        return
    batch = min(max(ends[-1] / 7.9, 5e5), 1e7)
    edges = [0, *(np.diff(ends // batch).nonzero()[0] + 1).tolist(), len(ends)]
    parallel_map(work, map(slice, edges, edges[1:]), activity)


def cut(points: Floats, order: Ints, spans: Ints, leaf_rows: int) -> tuple[Floats, Ints]:
    """Each span's box, and where its second half starts once its rows are sorted into halves.

    A span of up to `leaf_rows` rows has an empty second half.
    """
    boxes, middles = np.empty((len(spans), 2, points.shape[1])), np.empty(len(spans), np.int64)
    in_batches(
        lambda part: _cut(points, order, spans[part], leaf_rows, boxes[part], middles[part]),
        sizes(spans) * (5.0 + points.shape[1]),
    )
    return boxes, middles


@fastmath_kernel
def _cut(
    points: Floats, order: Ints, spans: Ints, leaf_rows: int, boxes: Floats, middles: Ints
) -> None:
    """points: (rows, columns); order: (rows,); spans: (nodes, 2); boxes: (nodes, 2, columns)."""
    columns, numbers = points.shape[1], at(order, 0)
    for node in range(len(spans)):
        first, last = at(spans, node)[0], at(spans, node)[1]
        box = at(boxes, node)
        for i in range(first, last):
            enclose(box, at(points, i), columns, i == first)
        axis, low, high = 0, 0.0, 0.0
        for k in range(columns):
            if box[columns + k] - box[k] > high - low:
                axis, low, high = k, box[k], box[columns + k]
        # Identical rows are halved as they stand, so that no leaf is too long.
        left = (first + last) >> 1 if last - first > leaf_rows else last
        if last - first > leaf_rows and high > low:
            middle, left = 0.5 * (low + high), first
            middle = middle if middle < high else low
            for i in range(first, last):
                # Swapping every row is quicker than a branch that cannot be predicted.
                this, that = at(points, i), at(points, left)
                goes_left = this[axis] <= middle
                for k in range(columns):
                    this[k], that[k] = that[k], this[k]
                numbers[i], numbers[left] = numbers[left], numbers[i]
                left += goes_left
        at(middles, node)[0] = left


@fastmath_subroutine
def enclose(box: Pointer, point: Pointer, columns: int, afresh: bool) -> None:
    """Widen a box to hold a point."""
    for k in range(columns):
        value, low, high = point[k], box[k], box[columns + k]
        box[k] = value if afresh | (value < low) else low
        box[columns + k] = value if afresh | (value > high) else high


@fastmath_subroutine
def separation(corners: Pointer, high: int, box: Pointer, columns: int) -> float:
    """The squared distance between two boxes. The first has its upper corner at index `high`."""
    total = 0.0
    for k in range(columns):
        above, below = corners[k] - box[columns + k], box[k] - corners[high + k]
        apart = above if above > below else below
        total += apart * apart if apart > 0 else 0.0
    return total


@fastmath_kernel
def find_near(nodes: Nodes, subset: TreeRows, box: Floats, reach: float, found: Ints) -> int:
    """List, in order, a subset's members within a squared distance of a box. Gives their count.

    box: (2, columns); found: (members,).
    """
    columns, rows, target = nodes.points.shape[1], at(subset.rows, 0), at(box, 0)
    count = node = 0
    while True:
        span, links = at(subset.spans, node), at(nodes.links, node)
        low = at(nodes.boxes, node)
        if span[0] < span[1] and separation(low, columns, target, columns) <= reach:
            if links[0] and span[1] - span[0] > 8:
                node = links[0]
                continue
            for member in range(span[0], span[1]):
                point = at(nodes.points, rows[member])
                at(found, 0)[count] = member
                count += separation(point, np.int64(0), target, columns) <= reach
        node = links[1]
        if node == 0:
            return count
