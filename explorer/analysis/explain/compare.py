"""Two runs on one table: how they differ, and which cluster became which."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.core.scores import Overlaps, overlaps
from explorer.language import _

CROSS_TABLE_SIDE = 200
_IDENTITY_SAMPLE = 16_384
# A cluster passes its colour and name on only to one that shares this much of the smaller's rows.
_HEIR_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class CrossTable:
    """Row i and column j are cluster (or class) i and j, but for a last one that sums the rest.

    That one appears only past CROSS_TABLE_SIDE, with a title such as "812 others".
    """

    counts: Ints  # rows x columns
    row_titles: tuple[str, ...]
    column_titles: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    shared: int  # the rows with a cluster in both runs; the next five fields are about these
    ari: float  # NaN if no row is shared
    nmi: float
    cross: CrossTable  # the first run's clusters down, the second's across
    matching: Ints  # per cluster of the first run: its partner in the second, or -1
    moved: Ints  # table rows, ascending, that are not in their cluster's partner
    only_first: Ints  # table rows with a cluster in the first run alone
    only_second: Ints


def compare(a: Result, b: Result) -> Comparison:
    first, second = a.row_labels, b.row_labels
    cells = overlaps(first, second, a.cluster_count, b.cluster_count)
    matching = cells.matching()
    in_first, in_second = first >= 0, second >= 0
    partners = np.append(matching, -1).astype(np.int32)[first]
    return Comparison(
        shared=cells.total,
        ari=cells.adjusted_rand() if cells.total else np.nan,
        nmi=cells.mutual_information() if cells.total else np.nan,
        cross=cross_table(cells, a.title, b.title),
        matching=matching,
        moved=np.flatnonzero(in_first & in_second & (partners != second)),
        only_first=np.flatnonzero(in_first & ~in_second),
        only_second=np.flatnonzero(in_second & ~in_first),
    )


def cross_table(
    cells: Overlaps, row_title: Callable[[int], str], column_title: Callable[[int], str]
) -> CrossTable:
    def titles(count: int, title: Callable[[int], str]) -> tuple[str, ...]:
        if count <= CROSS_TABLE_SIDE + 1:
            return tuple(map(title, range(count)))
        others = _("{count:,} others").format(count=count - CROSS_TABLE_SIDE)
        return (*map(title, range(CROSS_TABLE_SIDE)), others)

    down = titles(len(cells.first_sizes), row_title)
    across = titles(len(cells.second_sizes), column_title)
    counts = np.zeros((len(down), len(across)), np.int64)
    places = np.minimum(cells.first, CROSS_TABLE_SIDE), np.minimum(cells.second, CROSS_TABLE_SIDE)
    np.add.at(counts, places, cells.counts)
    return CrossTable(counts, down, across)


def inherit_identities(
    previous: Result | None, result: Result, reserved: Collection[int] = ()
) -> tuple[int, ...]:
    """Give each cluster the identity of the previous one that it overlaps most.

    The others take the lowest identities that are neither inherited nor reserved.
    """
    identities = np.full(result.cluster_count, -1)
    if previous and previous.cluster_count and previous.table.row_count == result.table.row_count:
        before, after = _sampled_labels(previous, result)
        cells = overlaps(after, before, result.cluster_count, previous.cluster_count)
        known = np.array(previous.identities or range(previous.cluster_count))
        identities = np.append(known, -1)[cells.matching(_HEIR_SHARE)]
    new = identities < 0
    taken = np.concatenate([identities[~new], np.fromiter(reserved, np.int64)])
    free = np.ones(len(identities) + len(reserved), bool)
    free[taken[taken < len(free)]] = False
    identities[new] = np.flatnonzero(free)[: np.count_nonzero(new)]
    return tuple(identities.tolist())


def _sampled_labels(previous: Result, result: Result) -> tuple[Ints, Ints]:
    """Both runs' labels for rows that both hold."""
    rows, earlier_rows = result.features.rows, previous.features.rows
    if len(rows) <= _IDENTITY_SAMPLE:
        points = np.arange(len(rows))
    else:
        # Golden-ratio offsets never fall in step with a file that repeats a pattern, and the
        # central points stand in for clusters too small to be hit.
        places = np.arange(_IDENTITY_SAMPLE)
        offsets = places * 0.6180339887498949
        spread = (places + offsets - np.floor(offsets)) * (len(rows) / _IDENTITY_SAMPLE)
        points = np.concatenate([spread.astype(np.intp), result.fit.centrals])
    if rows is earlier_rows or len(rows) == len(earlier_rows) == result.table.row_count:
        return previous.fit.labels[points], result.fit.labels[points]
    wanted = rows[points].astype(earlier_rows.dtype)
    earlier = np.minimum(np.searchsorted(earlier_rows, wanted), len(earlier_rows) - 1)
    both = earlier_rows[earlier] == wanted
    return previous.fit.labels[earlier[both]], result.fit.labels[points[both]]
