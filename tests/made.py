"""Small tables and results with known answers, for the tests of analysis and outputs."""

import csv
from dataclasses import replace

import numpy as np

from explorer.analysis.pipeline import analyse
from explorer.analysis.result import Fit, Result
from explorer.analysis.settings import Settings
from explorer.analysis.space import build_space
from explorer.data.features.build import build_features
from explorer.data.options import FeatureSettings
from explorer.data.read.files import read_table

TOPICS = {
    "sport": ["goal", "match", "team", "coach", "league"],
    "food": ["rice", "soup", "味噌", "bread", "salt"],
}


def table_of(path, columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return read_table(path)


def table_from(folder, values):
    return table_of(folder / "t.csv", {f"v{j}": each for j, each in enumerate(values.round(5).T)})


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def shoppers(folder):
    """Three groups of 30, 20 and 10 rows. Row 5 has no age."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [30, 20, 10])
    ages = (np.array([25, 60, 40])[group] + rng.normal(size=60)).round(1).tolist()
    ages[4] = ""
    columns = {
        "name": [f"客{row}" for row in range(60)],
        "年齢": ages,
        "spend": (np.array([1000, 1000, 9000])[group] + 200 * rng.normal(size=60)).round(2),
        "region": np.array(["north", "south", "south"])[group],
        "label": np.array(["a", "b", "c"])[group],
    }
    return table_of(folder / "shoppers.csv", columns)


def segmented(folder):
    return analyse(shoppers(folder), Settings.of(s=0.4, missing="skip"))


def documents(folder, **settings):
    """A bayon file of 12 and 8 documents on two topics, clustered."""
    rng, lines = np.random.default_rng(0), []
    for topic, count in zip(TOPICS, (12, 8), strict=True):
        for number in range(count):
            words = ["the", *rng.permutation(TOPICS[topic])[: 3 + number % 3]]
            pairs = (f"{word}\t{1 if word == 'the' else rng.integers(2, 6)}" for word in words)
            lines.append("\t".join([f"{topic}{number}", *pairs]))
    (folder / "documents.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return analyse(read_table(folder / "documents.tsv"), Settings.of(k=2, **settings))


def labelled(table, labels, **settings):
    """A result with these labels for its points, so that a test depends on no method."""
    settings.setdefault("features", FeatureSettings(missing="skip"))
    settings = Settings.of(method="kmeans", **settings)
    features = build_features(table, settings.features, settings.within and settings.within.rows)
    labels = np.asarray(labels, np.int32)
    found, centrals = np.unique(labels, return_index=True)
    fit = Fit(labels, np.ones(len(labels)), centrals[found >= 0], 0.0, "Error")
    return Result(table, settings, features, build_space(features, "euclidean", 0), fit)


def with_fit(result, **changes):
    """The result with other figures of its convex solution."""
    return replace(result, fit=replace(result.fit, convex=replace(result.fit.convex, **changes)))
