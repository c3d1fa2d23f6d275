"""Repeated bisection against CLUTO's quality and BisectingKMeans' time.

python -m benchmarks.bisection [documents] [news] [scale] [numbers] [texts]
"""

import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack
from sklearn.cluster import BisectingKMeans
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.harness import DATA, main, peak_megabytes, seconds, target
from explorer import RepeatedBisection
from explorer.analysis.pipeline import analyse
from explorer.analysis.settings import Settings
from explorer.core.bisection.describe import describe
from explorer.core.composites import composite_criterion
from explorer.core.matrices import unit_rows
from explorer.data.features.terms import fit_terms
from explorer.data.read.files import read_table

SEEDS = range(3)
nmi = partial(normalized_mutual_info_score, average_method="geometric")


def documents() -> None:
    """The twelve public sets, with k the number of classes."""
    with (DATA / "document-baselines.csv").open(encoding="utf-8") as file:
        baselines = [row for row in csv.DictReader(file) if row["tool"] == "cluto_rbr"]
    paths = [DATA / "documents" / f"{row['data']}.mat" for row in baselines]
    tables = [read_table(path) for path in paths]
    matrices = [unit_rows(fit_terms(t.terms, idf=True, max_terms=None)[1]) for t in tables]

    def measure(name, estimator) -> tuple[np.ndarray, float, float]:
        """I2 per set as a share of CLUTO's, the mean lead in NMI, and the total time."""
        estimator(3).fit(matrices[0])
        figures = np.empty((len(tables), len(SEEDS), 3))
        for number, (row, table, matrix) in enumerate(
            zip(baselines, tables, matrices, strict=True)
        ):
            for seed in SEEDS:
                model = estimator(int(row["k"]), random_state=seed)
                time = seconds(partial(model.fit, matrix), 2)
                i2 = composite_criterion(matrix, model.labels_) / float(row["i2"])
                lead = nmi(table.cells["class"].to_numpy(), model.labels_) - float(row["nmi"])
                figures[number, seed] = i2, lead, time
        i2, lead, time = figures.mean(axis=1).T
        print(f"      {name}: I2 {i2.mean():.5f}, NMI {lead.mean():+.3f}, {time.sum():.3f} s")
        return i2, lead.mean(), time.sum()

    i2, lead, time = measure("default", RepeatedBisection)
    harder_i2, _, harder_time = measure("effort 2", partial(RepeatedBisection, effort=2))
    *_, peer_time = measure("BisectingKMeans", BisectingKMeans)
    target("mean I2 / CLUTO rbr", i2.mean(), at_least=1)
    target("lowest I2 / CLUTO rbr", i2.min(), at_least=0.997)
    target("mean NMI - CLUTO rbr", lead, at_least=-0.01)
    target("time / BisectingKMeans", time / peer_time, at_most=1)
    target("effort 2: mean I2 above CLUTO rbr, in %", 100 * (harder_i2.mean() - 1), at_least=0.3)
    target("effort 2: time / BisectingKMeans", harder_time / peer_time, at_most=3)
    reading = sum(seconds(partial(read_table, path), 2) for path in paths)
    target("reading / clustering, CLUTO files", reading / time, at_most=1)


def news() -> None:
    """bbc.csv with no settings but k."""
    table = read_table(DATA / "real" / "bbc.csv")
    result = analyse(table, Settings.of(k=5))
    for cluster in describe(result.space.points, result.fit.labels, 6):
        print("     ", *(result.features.names[column] for column, _ in cluster.descriptive))
    target("bbc.csv NMI", nmi(table.cells["label"].to_numpy(), result.row_labels), at_least=0.85)


def generated(count: int, topics: int = 1000, vocabulary: int = 100_000) -> csr_array:
    """Counts of about 100 terms a document: Zipf's law, with a third drawn from its topic."""
    rng = np.random.default_rng(0)
    topic_terms = rng.integers(200, vocabulary, (topics, 300))
    parts = []
    for _ in range(count // 10_000):
        common = (vocabulary ** rng.random((10_000, 90))).astype(int) - 1
        ranks = (300 ** rng.random((10_000, 45))).astype(int) - 1
        own = topic_terms[rng.integers(topics, size=(10_000, 1)), ranks]
        terms = np.hstack([common, own]).astype(np.int32)
        bounds = np.arange(0, terms.size + 1, terms.shape[1], dtype=np.int32)
        part = csr_array((np.ones(terms.size), terms.ravel(), bounds), shape=(10_000, vocabulary))
        part.sum_duplicates()
        parts.append(part)
    return vstack(parts, "csr")


def write_documents(path: Path, counts: csr_array) -> None:
    """Save as CLUTO's matrix, or for any other suffix as bayon's input."""
    cluto = path.suffix == ".mat"
    gap, prefix = (" ", "") if cluto else ("\t", "term")
    pair = pl.format(f"{prefix}{{}}{gap}{{}}", pl.col("term") + 1, pl.col("count").cast(int))
    line = pl.col("pair") if cluto else pl.format("doc{}\t{}", "row", "pair")
    with path.open("wb") as file:
        if cluto:
            file.write(f"{counts.shape[0]} {counts.shape[1]} {counts.nnz}\n".encode())
        for start in range(0, counts.shape[0], 10_000):
            part = counts[start : start + 10_000].tocoo()
            cells = pl.DataFrame({"row": part.row + start, "term": part.col, "count": part.data})
            rows = cells.group_by("row", maintain_order=True).agg(pair=pair.str.join(gap))
            rows.select(line).write_csv(file, include_header=False, quote_style="never")


def scale() -> None:
    """Generated documents into 1,000 clusters, against the time to read their files."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (50_000, 500_000):
            counts = generated(count)
            paths = [Path(folder, "documents.mat"), Path(folder, "documents.tsv")]
            for path in paths:
                write_documents(path, counts)
            del counts
            matrix = fit_terms(read_table(paths[1]).terms, idf=True, max_terms=None)[1]
            RepeatedBisection(100).fit(matrix[:1000])
            times[count] = seconds(partial(RepeatedBisection(1000).fit, matrix))
            print(
                f"      {count:,} documents of {matrix.nnz / count:.0f} terms: {times[count]:.1f} s"
            )
            del matrix
            for path in paths:
                reading = seconds(partial(read_table, path), 2)  # the first may compile
                name = f"{count:,} documents: reading {path.suffix} ({reading:.1f} s) / clustering"
                target(name, reading / times[count], at_most=1)
        target(
            "time per document, 500,000 / 50,000", times[500_000] / times[50_000] / 10, at_most=1.3
        )
        memory = peak_megabytes(
            "from pathlib import Path\n"
            "from explorer.analysis.pipeline import analyse\n"
            "from explorer.analysis.settings import Settings\n"
            "from explorer.data.read.files import read_table\n"
            f"analyse(read_table(Path({str(paths[0])!r})), Settings.of(k=1000))"
        )
    target("500,000 documents, file to result, MB", memory, at_most=3000)


def numbers() -> None:
    """A million numeric rows near 1e9, under Euclidean distance."""
    for columns, count in ((2, 15), (10, 8), (10, 100)):
        points = make_blobs(1_000_000, columns, centers=count, random_state=0)[0] + 1e9
        ours = RepeatedBisection(count, metric="euclidean").fit(points[:20_000])
        peer = BisectingKMeans(count, random_state=0)
        time, peer_time = seconds(partial(ours.fit, points)), seconds(partial(peer.fit, points))
        error = np.square(points - ours.cluster_centers_[ours.labels_]).sum()
        name = f"{columns} columns, k = {count}"
        target(f"{name}: time / BisectingKMeans ({time:.2f} s)", time / peer_time, at_most=1)
        target(f"{name}: squared error / BisectingKMeans", error / peer.inertia_, at_most=1)


def texts() -> None:
    """100,000 short texts into term weights."""
    words = " ".join(pl.read_csv(DATA / "real" / "bbc.csv")["text"]).split()
    starts = np.random.default_rng(0).integers(len(words), size=100_000)
    column = pl.Series([" ".join(words[start : start + 15]) for start in starts])
    time = seconds(lambda: fit_terms(column, idf=None, max_terms=None), 2)
    peer_time = seconds(lambda: TfidfVectorizer(stop_words="english").fit_transform(column))
    target(f"vectorising / TfidfVectorizer ({time:.2f} s)", time / peer_time, at_most=1)


if __name__ == "__main__":
    main(documents, news, scale, numbers, texts)
