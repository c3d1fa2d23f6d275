"""The convex solvers against plain EM, mixsqp and k-means.

Run `python -m benchmarks.convex [small] [mixsqp] [memory] [large] [wide] [previews] [slider]`.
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

S = 0.035
CHECKED_ROWS = 100_000


def blobs(rows, columns, spread=0.03, seed=1):
    rng = np.random.default_rng(seed)
    centres = rng.random((15, columns))
    return centres[rng.integers(15, size=rows)] + spread * rng.normal(size=(rows, columns))


def kernel(left, right, s):
    return np.exp(np.maximum(cdist(left, right, "sqeuclidean") / (-2 * s * s), -300))


def check_gap(name, points, model):
    """The gap by its definition. Above CHECKED_ROWS it takes hours, so only some rows are tried."""
    exemplars, s = points[model.exemplars_], model.s_
    parts = np.array_split(points, 1 + len(points) * len(exemplars) // 4_000_000)
    z = np.concatenate(
        [kernel(part, exemplars, s) @ model.weights_[model.exemplars_] for part in parts]
    )
    tried, note = points, ""
    if len(points) > CHECKED_ROWS:
        # The largest gradients lie beside the exemplars.
        beside = [cdist([exemplar], points)[0].argpartition(20)[:20] for exemplar in exemplars]
        tried = np.vstack((points[np.concatenate(beside)], points[:: len(points) // 1000]))
        note = f" at {len(tried):,} rows"
    parts = np.array_split(tried, 1 + len(tried) * len(points) // 4_000_000)
    gap = np.log(max((kernel(part, points, s) @ (1 / z)).max() for part in parts) / len(points))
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
    # Each row its own exemplar, about half of them, and a few in each blob.
    for columns, widths in (10, (0.02, S, 0.06)), (50, (S, 0.09, 0.12)):
        points = blobs(2000, columns)
        plain = seconds(lambda p=points, s=widths[-1]: plain_em(p, s))
        for s in widths:
            ours = fit_seconds(f"2,000 x {columns}, s = {s}", points, s, repeats=3)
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
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    target("speed over mixsqp", float(output.stdout) / ours, at_least=1000)


def memory():
    cases = (20_000, 2, S, 500), (20_000, 10, S, 500), (20_000, 10, 0.027, 500), (10**6, 2, S, 1500)
    for rows, columns, s, limit in cases:
        fit = f"ConvexClustering(s={s}).fit(blobs({rows}, {columns}))"
        code = f"from benchmarks.convex import ConvexClustering, blobs; {fit}"
        target(f"{rows:,} x {columns}, s = {s}, megabytes", peak_megabytes(code), at_most=limit)


def large():
    cases = [("100,000 x 2", blobs(100_000, 2), S, 15), ("1,000,000 x 2", blobs(10**6, 2), S, 15)]
    if (birch := DATA / "tables" / "sipu_birch1.csv").exists():
        cases.append(("birch1", np.loadtxt(birch, delimiter=",", skiprows=1)[:, :2], 25_000.0, 100))
    for name, points, s, clusters in cases:
        ratio = fit_seconds(name, points, s) / kmeans_seconds(points, clusters)
        target(f"{name}, time over k-means'", ratio, at_most=1)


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
    for rows, columns in (5000, 2), (100_000, 2), (10**6, 2), (5000, 10), (20_000, 10), (5000, 50):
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
    main(small, mixsqp, memory, large, wide, previews, slider)
