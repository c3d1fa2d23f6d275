"""Each row's nearest neighbours, by a sweep along the first column."""

import numpy as np

from explorer.arrays import Floats, Ints, checked
from explorer.compiling import fastmath_kernel
from explorer.parallel import blocks, parallel_map


def nearest_neighbours(points: Floats, count: int) -> tuple[Ints, Floats]:
    """Rows × count indexes and distances, nearest first. The first column should be the widest."""
    count = min(count, len(points) - 1)
    order = points[:, 0].argsort(kind="stable")
    ordered = checked(points[order], float, (None, None))
    found, squares = np.zeros((len(points), count), np.int64), np.full((len(points), count), 1e300)
    if count:
        parts = blocks(len(points), 500)
        parallel_map(lambda part: _sweep(ordered, part.start, part.stop, found, squares), parts)
    places = order.argsort()
    return order[found[places]], np.sqrt(squares[places])


@fastmath_kernel
def _sweep(points: Floats, first: int, last: int, found: Ints, squares: Floats) -> None:
    """`points` is rows × columns, sorted by column 0; `found` and `squares` are rows × count."""
    rows, columns = points.shape
    worst = found.shape[1] - 1
    for row in range(first, last):
        for offset in range(1, rows):
            near = False
            for other in range(row - offset, row + offset + 1, 2 * offset):
                if other < 0 or other >= rows:
                    continue
                square = (points[row, 0] - points[other, 0]) ** 2
                if square >= squares[row, worst]:
                    continue
                near = True
                for column in range(1, columns):
                    square += (points[row, column] - points[other, column]) ** 2
                if square < squares[row, worst]:
                    place = worst
                    while place and squares[row, place - 1] > square:
                        squares[row, place] = squares[row, place - 1]
                        found[row, place] = found[row, place - 1]
                        place -= 1
                    squares[row, place], found[row, place] = square, other
            if not near:
                break
