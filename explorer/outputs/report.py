"""One self-contained, printable page about a result."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import numpy as np

from explorer import __version__
from explorer.analysis.explain.detail import ClusterDetail, Details
from explorer.analysis.explain.profiles import ClusterProfile, Profiles, profiles
from explorer.analysis.explain.summary import certainty, headline
from explorer.analysis.explain.trust import (
    Silhouettes,
    Stability,
    class_agreement,
    silhouettes,
)
from explorer.analysis.result import Result
from explorer.data.write.atomic import atomic_write
from explorer.monitor import checkpoint
from explorer.numerals import plain_number
from explorer.outputs.guard import refuse_input
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_evidence import settings_section, trust_section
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
from explorer.wording import counted

LISTED = 200  # the largest clusters get a line each,
MAPPED = 30  # a row in the heat map,
CARDS = 12  # and a card. Named clusters always get all three.
_EXCERPT = 160
# Even if some text did slip through as markup, the page could run and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    result: Result,
    path: Path,
    figures: Mapping[str, bytes],
    command: str | None,
    stability: Stability | None = None,
) -> None:
    """`figures` are PNG images by caption; the first is shown largest."""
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
        trust_section(result, widths, stability, classes),
        settings_section(result, command),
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
        tag("th", "What sets it apart"),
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
    details, sampled = Details(result), False
    cards: list[Html] = []
    for cluster in clusters:
        checkpoint("Writing the report", len(cards) / len(clusters))
        detail = details.of(cluster, described.clusters[cluster])
        cards.append(_card(result, cluster, described.clusters[cluster], detail))
        sampled |= detail.sampled
    key = "Each cluster is drawn in its colour, over the other clusters in grey."
    remarks = note(
        rest,
        key if not result.features.of_terms and result.cluster_count > 1 else "",
        "Distributions and shares are drawn from a sample of the rows." if sampled else "",
    )
    return join([tag("h2", "Profiles"), remarks, tag("div.cards", cards)])


def _card(result: Result, cluster: int, profile: ClusterProfile, detail: ClusterDetail) -> Html:
    fill, documents = cluster_colour(result, cluster), result.features.of_terms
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
        distinct = list({row.text[:_EXCERPT]: row for row in detail.typical}.values())
        excerpts = [
            tag(
                "div",
                tag("b", row.name),
                " ",
                row.text[:_EXCERPT],
                "…" if len(row.text) > _EXCERPT else "",
            )
            for row in distinct[:2]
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
    if result.features.of_terms:
        what, texts = "mean weight of a term", [[f"{m:.3f}" for m in row] for row in means]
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
