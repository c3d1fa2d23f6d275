"""The report's last sections: the scores, and the settings that gave the result."""

import numpy as np

from explorer.analysis.explain.summary import certainty
from explorer.analysis.explain.trust import ClassAgreement, Silhouettes, Stability
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_parts import cluster_label, note, pairs, score, shaded_grid
from explorer.wording import counted

_CROSS_CLUSTERS, _CROSS_CLASSES = 30, 20
_NAMED_FEATURES = 60


def trust_section(
    result: Result, widths: Silhouettes, stability: Stability | None, classes: ClassAgreement | None
) -> Html:
    tiles = [("Silhouette" + (" (sampled)" if widths.sampled else ""), score(widths.mean))]
    by_terms = result.features.of_terms and not result.space.components
    remarks = [
        note(
            f"Silhouettes, by {widths.metric.replace('euc', 'Euc')} distance, "
            "run from −1 to 1: near 1 a row is much closer to its own cluster than to any other, "
            "and near 0 it lies between two.",
            "Documents share few terms, so even clear topics score low." if by_terms else "",
            widths.note,
        )
    ]
    if stability:
        stable = stability.verdicts.count("stable")
        tiles += [
            ("Stability", score(stability.mean)),
            ("Stable clusters", f"{stable:,} of {result.cluster_count:,}"),
        ]
        remarks.append(note(stability.note, "From 0.75 it counts as stable."))
    sections = [tag("h2", "How far to trust them"), pairs("tiles", tiles), remarks]
    return join([*sections, classes and _agreement(result, classes)])


def _agreement(result: Result, classes: ClassAgreement) -> Html:
    shown = min(_CROSS_CLUSTERS, result.cluster_count)
    labels = [cluster_label(result, cluster) for cluster in range(shown)]
    counts, names = classes.cross.counts[:shown], classes.cross.column_titles
    if len(names) <= _CROSS_CLASSES:
        texts = [[f"{count:,}" if count else "" for count in row] for row in counts]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        table = shaded_grid(labels, names, texts, -shares)
    else:  # A grid would be nearly all blank.
        table = pairs("facts", zip(labels, (_main_classes(r, names) for r in counts), strict=True))
    tiles = [
        ("Adjusted Rand index", score(classes.ari)),
        ("NMI", score(classes.nmi)),
        ("Purity", score(classes.purity)),
        ("Entropy", score(classes.entropy)),
    ]
    remark = note(
        f"Over the {counted(classes.rows, 'row')} with a cluster and a class.",
        "A perfect match scores 0 for entropy and 1 for the others.",
        f"Below are the {shown} largest clusters." if shown < result.cluster_count else "",
    )
    heading = tag("h3", f"Agreement with {classes.column}")
    return join([heading, pairs("tiles", tiles), remark, table])


def _main_classes(counts: Ints, names: tuple[str, ...]) -> str:
    main = [j for j in np.argsort(-counts, kind="stable")[:4] if counts[j]]
    parts = [f"{names[j]} ({counted(counts[j], 'row')})" for j in main]
    if others := counts.sum() - counts[main].sum():
        parts.append(f"others ({counted(others, 'row')})")
    return ", ".join(parts)


def settings_section(result: Result, command: str | None) -> Html:
    settings, fit, features = result.settings, result.fit, result.features
    assert settings.method is not None
    method = METHODS[settings.method]
    columns = counted(len(features.names), "term")
    if not features.of_terms:
        more = len(features.names) - _NAMED_FEATURES
        columns = ", ".join(features.names[:_NAMED_FEATURES]) + (
            f" and {more:,} more" if more > 0 else ""
        )
    chosen = {name: getattr(settings, name) for name in (method.dial, *method.options) if name}
    options = [
        f"{name.replace('_', ' ')}: {('no', 'yes')[value] if isinstance(value, bool) else value}"
        for name, value in chosen.items()
        if value is not None and name != "s"
    ]
    facts = [
        ("Method", method.title),
        (
            "Width s",
            fit.s and f"{fit.s:.6g}" + (" (chosen automatically)" if settings.s is None else ""),
        ),
        ("Options", ", ".join(options)),
        (
            "Rows",
            f"{int(result.sizes.sum()):,} clustered, of {result.table.row_count:,} in the file",
        ),
        ("Features", columns),
        ("Scaling", not features.of_terms and features.scale),
        ("Reduced to", result.space.components and counted(result.space.components, "component")),
        (fit.criterion_name, f"{fit.criterion:,.8g}"),
        ("Iterations", fit.iterations and f"{fit.iterations:,}"),
        ("Status", certainty(result)),
        ("Notes", [tag("div", str(each)) for each in result.notes]),
    ]
    again = command and [tag("h3", "To get these clusters again"), tag("pre", command)]
    return join([tag("h2", "Settings"), pairs("facts", facts), again])
