"""A cluster in one sentence. It has no name or number in it, so renaming leaves it true."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.data.features.columns import AnyColumn
from explorer.language import _, ngettext
from explorer.numerals import percent

_TELLING, _STRIKING = 0.5, 1.5  # differences from the rest, in standard deviations
_CLAUSES = 3


@dataclass(frozen=True)
class FeatureProfile:
    feature: int  # an index into features.names
    name: str
    source: AnyColumn
    wild: bool  # the column has far-out values, so its medians say more than its means
    effect: float  # the mean inside less that of the rest, in the column's standard deviations
    mean: float  # these four are NaN where there is no value, such as the rest of one cluster
    median: float
    rest_mean: float
    rest_median: float

    @property
    def is_share(self) -> bool:
        return self.source.is_share

    @property
    def figures(self) -> str:
        """Its mean or its share, beside that of the rest."""
        if np.isnan(self.rest_mean):
            text = "{inside}" if self.is_share else _("mean {inside}")
        else:
            text = _("{inside} vs {rest}") if self.is_share else _("mean {inside} vs {rest}")
        return self.filled(text, self.mean, self.rest_mean)

    def filled(self, text: str, inside: float, rest: float = np.nan) -> str:
        own, other = self.source.describe(inside, rest), self.source.describe(rest, inside)
        return text.format(name=self.name, inside=own, rest=other)


def about_rows(ranked: Sequence[FeatureProfile], size: int, total: int) -> str:
    """`ranked` has the most telling feature first."""
    known = _one_per_column(ranked)[:_CLAUSES]
    telling = [feature for feature in known if abs(feature.effect) >= _TELLING]
    traits = [_difference(feature, size, feature is telling[0]) for feature in telling]
    if telling:
        sentence = ngettext(
            "{count:,} row ({share}) with {traits}.",
            "{count:,} rows ({share}) with {traits}.",
            size,
        )
    elif not known:
        sentence = ngettext("{count:,} row ({share}).", "{count:,} rows ({share}).", size)
    elif size < total:
        sentence = ngettext(
            "{count:,} row ({share}) near the overall average, with {traits}.",
            "{count:,} rows ({share}) near the overall average, with {traits}.",
            size,
        )
    else:
        sentence = ngettext(
            "One row, with {traits}.", "All {count:,} rows, with average {traits}.", size
        )
    traits = traits or [_level(feature) for feature in known]
    return sentence.format(count=size, share=percent(size / total), traits=_series(traits))


def about_documents(terms: Sequence[str], size: int, total: int) -> str:
    if not terms:
        sentence = ngettext("{count:,} document ({share}).", "{count:,} documents ({share}).", size)
    elif size < total:
        sentence = ngettext(
            "{count:,} document ({share}) marked by {terms}.",
            "{count:,} documents ({share}) marked by {terms}.",
            size,
        )
    else:
        sentence = ngettext(
            "One document marked by {terms}.", "All {count:,} documents marked by {terms}.", size
        )
    quoted = _series([_("“{term}”").format(term=term) for term in terms])
    return sentence.format(count=size, share=percent(size / total), terms=quoted)


def _one_per_column(ranked: Sequence[FeatureProfile]) -> list[FeatureProfile]:
    """Of a column's categories, the one that the cluster has more of says it best."""
    chosen: dict[str, FeatureProfile] = {}
    for feature in ranked:
        if not np.isnan(feature.mean):
            held = chosen.setdefault(feature.source.column, feature)
            if held.effect < 0 and feature.effect >= _TELLING:
                chosen[feature.source.column] = feature
    return list(chosen.values())


def _level(feature: FeatureProfile) -> str:
    text = _("{name} in {inside}") if feature.is_share else _("{name} {inside}")
    return feature.filled(text, feature.mean)


def _difference(feature: FeatureProfile, size: int, first: bool) -> str:
    """The first of a sentence says what its figures are."""
    inside, rest = feature.mean, feature.rest_mean
    if feature.is_share:
        if first:
            return feature.filled(_("{inside} {name} (vs {rest} for the rest)"), inside, rest)
        return feature.filled(_("{inside} {name} (vs {rest})"), inside, rest)
    if feature.wild and (feature.median - feature.rest_median) * feature.effect > 0:
        inside, rest = feature.median, feature.rest_median
        opening, later = _("median {inside} vs {rest} for the rest"), _("median {inside} vs {rest}")
    elif size > 1:
        opening, later = _("average {inside} vs {rest} for the rest"), _("{inside} vs {rest}")
    else:
        opening, later = _("{inside} vs {rest} for the rest"), _("{inside} vs {rest}")
    if abs(feature.effect) >= _STRIKING:
        higher, lower = _("much higher {name} ({figures})"), _("much lower {name} ({figures})")
    else:
        higher, lower = _("higher {name} ({figures})"), _("lower {name} ({figures})")
    figures = feature.filled(opening if first else later, inside, rest)
    return (higher if inside > rest else lower).format(name=feature.name, figures=figures)


def _series(parts: list[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return _("{items} and {last}").format(items=_(", ").join(parts[:-1]), last=parts[-1])
