"""The report's last sections: the scores, and the settings that gave the result."""

import numpy as np

from explorer.analysis.explain.summary import certainty
from explorer.analysis.explain.trust import STABLE, ClassAgreement, Silhouettes, Stability
from explorer.analysis.explain.verdict import verdict
from explorer.analysis.judging import APART
from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.core.structure import Structure
from explorer.language import _, ngettext
from explorer.numerals import percent
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_parts import cluster_label, note, pairs, row_count, score, shaded_grid
from explorer.specs import declared
from explorer.wording import listed

_CROSS_CLUSTERS, _CROSS_CLASSES = 30, 20
_NAMED_FEATURES = 60


def trust_section(
    result: Result, widths: Silhouettes, stability: Stability | None, classes: ClassAgreement | None
) -> Html:
    tiles = [(_("Silhouette (sampled)") if widths.sampled else _("Silhouette"), score(widths.mean))]
    by_terms = result.features.of_terms and not result.space.components
    meaning = _(
        "Silhouettes, by {metric} distance, run from −1 to 1: near 1 a row is much closer to its "
        "own cluster than to any other, and near 0 it lies between two."
    ).format(metric=_("cosine") if widths.metric == "cosine" else _("Euclidean"))
    low = _("Documents share few terms, so even clear topics score low.") if by_terms else ""
    remarks = [note(meaning, low, widths.note)]
    if stability:
        stable = np.count_nonzero(stability.cluster_means >= STABLE)
        share = _("{count:,} of {total:,}").format(count=stable, total=result.cluster_count)
        tiles += [(_("Stability"), score(stability.mean)), (_("Stable clusters"), share)]
        threshold = _("From {score} it counts as stable.").format(score=STABLE)
        remarks.append(note(stability.note, threshold))
    elif result.fit.stability is not None:
        tiles.append((_("Rows that keep their cluster"), percent(result.fit.stability)))
        remarks.append(note(_("Stability was measured by clustering a few resamples of the rows.")))
    if result.fit.structure is Structure.NATURAL and widths.mean < APART and not by_terms:
        remarks.append(note(_("Long or curved groups score low even with gaps between them.")))
    said = verdict(result) and tag(
        "p", tag("b", _("Verdict: {verdict}.").format(verdict=verdict(result)))
    )
    sections = [tag("h2", _("How far to trust them")), said, pairs("tiles", tiles), remarks]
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
        (_("Adjusted Rand index"), score(classes.ari)),
        (_("NMI"), score(classes.nmi)),
        (_("Purity"), score(classes.purity)),
        (_("Entropy"), score(classes.entropy)),
    ]
    over = ngettext(
        "Over the {count:,} row with a cluster and a class.",
        "Over the {count:,} rows with a cluster and a class.",
        classes.rows,
    )
    largest = _("Below are the {count} largest clusters.") if shown < result.cluster_count else ""
    remark = note(
        over.format(count=classes.rows),
        _("A perfect match scores 0 for entropy and 1 for the others."),
        largest.format(count=shown),
    )
    heading = tag("h3", _("Agreement with {column}").format(column=classes.column))
    return join([heading, pairs("tiles", tiles), remark, table])


def _main_classes(counts: Ints, names: tuple[str, ...]) -> str:
    main = [j for j in np.argsort(-counts, kind="stable")[:4] if counts[j]]
    parts = [(names[j], counts[j]) for j in main]
    parts.append((_("others"), counts.sum() - counts[main].sum()))
    return _(", ").join(f"{name} ({row_count(int(count))})" for name, count in parts if count)


def settings_section(result: Result, command: str | None) -> Html:
    method, fit, features = result.settings.spec(), result.fit, result.features
    width, reduced = len(features.names), result.space.components
    terms = ngettext("{count:,} term", "{count:,} terms", width).format(count=width)
    components = ngettext("{count:,} component", "{count:,} components", reduced)
    s = _("{s:.6g} (chosen automatically)") if not getattr(method, "s", None) else "{s:.6g}"
    rows = _("{count:,} clustered, of {total:,} in the file")
    options = [
        field.describe(value)
        for name, field in declared(type(method)).items()
        if (value := getattr(method, name)) is not None and name != "s"
    ]
    treated: dict[str, list[str]] = {}
    for name, treatment in features.treatments.items():
        treated.setdefault(treatment, []).append(name)
    scalings = [
        _("{scale}: {columns}").format(scale=scale, columns=listed(names, _NAMED_FEATURES))
        for scale, names in treated.items()
    ]
    facts = [
        (_("Method"), _(method.title)),
        (_("Width s"), fit.convex and s.format(s=fit.convex.s)),
        (_("Options"), _(", ").join(options)),
        (_("Rows"), rows.format(count=result.sizes.sum(), total=result.table.row_count)),
        (_("Features"), terms if features.of_terms else listed(features.names, _NAMED_FEATURES)),
        (_("Scaling"), [tag("div", line) for line in scalings]),
        (_("Reduced to"), reduced and components.format(count=reduced)),
        (_(fit.criterion_name), f"{fit.criterion:,.8g}"),
        (_("Iterations"), fit.iterations and f"{fit.iterations:,}"),
        (_("Status"), certainty(result)),
        (_("Notes"), [tag("div", text) for text in result.notes]),
    ]
    again = command and [tag("h3", _("To get these clusters again")), tag("pre", command)]
    return join([tag("h2", _("Settings")), pairs("facts", facts), again])
