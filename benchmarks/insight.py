"""Views, scores, exports and projects: speed against peers, and how soon each can be cancelled."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import main, seconds, target
from explorer.analysis.explain.compare import compare, inherit_identities
from explorer.analysis.explain.detail import Details
from explorer.analysis.explain.profiles import profiles
from explorer.analysis.explain.trust import class_agreement, silhouettes
from explorer.analysis.explain.views import project
from explorer.analysis.result import Fit, Result
from explorer.analysis.settings import Settings
from explorer.analysis.space import build_space
from explorer.core.embedding import embed
from explorer.core.rivals import RIVALS, fit_rival
from explorer.data.features.build import build_features
from explorer.data.read.files import read_table
from explorer.monitor import Cancelled, watched
from explorer.outputs.exports import EXPORTS
from explorer.outputs.project import Project, load_project, save_project
from explorer.outputs.report import write_report

_scratch = TemporaryDirectory()
FOLDER = Path(_scratch.name)


@cache
def blobs(rows: int = 1_000_000, columns: int = 10, clusters: int = 15) -> Result:
    """Generated blobs, read from a file, with their true labels as the result."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(rows, dtype=np.int32) % clusters)
    values = 4 * rng.normal(size=(clusters, columns))[labels] + rng.normal(size=(rows, columns))
    frame = pl.DataFrame(values.round(4)).with_columns(label=pl.Series(labels % 7))
    frame.write_csv(FOLDER / "blobs.csv")
    table, settings = read_table(FOLDER / "blobs.csv"), Settings(method="kmeans")
    features = build_features(table, settings.features)
    fit = Fit(labels, rng.random(rows), np.unique(labels, return_index=True)[1], 0.0, "Error")
    return Result(table, settings, features, build_space(features, "euclidean", 0), fit)


def measure(
    name: str, work: Callable[[], object], peer: Callable[[], object] | None = None
) -> None:
    """Time `work`, its longest wait between checkpoints, and a peer if it has one."""
    times = [time.perf_counter()]
    with watched(lambda *_: times.append(time.perf_counter())):
        work()
    times.append(time.perf_counter())
    taken = times[-1] - times[0]
    target(f"{name}, in {taken:.3f} s: longest wait, ms", 1e3 * np.diff(times).max(), at_most=200)
    if peer:
        target(f"{name}: speed against its peer", seconds(peer) / taken, at_least=2)


def _views(result: Result, peers: dict[str, Callable[[], object]]) -> None:
    draw = partial(project, result.features, result.space, table=result.table)
    other = replace(result, fit=replace(result.fit, labels=np.roll(result.fit.labels, 1)))
    described = profiles(result).clusters[0]
    works = {
        "PCA": lambda: draw("pca"),
        "two columns": lambda: draw("columns", columns=(0, 1)),
        "separation": lambda: draw("separation", labels=result.fit.labels),
        "profiles": lambda: profiles(result),
        "detail": lambda: Details(result).of(0, described),
        "silhouettes": lambda: silhouettes(result),
        "class agreement": lambda: class_agreement(result),
        "comparison": lambda: compare(result, other),
    }
    shape = "{:,} x {:,}".format(*result.space.points.shape) + f", k = {result.cluster_count:,}"
    for name, work in works.items():
        measure(f"{name}, {shape}", work, peers.get(name))
    taken = seconds(lambda: inherit_identities(other, result), repeats=5)
    target(f"identities, {shape}: ms", 1e3 * taken, at_most=5)


def views() -> None:
    import pandas as pd
    from sklearn import metrics
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    _views(blobs(100_000), {})
    points, labels = blobs().space.points, blobs().fit.labels
    peers = {
        "separation": lambda: LinearDiscriminantAnalysis(n_components=2).fit_transform(
            points, labels
        ),
        "profiles": lambda: pd.DataFrame(points).groupby(labels).agg(["mean", "median", "std"]),
        "silhouettes": lambda: metrics.silhouette_score(points, labels, sample_size=5_000),
        "comparison": lambda: (
            metrics.adjusted_rand_score(labels, labels[::-1]),
            metrics.normalized_mutual_info_score(labels, labels[::-1]),
        ),
    }
    _views(blobs(), peers)


def odd_shapes() -> None:
    _views(blobs(1_000_000, 2, 5_000), {})
    _views(blobs(5_000, 1_000), {})


def outputs() -> None:
    result = blobs()
    import pandas as pd

    frame = pd.DataFrame(result.space.points.round(4)).assign(
        cluster=result.fit.labels, membership=result.fit.membership.round(6)
    )
    for key in ("rows", "summary", "per-cluster"):
        peer = partial(frame.to_csv, FOLDER / "peer.csv", index=False) if key == "rows" else None
        measure(f"export {key}", partial(EXPORTS[key].write, result, FOLDER / key), peer)
    measure("report", lambda: write_report(result, FOLDER / "report.html", {}, None))
    saved = FOLDER / "saved.clusters"
    measure("save", lambda: save_project(Project(result.table, result.settings, result), saved))
    measure("open", lambda: load_project(saved))
    print(f"      the project takes {saved.stat().st_size / 1e6:.0f} MB")


def _cancel_delay(work: Callable[[], object], after: float = 0.4) -> float:
    due = time.perf_counter() + after

    def watcher(*_: object) -> None:
        if time.perf_counter() > due:
            raise Cancelled

    with suppress(Cancelled), watched(watcher):
        work()
    return time.perf_counter() - due


def second_opinions() -> None:
    points = blobs().space.points
    works = {
        rival.title: partial(fit_rival, key, points[: rival.row_limit], 100)
        for key, rival in RIVALS.items()
    }
    small = partial(fit_rival, "kmeans", points[:500], 3)
    for name, work in (works | {"t-SNE": partial(embed, points)}).items():
        small()  # so that the cancel meets the work, not the loading
        target(f"{name}: cancel, ms", 1e3 * _cancel_delay(work), at_most=200)
    small()
    target("a repeat call on 500 rows, ms", 1e3 * seconds(small, repeats=3), at_most=100)


def embedding() -> None:
    for result in blobs(100_000), blobs():
        measure(f"t-SNE, {result.table.row_count:,} rows", partial(embed, result.space.points))


if __name__ == "__main__":
    main(views, odd_shapes, outputs, second_opinions, embedding)
