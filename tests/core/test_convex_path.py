import numpy as np
import pytest

from explorer.core.convex.labels.partition import partition
from explorer.core.convex.problem import ConvexProblem
from explorer.core.convex.selection.width_search import WidthPath
from explorer.monitor import Cancelled, finish, watched


def ring_of_blobs(rows=400, count=5):
    angles = np.arange(rows) % count * 2 * np.pi / count
    noise = np.random.default_rng(0).normal(size=(rows, 2))
    return ConvexProblem(8 * np.c_[np.cos(angles), np.sin(angles)] + noise)


def count_at(problem, point, refine=True):
    step = finish(problem.solve(point.s, start=point.step))
    return len(partition(problem, step, refine=refine).centrals)


@pytest.mark.parametrize("refine", [True, False])
def test_the_path_spans_the_range_and_counts_what_the_user_would_see(refine):
    problem = ring_of_blobs(200)
    path = WidthPath(problem, refine=refine)
    list(path.explore())
    widths, (low, high) = [point.s for point in path.points], problem.width_range()
    assert widths == sorted(widths)
    assert low <= widths[0] < 1.5 * low
    assert widths[-1] == high
    assert [count_at(problem, p, refine) for p in path.points] == [p.clusters for p in path.points]
    counts = [point.clusters for point in path.best()]
    assert counts[0] == 5
    assert len(set(counts)) == 3
    assert path.nearest(widths[3] * 1.001).s == widths[3]


def test_the_choice_does_not_depend_on_what_came_before():
    fresh = finish(WidthPath(ring_of_blobs()).choose())
    path, calls = WidthPath(ring_of_blobs()), iter(range(10**6))

    def cancel_now_and_then(*_):
        if next(calls) % 150 == 149:
            raise Cancelled

    for _ in range(3):
        with pytest.raises(Cancelled), watched(cancel_now_and_then):
            list(path.explore())
    finish(path.for_count(12))
    chosen = finish(path.choose())
    assert (chosen.s, chosen.clusters) == (fresh.s, 5)
    assert path.best()[0] is chosen


@pytest.mark.parametrize(("rows", "k"), [(400, 1), (400, 3), (400, 5), (400, 9), (6000, 4)])
def test_a_width_is_found_for_a_count(rows, k):
    problem = ring_of_blobs(rows)
    point, note = finish(WidthPath(problem).for_count(k))
    assert (count_at(problem, point), note) == (k, "")


def test_a_count_that_no_width_gives_names_its_neighbours():
    square = ConvexProblem(np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 5, axis=0))
    point, note = finish(WidthPath(square).for_count(9))
    assert point.clusters == 4
    assert note.endswith("The nearest count is 4.")


def test_a_small_far_cluster_survives_sampling():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60_000, 2))
    points[:30_000, 0] += 8
    points[:20] += 25
    problem = ConvexProblem(points)
    path = WidthPath(problem)
    point = finish(path.choose())
    assert path.sampled
    assert point.clusters == count_at(problem, point) == 3
