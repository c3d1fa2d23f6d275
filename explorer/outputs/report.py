"""One self-contained, printable page about a result."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import numpy as np

from explorer import __version__
from explorer.analysis.detail import ClusterDetail, Details
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.profiles import ClusterProfile, Profiles, profiles
from explorer.analysis.result import Result
from explorer.analysis.summary import certainty, counted, headline
from explorer.analysis.trust import (
    ClassAgreement,
    Silhouettes,
    Stability,
    class_agreement,
    silhouettes,
)
from explorer.analysis.units import plain_number
from explorer.data.atomic import atomic_write
from explorer.monitor import checkpoint
from explorer.outputs.guard import refuse_input
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_parts import (
    cluster_colour,
    cluster_label,
    histogram,
    note,
    pairs,
    score,
    shaded_grid,
    size_bar,
)

LISTED = 200  # the largest clusters get a line each,
MAPPED = 30  # a row in the heat map,
CARDS = 12  # and a card. Named clusters always get all three.
_NAMED_FEATURES = 60
_EXCERPT = 160
# Even if some text did slip through as markup, the page could run and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    result: Result,
    path: Path,
    figures: Mapping[str, bytes],
    command: str | None,
    stability: Stability | None = None,
    *,
    overwrite_input: bool = False,
) -> None:
    """`figures` are PNG images by caption; the first is shown largest."""
    if not overwrite_input:
        refuse_input(path, result.table)
    described, widths, classes = profiles(result), silhouettes(result), class_agreement(result)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Clusters in {result.table.name}"),
        tag("style", Html(files("explorer.outputs").joinpath("report.css").read_text("utf-8"))),
    )
    body = tag(
        "body",
        _header(result),
        tag("div.figures", (_figure(caption, png) for caption, png in figures.items())),
        _overview(result, described, widths, stability),
        _cards(result, described),
        _heat_map(result, described),
        _trust(result, widths, stability, classes),
        _settings(result, command),
        tag("footer", f"Made with Cluster Explorer {__version__}."),
    )
    page = "<!doctype html>\n" + tag("html", head, body, lang="en")
    with atomic_write(Path(path)) as temporary:
        temporary.write_bytes(page.encode(errors="replace"))


def _header(result: Result) -> Html:
    within, status = result.settings.within, certainty(result)
    uncertain = bool(status) and not status.startswith("certified")
    return tag(
        "header",
        tag("p.eyebrow", "Cluster report"),
        tag("h1", result.table.name, within and f": {within.title}"),
        tag("p.lead", f"{counted(int(result.sizes.sum()), 'row')} in {headline(result)}"),
        uncertain
        and tag(
            "p.warning", f"This is not a final answer ({status}). The clusters may yet change."
        ),
        size_bar(result),
    )


def _figure(caption: str, png: bytes) -> Html:
    source = "data:image/png;base64," + b64encode(png).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def _shown(result: Result, most: int) -> tuple[list[int], str]:
    """The clusters that a section has room for, and a sentence about the others."""
    count = result.cluster_count
    clusters = [c for c in range(count) if c < most or result.given_name(c)]
    named = " and those with names" if len(clusters) > most else ""
    return clusters, (
        f"Shown are the {most} largest of {count:,} clusters{named}."
        if len(clusters) < count
        else ""
    )


def _overview(
    result: Result, described: Profiles, widths: Silhouettes, stability: Stability | None
) -> Html:
    clusters, rest = _shown(result, LISTED)
    figures = {"Silhouette": widths.cluster_means} if len(widths.points) else {}
    figures |= {"Stability": stability.cluster_means} if stability else {}
    head = tag(
        "tr",
        tag("th", "Cluster"),
        tag("th", "Who is in it"),
        (tag("th.number", n) for n in figures),
    )
    lines = (
        tag(
            "tr",
            tag("th", cluster_label(result, cluster), scope="row"),
            tag("td", described.clusters[cluster].sentence),
            (tag("td.number", score(values[cluster])) for values in figures.values()),
        )
        for cluster in clusters
    )
    table = tag("div.scroll", tag("table.wide", tag("thead", head), tag("tbody", lines)))
    return join([tag("h2", "The clusters"), table, note(rest, rest and "The summary CSV has all.")])


def _cards(result: Result, described: Profiles) -> Html:
    clusters, rest = _shown(result, CARDS)
    details, cards, sampled = Details(result), [], False
    for cluster in clusters:
        checkpoint("Writing the report", len(cards) / len(clusters))
        detail = details.of(cluster, described.clusters[cluster])
        cards.append(_card(result, cluster, described.clusters[cluster], detail))
        sampled |= detail.sampled
    key = "Each cluster is drawn in its colour, over the other clusters in grey."
    remarks = note(
        rest,
        key if not result.features.documents and result.cluster_count > 1 else "",
        ("Distributions and shares are drawn from a sample of the rows." if sampled else ""),
    )
    return join([tag("h2", "Profiles"), remarks, tag("div.cards", cards)])


def _card(result: Result, cluster: int, profile: ClusterProfile, detail: ClusterDetail) -> Html:
    fill, documents = cluster_colour(result, cluster), result.features.documents
    facts: list[tuple[str, object]] = []
    if documents:
        facts += [
            ("Descriptive", ", ".join(term for term, _ in profile.descriptive)),
            ("Discriminating", ", ".join(term for term, _ in profile.discriminating)),
            (
                "Similarity",
                f"{profile.isim:.3f} within (ISim), {profile.esim:.3f} to the rest (ESim)",
            ),
        ]
    facts += [(column.column, column.text) for column in detail.make_up[:4]]
    if documents:
        excerpts = [
            tag(
                "div",
                tag("b", row.name),
                " ",
                row.text[:_EXCERPT],
                ("…" if len(row.text) > _EXCERPT else ""),
            )
            for row in detail.typical[:2]
        ]
        facts.append(("Typical", excerpts))
    else:
        facts.append(("Typical rows", ", ".join(row.name for row in detail.typical[:4])))
    number = f"cluster {cluster + 1} · " if result.given_name(cluster) else ""
    return tag(
        "article.card",
        tag("h3", result.title(cluster), tag("small", number + counted(profile.size, "row"))),
        not documents
        and tag("div.histograms", (histogram(h, fill) for h in detail.histograms[:3])),
        pairs("facts", facts),
        style=f"border-top-color:{fill}",
    )


def _heat_map(result: Result, described: Profiles) -> Html:
    clusters, rest = _shown(result, MAPPED)
    means = described.heat_means[clusters]
    if result.features.documents:
        what, texts = "mean weight of a term", [[f"{m:.2f}" for m in row] for row in means]
    else:
        # A value one spread away sets the digits, so that a column's cells can be told apart.
        spans = np.fmax.reduce(means) - np.fmin.reduce(means)
        what = "mean, in the file's units"
        texts = [list(map(plain_number, row, row + spans)) for row in means]
    labels = [cluster_label(result, cluster) for cluster in clusters]
    key = f"Each cell is a cluster's {what}: orange above the overall mean, blue below."
    return join(
        [
            tag("h2", "Side by side"),
            note(key, rest, described.note),
            shaded_grid(labels, described.heat_columns, texts, described.heat[clusters] / 1.5),
        ]
    )


def _trust(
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
    clusters = list(range(min(MAPPED, result.cluster_count)))
    counts = cross.counts[clusters]
    columns = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:MAPPED])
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
            f"The table is cut to the {MAPPED} largest clusters and their main classes."
            if cut
            else ""
        ),
    )
    return join(
        [tag("h3", f"Agreement with {classes.column}"), pairs("tiles", tiles), remark, grid]
    )


def _settings(result: Result, command: str | None) -> Html:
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
        (
            fit.criterion_name.capitalize() if fit.criterion_name.islower() else fit.criterion_name,
            f"{fit.criterion:,.8g}",
        ),
        ("Iterations", fit.iterations and f"{fit.iterations:,}"),
        ("Status", certainty(result)),
        ("Notes", [tag("div", text) for text in result.notes]),
    ]
    again = command and [tag("h3", "To get these clusters again"), tag("pre", command)]
    return join([tag("h2", "Settings"), pairs("facts", facts), again])
