"""The convex solvers against plain EM, mixsqp and k-means.

Run `python -m benchmarks.convex [PART ...]`; the parts are listed at the end of this file.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from benchmarks.harness import DATA, main, peak_megabytes, seconds, target
from explorer import ConvexClustering
from explorer.core.convex.problem import ConvexProblem
from explorer.monitor import finish
from explorer.parallel import blocks, parallel_map

S = 0.035
CHECKED_PAIRS = 500_000_000
MIXSQP_SECONDS = 45


def blobs(rows, columns, spread=0.03, seed=1, count=15):
    rng = np.random.default_rng(seed)
    centres = rng.random((count, columns))
    return centres[rng.integers(count, size=rows)] + spread * rng.normal(size=(rows, columns))


def kernel(left, right, s):
    return np.exp(np.maximum(cdist(left, right, "sqeuclidean") / (-2 * s * s), -300))


def naive_sums(targets, sources, weights, s):
    parts = blocks(len(targets), 1 + 200_000 // len(sources))
    return np.concatenate(
        parallel_map(lambda p: np.einsum("ij,j", kernel(targets[p], sources, s), weights), parts)
    )


def check_gap(name, points, model, pairs=CHECKED_PAIRS):
    """The gap by its definition, at as many rows as `pairs` allows."""
    exemplars, s = points[model.exemplars_], model.s_
    z = naive_sums(points, exemplars, model.weights_[model.exemplars_], s)
    tried, note, count = points, "", pairs // len(points)
    if len(points) > count:
        # The largest gradients lie beside the exemplars.
        some = exemplars[:: 1 + 5 * len(exemplars) // count]
        beside = [cdist([exemplar], points)[0].argpartition(4)[:4] for exemplar in some]
        tried = np.vstack((points[np.concatenate(beside)], points[:: 5 * len(points) // count]))
        note = f" at {len(tried):,} rows"
    gap = np.log(naive_sums(tried, points, 1 / z, s).max() / len(points))
    target(f"{name}, gap computed naively{note}", gap, at_most=min(model.gap_, 1e-6))


def fit_seconds(name, points, s, repeats=1):
    ConvexClustering(s=s).fit(points[:3000])  # loads the compiled kernels
    model = ConvexClustering(s=s)
    taken = seconds(lambda: model.fit(points), repeats)
    print(f"      {name}: {taken:.4f} s, {len(model.exemplars_)} exemplars, {model.n_iter_} steps")
    check_gap(name, points, model)
    return taken


def kmeans_seconds(points, clusters):
    return seconds(lambda: KMeans(clusters, n_init=10, random_state=0).fit(points))


def plain_em(points, s):
    table, weights = kernel(points, points, s), np.full(len(points), 1 / len(points))
    for _ in range(1000):
        responsibilities = table * weights
        responsibilities /= responsibilities.sum(axis=1, keepdims=True)
        weights = responsibilities.mean(axis=0)


def two_product_em(points, s):
    table, weights = kernel(points, points, s), np.full(len(points), 1 / len(points))
    for _ in range(1000):
        weights = np.maximum(weights * (table @ (1 / (table @ weights))) / len(points), 1e-150)


def small():
    points = blobs(2000, 2)
    ours = fit_seconds("2,000 x 2", points, S, repeats=7)
    target("speed over plain EM", seconds(lambda: plain_em(points, S)) / ours, at_least=500)
    target(
        "speed over two-product EM", seconds(lambda: two_product_em(points, S)) / ours, at_least=30
    )


def many_columns():
    """From each row its own exemplar to a few in each blob, in tight blobs and in loose ones."""
    cases = (
        ("10, tight", blobs(2000, 10), (0.02, S, 0.06)),
        ("10, loose", blobs(2000, 10, 0.15, count=10), (0.15, 0.2, 0.3, 0.6)),
        ("50, tight", blobs(2000, 50), (S, 0.075, 0.09, 0.12)),
        ("50, loose", blobs(2000, 50, 0.15, count=10), (0.15, 0.3, 0.4, 0.45, 0.6)),
        ("50, overlapping", blobs(2000, 50, 0.3), (0.75,)),
    )
    # Its time goes on the n x n table, whatever the columns; a wide kernel is its best case.
    plain = seconds(lambda: plain_em(cases[3][1], 0.6))
    print(f"      plain EM: {plain:.1f} s")
    for name, points, widths in cases:
        for s in widths:
            ours = fit_seconds(f"2,000 x {name}, s = {s}", points, s, repeats=3)
            target("speed over plain EM", plain / ours, at_least=100)


def mixsqp():
    if not shutil.which("Rscript"):
        print("      mixsqp: skipped, since Rscript is not installed")
        return
    points = blobs(1000, 2)
    ours = fit_seconds("1,000 x 2", points, S, repeats=7)
    script = f"""
        x <- as.matrix(read.table("points.txt"))
        table <- exp(-as.matrix(dist(x))^2 / (2 * {S}^2))
        cat(system.time(mixsqp::mixsqp(table, control = list(verbose = FALSE)))[["elapsed"]])
    """
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "points.txt"), points)
        command = ["Rscript", "-e", script]
        try:
            taken = float(subprocess.check_output(command, cwd=folder, timeout=MIXSQP_SECONDS))
        except subprocess.TimeoutExpired:
            taken = MIXSQP_SECONDS - 5  # less than it ran: R starts and reads in under a second
            print(f"      mixsqp was stopped after {MIXSQP_SECONDS} s, so this is a lower bound")
    target("speed over mixsqp", taken / ours, at_least=1000)


def memory():
    cases = (20_000, 2, S, 500), (20_000, 10, S, 500), (20_000, 10, 0.027, 500), (10**6, 2, S, 1500)
    for rows, columns, s, limit in cases:
        fit = f"ConvexClustering(s={s}).fit(blobs({rows}, {columns}))"
        code = f"from benchmarks.convex import ConvexClustering, blobs; {fit}"
        target(f"{rows:,} x {columns}, s = {s}, megabytes", peak_megabytes(code), at_most=limit)
        if rows**2 <= CHECKED_PAIRS:
            points = blobs(rows, columns)
            check_gap(f"{rows:,} x {columns}, s = {s}", points, ConvexClustering(s=s).fit(points))


def large():
    cases = [("100,000 x 2", blobs(100_000, 2), S, 15), ("1,000,000 x 2", blobs(10**6, 2), S, 15)]
    if (birch := DATA / "tables" / "sipu_birch1.csv").exists():
        cases.append(("birch1", np.loadtxt(birch, delimiter=",", skiprows=1)[:, :2], 25_000.0, 100))
    for name, points, s, clusters in cases:
        ratio = fit_seconds(name, points, s) / kmeans_seconds(points, clusters)
        target(f"{name}, time over k-means'", ratio, at_most=1)


def certificate():
    points = blobs(100_000, 2)
    check_gap("100,000 x 2", points, ConvexClustering(s=S).fit(points), len(points) ** 2)


def wide():
    points = blobs(100_000, 10)
    ratio = fit_seconds("100,000 x 10", points, S) / kmeans_seconds(points, 15)
    target("100,000 x 10, time over k-means'", ratio, at_most=10)


def previews():
    for rows, columns, s in (100_000, 50, 0.09), (10**6, 10, S):
        points = blobs(rows, columns)
        finish(ConvexProblem(points[:3000]).solve(s))
        ours = seconds(lambda p=points, s=s: next(ConvexProblem(p).solve(s)))
        name = f"{rows:,} x {columns}, first answer's time over k-means'"
        target(name, ours / kmeans_seconds(points, 15), at_most=1)


def slider():
    """Each solve starts afresh, but for the sorted rows that a problem keeps."""
    narrow = (5000, 2), (100_000, 2), (10**6, 2)
    for rows, columns in *narrow, (5000, 10), (20_000, 10), (100_000, 10), (5000, 50):
        problem, slowest_preview = ConvexProblem(blobs(rows, columns)), 0.0
        low, high = problem.width_range()
        problem.preview(low), finish(problem.solve(high))
        print(f"      {rows:,} x {columns}, seconds (exemplars):", end="")
        for s in np.geomspace(low, high, 9):
            slowest_preview = max(slowest_preview, seconds(lambda p=problem, s=s: p.preview(s), 2))
            start = time.perf_counter()
            step = finish(problem.solve(s))
            print(f" {time.perf_counter() - start:.2f} ({len(step.exemplars)})", end="", flush=True)
            assert step.gap < 1e-6
        print()
        target("slowest preview, milliseconds", 1000 * slowest_preview, at_most=50)


if __name__ == "__main__":
    main(small, many_columns, memory, large, wide, previews, slider, mixsqp, certificate)
