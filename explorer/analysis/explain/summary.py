"""A result in a line of words, and as the command's JSON."""

import math
from decimal import ROUND_CEILING, Context
from typing import Any

from explorer.analysis.explain.verdict import verdict
from explorer.analysis.result import Result
from explorer.language import Nn_, _, ngettext
from explorer.notes.clustering import Clustering
from explorer.numerals import short_exponent


def _width(s: float, digits: int) -> str:
    return f"{float(f'{s:.{digits}g}'):,.12g}"


def gap_text(gap: float) -> str:
    """One digit, rounded up, since it is a bound."""
    bound = Context(prec=1, rounding=ROUND_CEILING).create_decimal(str(max(gap, 1e-12)))
    return short_exponent(f"{float(bound):.0e}")


def is_certified(result: Result) -> bool:
    convex = result.fit.convex
    return convex is not None and not convex.preview and is_settled(result)


def is_settled(result: Result) -> bool:
    """Whether the weights have converged: on all rows, or on the sample that stands for them."""
    if not (convex := result.fit.convex):
        return True
    tol = min(max(getattr(result.settings.spec(), "tol", 0), 1e-6), 1e-3)
    return convex.gap <= tol and (not convex.preview or _is_of_sample(result))


def _is_of_sample(result: Result) -> bool:
    return any(note.wording is Clustering.FITTED_ON_SAMPLE for note in result.fit.notes)


def certainty(result: Result) -> str:
    """How near a convex answer's weights are to their optimum. It says nothing of the clusters."""
    if not (convex := result.fit.convex):
        return ""
    if convex.preview and not _is_of_sample(result):
        return _("preview on representative rows")
    if is_settled(result):
        if convex.preview:
            return _("weights fitted on a sample")
        return _("weights certified to {gap}").format(gap=gap_text(convex.gap))
    return _("not converged: gap {gap}").format(gap=short_exponent(f"{convex.gap:.1e}"))


def _clusters(count: int) -> str:
    return ngettext("{count:,} cluster", "{count:,} clusters", count).format(count=count)


def headline(result: Result) -> str:
    """The most useful words come first, since a narrow status line loses the last."""
    fit, within = result.fit, result.settings.within
    clusters, said = _clusters(result.cluster_count), verdict(result)
    parts = [
        _("{clusters}: {verdict}").format(clusters=clusters, verdict=said) if said else clusters
    ]

    def tell(forms: tuple[str, str], count: int) -> None:
        if count:
            parts.append(ngettext(*forms, count).format(count=count))

    skipped = (len(within.rows) if within else result.table.row_count) - len(fit.labels)
    tell(Nn_("{count:,} row skipped", "{count:,} rows skipped"), skipped)
    unassigned = len(fit.labels) - int(result.sizes.sum())
    tell(Nn_("{count:,} row in no cluster", "{count:,} rows in no cluster"), unassigned)
    if fit.outliers is not None:
        tell(Nn_("{count:,} outlier", "{count:,} outliers"), int(fit.outliers.sum()))
    if convex := fit.convex:
        parts += [certainty(result), f"s = {_width(convex.s, 4)}"]
        tell(Nn_("{count:,} exemplar", "{count:,} exemplars"), len(convex.exemplars))
    elif math.isfinite(fit.criterion):
        parts.append(f"{_(fit.criterion_name)} = {fit.criterion:,.6g}")
    tell(Nn_("on {count:,} component", "on {count:,} components"), result.space.components)
    return " · ".join(parts)


def run_title(result: Result) -> str:
    """A short name that tells runs apart."""
    width = f", s = {_width(result.fit.convex.s, 3)}" if result.fit.convex else ""
    method = _(result.settings.spec().title)
    return f"{method}{width}: {_clusters(result.cluster_count)}"


def as_json(result: Result) -> dict[str, Any]:
    fit = result.fit
    summary = {
        "method": result.settings.method,
        "rows": result.table.row_count,
        "rows_clustered": int(result.sizes.sum()),
        "features": list(result.features.names),
        "scale": result.features.scale,
        "transforms": result.features.treatments,
        "components": result.space.components,
        "clusters": result.cluster_count,
        "sizes": result.sizes.tolist(),
        "criterion": float(fit.criterion) if math.isfinite(fit.criterion) else None,
        "criterion_name": fit.criterion_name,
        "iterations": int(fit.iterations),
        "structure": fit.structure,
        "verdict": verdict(result),
        "silhouette": fit.silhouette,
        "stability": fit.stability,
        "notes": list(result.notes),
    }
    if convex := fit.convex:
        summary |= {
            "s": float(convex.s),
            "gap": float(convex.gap),
            "exemplars": len(convex.exemplars),
            "certified": is_certified(result),
        }
    return summary
