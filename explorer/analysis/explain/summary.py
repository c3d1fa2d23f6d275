"""A result in a line of words, and as the command's JSON."""

import math
from decimal import ROUND_CEILING, Context
from typing import Any

from explorer.analysis.result import Result
from explorer.language import Nn_, _, ngettext
from explorer.numerals import short_exponent


def _width(s: float, digits: int) -> str:
    return f"{float(f'{s:.{digits}g}'):,.12g}"


def gap_text(gap: float) -> str:
    """One digit, rounded up, since it is a bound."""
    bound = Context(prec=1, rounding=ROUND_CEILING).create_decimal(str(max(gap, 1e-12)))
    return short_exponent(f"{float(bound):.0e}")


def is_certified(result: Result) -> bool:
    convex, tol = result.fit.convex, getattr(result.settings.spec(), "tol", 0)
    return convex is not None and not convex.preview and convex.gap <= min(max(tol, 1e-6), 1e-3)


def certainty(result: Result) -> str:
    """How far a convex answer can be trusted."""
    if not (convex := result.fit.convex):
        return ""
    if convex.preview:
        return _("preview on representative rows")
    if is_certified(result):
        return _("certified optimal to {gap}").format(gap=gap_text(convex.gap))
    return _("not converged: gap {gap}").format(gap=short_exponent(f"{convex.gap:.1e}"))


def _clusters(count: int) -> str:
    return ngettext("{count:,} cluster", "{count:,} clusters", count).format(count=count)


def headline(result: Result) -> str:
    fit, within = result.fit, result.settings.within
    parts = [_clusters(result.cluster_count)]

    def tell(forms: tuple[str, str], count: int) -> None:
        if count:
            parts.append(ngettext(*forms, count).format(count=count))

    if convex := fit.convex:
        tell(Nn_("{count:,} exemplar", "{count:,} exemplars"), len(convex.exemplars))
        parts += [f"s = {_width(convex.s, 4)}", certainty(result)]
    elif math.isfinite(fit.criterion):
        parts.append(f"{_(fit.criterion_name)} = {fit.criterion:,.6g}")
    tell(Nn_("on {count:,} component", "on {count:,} components"), result.space.components)
    if fit.outliers is not None:
        tell(Nn_("{count:,} outlier", "{count:,} outliers"), int(fit.outliers.sum()))
    skipped = (len(within.rows) if within else result.table.row_count) - len(fit.labels)
    tell(Nn_("{count:,} row skipped", "{count:,} rows skipped"), skipped)
    unassigned = len(fit.labels) - int(result.sizes.sum())
    tell(Nn_("{count:,} row in no cluster", "{count:,} rows in no cluster"), unassigned)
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
