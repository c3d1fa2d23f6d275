"""A closer look at one cluster: its distributions, its typical rows and its other columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.analysis.explain.profiles import WILD_SPANS, ClusterProfile
from explorer.analysis.explain.units import FileUnits
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.core.groups import cluster_sizes, sample_rows
from explorer.data.options import Role
from explorer.data.roles import categories, roles_of, row_names
from explorer.data.table import Column, Kind
from explorer.far_values import fences
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.numerals import percent, plain_number

DETAIL_ROWS = 50_000  # a larger cluster, or rest, is sampled
_HISTOGRAMS = 6
_TYPICAL = 8
_OTHER_COLUMNS = 30
_FEW_VALUES = 12  # a column of numbers with no more than this is read as categories
_TEXT_LENGTH = 2_000


@dataclass(frozen=True, eq=False)
class Histogram:
    name: str
    edges: Floats  # bins + 1, in the file's units; wild values are counted in the end bins
    inside: Floats  # per bin: its share of the cluster's rows
    rest: Floats  # per bin: its share of the other clusters' rows; zeros if there are none


@dataclass(frozen=True)
class TypicalRow:
    row: int  # a table row
    name: str  # from the name column, else "Row N"
    text: str  # the start of a document, its leading terms, or the leading features' values


@dataclass(frozen=True)
class MakeUp:
    """A column that was not clustered on."""

    column: str
    text: str  # such as "Female: 59% (55% in the rest), Male: 41% (45%)"


@dataclass(frozen=True, eq=False)
class ClusterDetail:
    histograms: tuple[Histogram, ...]  # of the leading features; none for documents
    typical: tuple[TypicalRow, ...]  # the row that stands for the cluster comes first
    make_up: tuple[MakeUp, ...]  # the columns that differ most from the rest come first
    sampled: bool
    note: str


class Details:
    """Details of one result's clusters. It keeps what they share, so later ones are quick."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._roles = roles_of(result.table, result.settings.features)
        self._names = row_names(result.table, result.settings.features)
        self._categories: dict[str, tuple[Ints, list[str]] | None] = {}

    @cached_property
    def _units(self) -> FileUnits:
        return FileUnits(self._result.table, self._result.features)

    def of(self, cluster: int, profile: ClusterProfile) -> ClusterDetail:
        labels = self._result.fit.labels
        members = np.flatnonzero(labels == cluster)
        others = np.flatnonzero((labels != cluster) & (labels >= 0))
        inside, rest = (part[sample_rows(len(part), DETAIL_ROWS)] for part in (members, others))
        sampled = len(inside) + len(rest) < len(members) + len(others)
        note = _("Drawn from a sample of {count:,} rows.")
        leading = [feature.feature for feature in profile.features[:_HISTOGRAMS]]
        return ClusterDetail(
            tuple(self._histogram(feature, inside, rest) for feature in leading),
            tuple(self._row(point, leading) for point in self._typical(cluster, inside)),
            self._make_up(inside, rest),
            sampled,
            note.format(count=len(inside) + len(rest)) if sampled else "",
        )

    def _histogram(self, feature: int, inside: Ints, rest: Ints) -> Histogram:
        checkpoint()
        sides = [_present(self._units.values(feature, points)) for points in (inside, rest)]
        tamed = np.concatenate([np.clip(side, *fences(side, WILD_SPANS)) for side in sides])
        low, high = (tamed.min(), tamed.max()) if len(tamed) else (0.0, 0.0)
        bins = int(np.clip(len(tamed) ** 0.5, 8, 30))
        if low == high or (tamed == tamed.round()).all():
            # Bins of whole widths, or some would hold more whole numbers than their neighbours.
            width = np.ceil((high - low + 1) / bins)
            edges = low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
            edges[-1] = high + 0.5
        else:
            edges = np.linspace(low, high, bins + 1)
        own, other = (
            np.histogram(np.clip(side, low, high), edges)[0] / max(len(side), 1) for side in sides
        )
        return Histogram(self._result.features.names[feature], edges, own, other)

    def _typical(self, cluster: int, inside: Ints) -> list[int]:
        points, central = self._result.space.points, int(self._result.fit.centrals[cluster])
        if isinstance(points, np.ndarray):
            inside = inside[sample_rows(len(inside), 2_000_000 // points.shape[1])]
            offsets = points[inside] - points[central]
            offsets -= offsets.mean(axis=0)
            distances = np.einsum("ij,ij->i", offsets, offsets)
        else:
            inside = inside[sample_rows(len(inside), 10_000)]
            rows = points[inside]
            distances = -(rows @ rows.sum(axis=0))
        checkpoint()
        nearest = inside[np.argsort(distances, kind="stable")[:_TYPICAL]].tolist()
        return list(dict.fromkeys([central, *nearest]))[:_TYPICAL]

    def _row(self, point: int, leading: list[int]) -> TypicalRow:
        features = self._result.features
        row, cells = int(features.rows[point]), self._result.table.cells
        if not features.of_terms:
            names = list(dict.fromkeys(self._units.column(j).column for j in leading[:4]))
            text = ", ".join(f"{name} {cells.get_column(name)[row] or '–'}" for name in names)
        elif written := [name for name, role in self._roles.items() if role == Role.TEXT]:
            text = " ".join(cells.get_column(name)[row] or "" for name in written).strip()
        else:
            terms = features.matrix[point : point + 1]
            text = ", ".join(features.names[j] for j in terms.indices[np.argsort(-terms.data)[:12]])
        text = text if len(text) <= _TEXT_LENGTH else text[:_TEXT_LENGTH] + "…"
        return TypicalRow(row, self._names[row], text)

    def _make_up(self, inside: Ints, rest: Ints) -> tuple[MakeUp, ...]:
        table, rows = self._result.table, self._result.features.rows
        inside, rest = rows[inside], rows[rest]
        others = [c for c in table.columns if self._roles[c.name] in (Role.CLASS, Role.IGNORED)]
        others.sort(key=lambda column: self._roles[column.name] != Role.CLASS)
        found = []
        for column in others[:_OTHER_COLUMNS]:
            checkpoint()
            if coded := self._coded(column):
                found.append(_shares(column.name, coded[0][inside], coded[0][rest], coded[1]))
            # Ids and row numbers were never features by default, and their mean says nothing.
            elif column.numbers is not None and column.role == Role.FEATURE:
                found.append(_amounts(column.name, column.numbers[inside], column.numbers[rest]))
        return tuple(pair[1] for pair in sorted(filter(None, found), key=lambda pair: -pair[0]))

    def _coded(self, column: Column) -> tuple[Ints, list[str]] | None:
        """The column as categories, if that is what it holds."""
        if column.name not in self._categories:
            table = self._result.table
            spaced = table.cells.get_column(column.name).gather_every(1 + table.row_count // 2_000)
            most = {Kind.CATEGORY: 0.8 * len(spaced), Kind.NUMBER: _FEW_VALUES}.get(column.kind, 0)
            repeats = 1 < spaced.n_unique() <= min(most, len(spaced) - 1)
            wanted = repeats or self._roles[column.name] == Role.CLASS
            self._categories[column.name] = categories(table, column.name) if wanted else None
        return self._categories[column.name]


def _present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _shares(column: str, inside: Ints, rest: Ints, names: list[str]) -> tuple[float, MakeUp] | None:
    """How far the cluster differs from the rest, from 0 to 1, and in what."""
    own, other = (cluster_sizes(side, len(names)) for side in (inside, rest))
    if not own.any():
        return None
    here = own / own.sum()
    there = other / other.sum() if other.any() else np.full(len(names), np.nan)
    first, *others = np.argsort(-own, kind="stable")[:3]
    told = [first, *(code for code in others if here[code] >= 0.02)]
    forms = [_("{value}: {inside} ({rest} in the rest)"), *[_("{value}: {inside} ({rest})")] * 2]
    text = _(", ").join(
        (form if other.any() else _("{value}: {inside}")).format(
            value=names[code], inside=percent(here[code]), rest=percent(there[code])
        )
        for form, code in zip(forms, told, strict=False)
    )
    return float(np.nan_to_num(np.abs(here - there).max())), MakeUp(column, text)


def _amounts(column: str, inside: Floats, rest: Floats) -> tuple[float, MakeUp] | None:
    inside, rest = _present(inside), _present(rest)
    if not len(inside):
        return None
    here = float(np.median(inside))
    if not len(rest):
        return 0.0, MakeUp(column, _("median {inside}").format(inside=plain_number(here)))
    there = float(np.median(rest))
    figures = {"inside": plain_number(here, there), "rest": plain_number(there, here)}
    text = _("median {inside} ({rest} in the rest)").format(**figures)
    return abs(float(np.mean(rest < here) - np.mean(rest > here))), MakeUp(column, text)
