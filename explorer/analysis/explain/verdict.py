"""What the clusters are, how far apart and how stable, in plain words."""

from explorer.analysis.judging import APART, WEAK
from explorer.analysis.result import Result
from explorer.core.structure import Structure
from explorer.language import _

# Shares of the rows that keep their cluster in resamples.
STEADY, FAIRLY_STEADY = 0.85, 0.7


def verdict(result: Result) -> str:
    """Such as "segments, overlapping, stable". Empty if nothing is known yet."""
    return _(", ").join(filter(None, (kind(result), separation(result), steadiness(result))))


def kind(result: Result) -> str:
    match result.fit.structure:
        case Structure.NATURAL:
            return _("natural groups")
        case Structure.SEGMENTS:
            return _("segments")
        case Structure.NONE if result.cluster_count > 1:
            return _("an arbitrary division")
        case Structure.NONE if not _was_steered(result):
            return _("no structure found")
    return ""


def meaning(result: Result) -> str:
    """The kind, as a sentence or two."""
    match result.fit.structure:
        case Structure.NATURAL:
            return _("These are natural groups: few rows lie between them.")
        case Structure.SEGMENTS:
            return _(
                "These are segments: a way to divide rows among which no clear gaps were found. "
                "A row near a border could as well be on its other side."
            )
        case Structure.NONE if kind(result):
            return _("No structure was found in these rows, so any division of them is arbitrary.")
    return ""


def separation(result: Result) -> str:
    silhouette = result.fit.silhouette
    if silhouette is None:
        return ""
    # Rings and topics score low however clear they are, so there a low score says nothing.
    if result.fit.structure is Structure.NATURAL:
        return _("well separated") if silhouette >= APART else ""
    if result.features.of_terms:
        return ""
    return _("touching") if silhouette >= WEAK else _("overlapping")


def steadiness(result: Result) -> str:
    if (share := result.fit.stability) is None:
        return ""
    if share >= STEADY:
        return _("stable")
    return _("fairly stable") if share >= FAIRLY_STEADY else _("unstable")


def _was_steered(result: Result) -> bool:
    """One cluster that was asked for is no finding."""
    spec = result.settings.spec()
    _least, most = getattr(spec, "between", None) or (1, 2)
    return most == 1 or any(getattr(spec, name, None) for name in ("k", "s", "min_gain"))
