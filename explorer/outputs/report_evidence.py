"""The report's last sections: the scores, and the settings that gave the result."""

import numpy as np

from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Result
from explorer.analysis.summary import certainty, counted
from explorer.analysis.trust import ClassAgreement, Silhouettes, Stability
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_parts import cluster_label, note, pairs, score, shaded_grid

_CROSS_SIDE = 30
_NAMED_FEATURES = 60


def trust_section(
    result: Result, widths: Silhouettes, stability: Stability | None, classes: ClassAgreement | None
) -> Html:
    tiles = [("Silhouette" + (" (sampled)" if widths.sampled else ""), score(widths.mean))]
    remarks = [
        note(
            f"Silhouettes, by {widths.metric.replace('euc', 'Euc')} distance, "
            "run from −1 to 1: near 1 a row is much closer to its own cluster than to any other, "
            "and near 0 it lies between two.",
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
    cross = classes.cross
    clusters = list(range(min(_CROSS_SIDE, result.cluster_count)))
    counts = cross.counts[clusters]
    columns = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:_CROSS_SIDE])
    cut = len(clusters) < result.cluster_count or len(columns) < counts.shape[1]
    tiles = [
        ("Adjusted Rand index", score(classes.ari)),
        ("NMI", score(classes.nmi)),
        ("Purity", score(classes.purity)),
        ("Entropy", score(classes.entropy)),
    ]
    grid = shaded_grid(
        [cluster_label(result, cluster) for cluster in clusters],
        [cross.column_titles[j] for j in columns],
        [[f"{count:,}" if count else "" for count in row] for row in counts[:, columns]],
        -counts[:, columns] / np.maximum(counts.sum(axis=1, keepdims=True), 1),
    )
    remark = note(
        f"Over the {counted(classes.rows, 'row')} with a cluster and a class.",
        "A perfect match scores 0 for entropy and 1 for the others.",
        (
            f"The table is cut to the {_CROSS_SIDE} largest clusters and their main classes."
            if cut
            else ""
        ),
    )
    return join(
        [tag("h3", f"Agreement with {classes.column}"), pairs("tiles", tiles), remark, grid]
    )


def settings_section(result: Result, command: str | None) -> Html:
    settings, fit, features = result.settings, result.fit, result.features
    assert settings.method is not None
    method = METHODS[settings.method]
    columns = counted(len(features.names), "term")
    if not features.documents:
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
        ("Scaling", not features.documents and features.scale),
        ("Reduced to", result.space.components and counted(result.space.components, "component")),
        (fit.criterion_name, f"{fit.criterion:,.8g}"),
        ("Iterations", fit.iterations and f"{fit.iterations:,}"),
        ("Status", certainty(result)),
        ("Notes", [tag("div", text) for text in result.notes]),
    ]
    again = command and [tag("h3", "To get these clusters again"), tag("pre", command)]
    return join([tag("h2", "Settings"), pairs("facts", facts), again])
