"""One self-contained, printable page about a result."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from explorer import __version__
from explorer.analysis.explain.detail import ClusterDetail, Details, TypicalRow
from explorer.analysis.explain.profiles import ClusterProfile, Profiles, profiles
from explorer.analysis.explain.summary import certainty, headline, is_settled
from explorer.analysis.explain.trust import (
    Silhouettes,
    Stability,
    class_agreement,
    silhouettes,
)
from explorer.analysis.explain.verdict import meaning
from explorer.analysis.pipeline import survey_counts
from explorer.analysis.result import Result
from explorer.data.write.atomic import atomic_write
from explorer.language import _, ngettext
from explorer.monitor import checkpoint
from explorer.outputs.guard import refuse_input
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_charts import counts_section
from explorer.outputs.report_evidence import settings_section, trust_section
from explorer.outputs.report_parts import (
    cluster_colour,
    cluster_label,
    histogram,
    note,
    pairs,
    row_count,
    score,
    shaded_grid,
    size_bar,
)
from explorer.palette import HEAT_SATURATION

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
        tag("title", _("Clusters in {file}").format(file=result.table.name)),
        tag("style", Html(files("explorer.outputs").joinpath("report.css").read_text("utf-8"))),
    )
    body = tag(
        "body",
        _header(result),
        tag("div.figures", (_figure(caption, png) for caption, png in figures.items())),
        _overview(result, described, widths, stability),
        _cards(result, described),
        _heat_map(result, described),
        counts_section(result, survey_counts(result)),
        trust_section(result, widths, stability, classes),
        settings_section(result, command),
        tag("footer", _("Made with Cluster Explorer {version}.").format(version=__version__)),
    )
    # Translators: the code of your language, which tells a browser which fonts to use.
    page = "<!doctype html>\n" + tag("html", head, body, lang=_("en"))
    with atomic_write(Path(path)) as temporary:
        temporary.write_bytes(page.encode(errors="replace"))


def _header(result: Result) -> Html:
    within, status = result.settings.within, certainty(result)
    count = int(result.sizes.sum())
    lead = ngettext("{count:,} row in {clusters}", "{count:,} rows in {clusters}", count)
    warning = _("This is not a final answer ({status}). The clusters may yet change.")
    return tag(
        "header",
        tag("p.eyebrow", _("Cluster report")),
        tag("h1", result.table.name, within and f": {within.title}"),
        tag("p.lead", lead.format(count=count, clusters=headline(result))),
        meaning(result) and tag("p", meaning(result)),
        not is_settled(result) and tag("p.warning", warning.format(status=status)),
        size_bar(result),
    )


def _figure(caption: str, png: bytes) -> Html:
    source = "data:image/png;base64," + b64encode(png).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def _shown(result: Result, most: int) -> tuple[list[int], str]:
    """The clusters that a section has room for, and a sentence about the others."""
    count = result.cluster_count
    clusters = [c for c in range(count) if c < most or result.given_name(c)]
    if len(clusters) > most:
        others = _("Shown are the {most} largest of {count:,} clusters and those with names.")
    else:
        others = _("Shown are the {most} largest of {count:,} clusters.")
    return clusters, others.format(most=most, count=count) if len(clusters) < count else ""


def _overview(
    result: Result, described: Profiles, widths: Silhouettes, stability: Stability | None
) -> Html:
    clusters, rest = _shown(result, LISTED)
    figures = {_("Silhouette"): widths.cluster_means} if len(widths.points) else {}
    figures |= {_("Stability"): stability.cluster_means} if stability else {}
    head = tag(
        "tr",
        tag("th", _("Cluster")),
        tag("th", _("What sets it apart")),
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
    return join(
        [tag("h2", _("The clusters")), table, note(rest, rest and _("The summary CSV has all."))]
    )


def _cards(result: Result, described: Profiles) -> Html:
    clusters, rest = _shown(result, CARDS)
    details, sampled = Details(result), False
    cards: list[Html] = []
    for cluster in clusters:
        checkpoint(_("Writing the report"), len(cards) / len(clusters))
        detail = details.of(cluster, described.clusters[cluster])
        cards.append(_card(result, cluster, described.clusters[cluster], detail))
        sampled |= detail.sampled
    key = _("Each cluster is drawn in its colour, over the other clusters in grey.")
    remarks = note(
        rest,
        key if not result.features.of_terms and result.cluster_count > 1 else "",
        _("Distributions and shares are drawn from a sample of the rows.") if sampled else "",
    )
    return join([tag("h2", _("Profiles")), remarks, tag("div.cards", cards)])


def _card(result: Result, cluster: int, profile: ClusterProfile, detail: ClusterDetail) -> Html:
    fill, size = cluster_colour(result, cluster), row_count(profile.size)
    facts: list[tuple[str, object]] = [(each.column, each.text) for each in detail.make_up[:4]]
    if result.features.of_terms:
        similarity = _("{isim:.3f} within (ISim), {esim:.3f} to the rest (ESim)")
        distinct = list({row.text[:_EXCERPT]: row for row in detail.typical}.values())
        facts = [
            (_("Descriptive"), _(", ").join(pair[0] for pair in profile.descriptive)),
            (_("Discriminating"), _(", ").join(pair[0] for pair in profile.discriminating)),
            (_("Similarity"), similarity.format(isim=profile.isim, esim=profile.esim)),
            *facts,
            (_("Typical"), [_excerpt(row) for row in distinct[:2]]),
        ]
    else:
        facts.append((_("Typical rows"), _(", ").join(row.name for row in detail.typical[:4])))
    if result.given_name(cluster):
        size = _("cluster {number} · {rows}").format(number=cluster + 1, rows=size)
    histograms = [histogram(each, fill) for each in detail.histograms[:3]]
    return tag(
        "article.card",
        tag("h3", result.title(cluster), tag("small", size)),
        histograms and tag("div.histograms", histograms),
        pairs("facts", facts),
        style=f"border-top-color:{fill}",
    )


def _excerpt(row: TypicalRow) -> Html:
    return tag("div", tag("b", row.name), " ", row.text[:_EXCERPT], row.text[_EXCERPT:] and "…")


def _heat_map(result: Result, described: Profiles) -> Html:
    clusters, rest = _shown(result, MAPPED)
    columns = described.heat_columns
    texts = [[described.heat_text(c, j) for j in range(len(columns))] for c in clusters]
    labels = [cluster_label(result, cluster) for cluster in clusters]
    key = (
        _(
            "Each cell is a cluster's mean weight of a term: "
            "orange above the overall mean, blue below."
        )
        if result.features.of_terms
        else _(
            "Each cell is a cluster's mean, in the file's units: "
            "orange above the overall mean, blue below."
        )
    )
    grid = shaded_grid(labels, columns, texts, described.heat[clusters] / HEAT_SATURATION)
    return join([tag("h2", _("Side by side")), note(key, rest, described.note), grid])
