"""Every file that can be made from a result, besides the project and the report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from explorer.analysis.explain.summary import headline
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.core.groups import members_of
from explorer.data.features.encoded import Features
from explorer.data.table import Table
from explorer.data.write.tables import safe_file_name, with_results, write_csv, write_xlsx
from explorer.errors import InputError
from explorer.language import N_, _
from explorer.monitor import checkpoint
from explorer.outputs import document_files
from explorer.outputs.folder import write_folder
from explorer.outputs.frames import cluster_summary, iteration_history, placed_rows, row_results
from explorer.outputs.guard import refuse_input


@dataclass(frozen=True)
class Export:
    title: str
    suffix: str  # "" for a folder
    _write: Callable[[Result, Path], None]
    applies: Callable[[Result], bool] = lambda result: True

    def write(self, result: Result, path: Path) -> None:
        if not self.applies(result):
            sentence = _("This run has nothing to export as “{title}”. Choose another.")
            raise InputError(sentence.format(title=_(self.title)))
        refuse_input(path, result.table)
        self._write(result, Path(path))


def write_rows(
    result: Result, path: Path, only: Ints | None = None, *, overwrite_input: bool = False
) -> None:
    """The table's rows, or `only` some, with their clusters: a workbook for .xlsx, else CSV."""
    if not overwrite_input:
        refuse_input(path, result.table)
    if only is None and _is_workbook(path):
        _write_workbook(result, path)
    else:
        rows = _rows(result)
        _write_frame(path, rows if only is None else rows[np.sort(only)], result.table)


def write_assigned(
    result: Result,
    table: Table,
    features: Features,
    labels: Ints,
    membership: Floats,
    path: Path,
) -> None:
    """Another table's rows with the result's clusters. For documents, .tsv is bayon's format."""
    path = Path(path)
    refuse_input(path, result.table, table)
    if path.suffix.lower() == ".tsv" and document_files.can_rank(result):
        document_files.write_ranked(result, table, features, path)
    else:
        _write_frame(
            path, with_results(table, placed_rows(result, features, labels, membership, {})), table
        )


def _rows(result: Result) -> pl.DataFrame:
    return with_results(result.table, row_results(result))


def _is_workbook(path: Path) -> bool:
    return Path(path).suffix.lower() == ".xlsx"


def _write_frame(path: Path, rows: pl.DataFrame, source: Table) -> None:
    if _is_workbook(path):
        write_xlsx(path, {_("Rows"): rows}, source)
    else:
        write_csv(path, rows)


def _write_rows_csv(result: Result, path: Path) -> None:
    write_csv(path, _rows(result))


def _write_workbook(result: Result, path: Path) -> None:
    notes = pl.DataFrame({"notes": [f"{result.table.name}: {headline(result)}", *result.notes]})
    sheets = {_("Rows"): _rows(result), _("Summary"): cluster_summary(result), _("Notes"): notes}
    write_xlsx(path, sheets, result.table)


def _write_per_cluster(result: Result, folder: Path) -> None:
    rows, count = _rows(result), result.cluster_count
    unclustered, *members = members_of(result.row_labels, count)

    def files() -> Iterator[tuple[str, pl.DataFrame]]:
        for cluster, chosen in enumerate(members):
            checkpoint(_("Writing a file per cluster"), cluster / count)
            stem = f"cluster-{cluster + 1:0{len(str(count))}} {result.given_name(cluster)}"
            yield f"{safe_file_name(stem.strip())}.csv", rows[chosen]
        if len(unclustered):
            yield "no-cluster.csv", rows[unclustered]

    write_folder(folder, files(), result.table)


def _is_of_documents(result: Result) -> bool:
    return result.features.of_terms


EXPORTS = {
    "rows": Export(N_("Rows with their clusters (CSV)"), ".csv", _write_rows_csv),
    "xlsx": Export(N_("Excel workbook"), ".xlsx", _write_workbook),
    "per-cluster": Export(N_("One CSV per cluster"), "", _write_per_cluster),
    "summary": Export(
        N_("Cluster summary (CSV)"),
        ".csv",
        lambda result, path: write_csv(path, cluster_summary(result)),
    ),
    "history": Export(
        N_("Iteration history (CSV)"),
        ".csv",
        lambda result, path: write_csv(path, iteration_history(result)),
        lambda result: bool(result.history),
    ),
    "bayon-clusters": Export(
        N_("bayon clusters"),
        ".tsv",
        partial(document_files.write_clusters, with_cosines=False),
        _is_of_documents,
    ),
    "bayon-cosines": Export(
        N_("bayon clusters with cosines"),
        ".tsv",
        partial(document_files.write_clusters, with_cosines=True),
        _is_of_documents,
    ),
    "bayon-centroids": Export(
        N_("bayon centroids"), ".tsv", document_files.write_centroids, _is_of_documents
    ),
    "cluto": Export(
        N_("CLUTO clustering"),
        ".clustering",
        document_files.write_cluto,
        lambda result: _is_of_documents(result) or result.settings.method == "bisection",
    ),
}
