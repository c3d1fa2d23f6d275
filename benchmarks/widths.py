"""The first answer: its quality and time, and the cost of turning exemplars into clusters."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks.families import HELD_OUT
from benchmarks.harness import DATA, main, seconds, target
from explorer import ConvexClustering
from explorer.analysis.pipeline import analyse
from explorer.analysis.settings import Settings
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.problem import ConvexProblem
from explorer.data.read.files import read_pasted
from explorer.monitor import finish


def standardised(table):
    spreads = table.std(axis=0)
    return (table - table.mean(axis=0)) / np.where(spreads > 0, spreads, 1)


def blobs(rows, columns, count=15, deviation=0.03):
    rng = np.random.default_rng(0)
    labels = rng.integers(count, size=rows)
    centres = rng.uniform(size=(count, columns))
    return centres[labels] + rng.normal(0, deviation, (rows, columns)), labels


def public_set(name):
    if name in ("iris", "digits"):
        return {"iris": load_iris, "digits": load_digits}[name](return_X_y=True)
    if name == "blobs50":
        return blobs(2000, 50, 10, 0.15)
    if name == "penguins":
        frame = pd.read_csv(DATA / "real" / "penguins.csv").dropna(subset="body_mass_g")
        return frame.iloc[:, 2:6].to_numpy(), pd.factorize(frame["species"])[0]
    frame = pd.read_csv(DATA / "tables" / f"{name}.csv")
    return frame.iloc[:, :-1].to_numpy(float), frame["label"].to_numpy()


def public_sets():
    for name in pd.read_csv(DATA / "table-baselines.csv")["data"]:
        table, labels = public_set(name)
        yield name, standardised(table), labels


def silhouette_search(table, counts=range(2, 56)):
    """The peer, at its quickest: one start of k-means for each k."""
    distinct = len(np.unique(table, axis=0))
    fits = (KMeans(k, random_state=0).fit_predict(table) for k in counts if k < distinct)
    return max(fits, key=partial(silhouette_score, table))


def agreement(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def quality():
    scores = []
    for name, table, truth in public_sets():
        model = ConvexClustering().fit(table)
        scores.append(agreement(truth, model.labels_))
        print(f"      {name}: {model.n_clusters_} clusters, ARI {scores[-1]:.2f}", flush=True)
    target("mean ARI on the 24 sets", np.mean(scores), at_least=0.85)


def speed():
    ConvexClustering().fit(blobs(3000, 2)[0])
    ours = peer = 0.0
    for _, table, _ in public_sets():
        ours += seconds(partial(ConvexClustering().fit, table))
        peer += seconds(partial(silhouette_search, table))
    target(f"time over the silhouette search's {peer:.0f} s", ours / peer, at_most=0.25)


def held_out():
    """Generated families that had no part in tuning the rule."""
    means = []
    for number, (name, generate) in enumerate(HELD_OUT.items()):
        scores = []
        for seed in range(6):
            table, truth = generate(np.random.default_rng([number, seed]))
            table = standardised(table)
            found = ConvexClustering().fit_predict(table), silhouette_search(table)
            scores.append([agreement(truth, labels) for labels in found])
        means.append(np.mean(scores, axis=0))
        print(f"      {name}: ARI {means[-1][0]:.2f}, peer {means[-1][1]:.2f}", flush=True)
    ours, peer = np.mean(means, axis=0)
    target("mean ARI on held-out families, against the peer's", ours, at_least=peer)


def first_answers():
    """ARI through the whole pipeline with its defaults."""
    for folder, free, given in (("shapes", 0.86, 0.90), ("classes", 0.55, 0.58)):
        scores = []
        for path in sorted((DATA / folder).glob("*.csv*")):
            frame = pd.read_csv(path, dtype=str)
            truth = pd.factorize(frame["label"])[0]
            table = read_pasted(frame.to_csv(index=False))
            runs = (analyse(table, Settings.of(k=k)) for k in (None, int(truth.max()) + 1))
            scores.append([agreement(truth, run.row_labels) for run in runs])
        means = np.mean(scores, axis=0)
        target(f"{folder}: mean ARI with no k", means[0], at_least=free)
        target(f"{folder}: mean ARI with k", means[1], at_least=given)


def large():
    ConvexClustering().fit(blobs(30_000, 2)[0])
    for rows, columns, s in ((2000, 2, 0.035), (100_000, 10, 0.1), (1_000_000, 2, 0.035)):
        table, name = blobs(rows, columns)[0], f"{rows:,} x {columns}"
        clusterer = ConvexClusterer(table)
        step = finish(clusterer.problem.solve(s))
        clusterer.partition(step)
        fresh = [replace(step) for _ in range(3)]  # the tree of a step is kept
        quick = min(seconds(partial(clusterer.partition, each, quick=True)) for each in fresh)
        target(f"{name}: quick partition, ms", 1000 * quick, at_most=80 if rows > 1e5 else 25)
        choosing = seconds(lambda table=table: finish(ConvexClusterer(table).search.choose()))
        target(f"{name}: choosing s, seconds", choosing, at_most=1.5)
        solving = seconds(lambda table=table, s=s: finish(ConvexProblem(table).solve(s)))
        labelling = seconds(partial(ConvexClusterer(table).partition, step))
        target(f"{name}: partition over solve", labelling / solving, at_most=0.5)


if __name__ == "__main__":
    main(quality, first_answers, speed, held_out, large)
