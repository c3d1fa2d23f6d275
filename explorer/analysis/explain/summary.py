"""A result in a line of words, and as the command's JSON."""

import math
from decimal import ROUND_CEILING, Context
from typing import Any

from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Result
from explorer.numerals import short_exponent
from explorer.wording import counted


def _width(s: float | None, digits: int) -> str:
    return f"{float(f'{s:.{digits}g}'):,.12g}"


def gap_text(gap: float) -> str:
    """One digit, rounded up, since it is a bound."""
    bound = Context(prec=1, rounding=ROUND_CEILING).create_decimal(str(max(gap, 1e-12)))
    return short_exponent(f"{float(bound):.0e}")


def certainty(result: Result) -> str:
    """How far a convex answer can be trusted."""
    fit = result.fit
    if fit.gap is None:
        return ""
    if fit.preview:
        return "preview on representative rows"
    if fit.gap <= min(max(result.settings.tol, 1e-6), 1e-3):
        return f"certified optimal to {gap_text(fit.gap)}"
    return f"not converged: gap {fit.gap:.1e}".replace("e-0", "e-")


def headline(result: Result) -> str:
    fit = result.fit
    parts = [counted(result.cluster_count, "cluster")]
    if fit.exemplars is not None:
        parts += [
            counted(len(fit.exemplars), "exemplar"),
            f"s = {_width(fit.s, 4)}",
            certainty(result),
        ]
    elif math.isfinite(fit.criterion):
        parts.append(f"{fit.criterion_name} = {fit.criterion:,.6g}")
    if result.space.components:
        parts.append(f"on {counted(result.space.components, 'component')}")
    if fit.outliers is not None and (strays := int(fit.outliers.sum())):
        parts.append(counted(strays, "outlier"))
    within = result.settings.within
    offered = len(within.rows) if within else result.table.row_count
    if skipped := offered - len(result.features.rows):
        parts.append(f"{counted(skipped, 'row')} skipped")
    if unassigned := len(fit.labels) - int(result.sizes.sum()):
        parts.append(f"{counted(unassigned, 'row')} in no cluster")
    return " · ".join(parts)


def run_title(result: Result) -> str:
    """A short name that tells runs apart."""
    assert result.settings.method is not None
    width = f", s = {_width(result.fit.s, 3)}" if result.fit.s is not None else ""
    method = METHODS[result.settings.method].title
    return f"{method}{width}: {counted(result.cluster_count, 'cluster')}"


def as_json(result: Result) -> dict[str, Any]:
    fit = result.fit
    summary = {
        "method": result.settings.method,
        "rows": result.table.row_count,
        "rows_clustered": int(result.sizes.sum()),
        "features": list(result.features.names),
        "scale": result.features.scale,
        "components": result.space.components,
        "clusters": result.cluster_count,
        "sizes": result.sizes.tolist(),
        "criterion": float(fit.criterion) if math.isfinite(fit.criterion) else None,
        "criterion_name": fit.criterion_name,
        "iterations": int(fit.iterations),
        "notes": list(map(str, result.notes)),
    }
    if fit.s is not None and fit.gap is not None and fit.exemplars is not None:
        summary |= {"s": float(fit.s), "gap": float(fit.gap), "exemplars": len(fit.exemplars)}
    return summary
