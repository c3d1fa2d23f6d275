"""The report's small pictures and tables."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from explorer.analysis.explain.detail import Histogram
from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.language import _, ngettext
from explorer.numerals import plain_number
from explorer.outputs.markup import Html, join, tag
from explorer.palette import UNASSIGNED, colour
from explorer.parallel import blocks

_GRID_COLUMNS = 10  # as many as a printed page takes
_BAR_CLUSTERS = 100
_LOW, _MIDDLE, _HIGH = np.array([[94, 160, 214], [246, 247, 248], [238, 138, 84]])


def cluster_colour(result: Result, cluster: int) -> str:
    return colour(result.identity(cluster))


def cluster_label(result: Result, cluster: int) -> Html:
    dot = tag("span.dot", style=f"background:{cluster_colour(result, cluster)}")
    return tag("span.label", dot, tag("span", result.title(cluster)))


def breakable(name: str) -> Html:
    """Let a name such as body_mass_g wrap at its underscores."""
    return join((part, tag("wbr")) for part in re.split("(?<=_)", name))


def size_bar(result: Result) -> Html:
    parts = [
        (int(size), cluster_colour(result, cluster), result.title(cluster))
        for cluster, size in enumerate(result.sizes[:_BAR_CLUSTERS])
    ]
    if others := int(result.sizes[_BAR_CLUSTERS:].sum()):
        parts.append((others, UNASSIGNED, _("Smaller clusters")))
    spans = (
        tag("span", style=f"flex:{size};background:{fill}", title=f"{title}: {size:,}")
        for size, fill, title in parts
    )
    return tag("div.sizes", spans, role="img", aria_label=_("The clusters' sizes"))


def pairs(kind: str, entries: Iterable[tuple[str, object]]) -> Html:
    """Labelled values, as "tiles" or as "facts". Empty ones are left out."""
    rows = [(tag("dt", label), tag("dd", value)) for label, value in entries if value]
    return tag(f"dl.{kind}", (tag("div", row) if kind == "tiles" else row for row in rows))


def note(*sentences: str) -> Html | None:
    return tag("p.note", " ".join(filter(None, sentences))) if any(sentences) else None


def row_count(count: int) -> str:
    return ngettext("{count:,} row", "{count:,} rows", count).format(count=count)


def score(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:z.2f}".replace("-", "−")


def histogram(shown: Histogram, fill: str) -> Html:
    """The cluster's distribution over that of the rest."""
    top = max(shown.inside.max(), shown.rest.max(), 1e-12)

    def steps(shares: Floats, fill: str, opacity: float) -> Html:
        path = "".join(f"V{100 - 100 * share / top:.1f}h1" for share in shares)
        return tag("path", d=f"M0 100{path}V100z", fill=fill, fill_opacity=opacity)

    low, high = float(shown.edges[0]), float(shown.edges[-1])
    if (shown.edges % 1 == 0.5).all():  # Bins of whole numbers end half a unit past them.
        low, high = low + 0.5, high - 0.5
    picture = tag(
        "svg",
        steps(shown.rest, UNASSIGNED, 0.4),
        steps(shown.inside, fill, 0.8),
        viewBox=f"0 0 {len(shown.inside)} 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=_("{name}, in this cluster and in the rest").format(name=shown.name),
    )
    ends = tag(
        "div.ends", tag("span", plain_number(low, high)), tag("span", plain_number(high, low))
    )
    return tag("div", tag("span", breakable(shown.name)), picture, ends)


def shaded_grid(
    rows: Sequence[str], columns: Sequence[str], texts: Sequence[Sequence[str]], shades: Floats
) -> Html:
    """Cells from blue at a shade of -1 to orange at 1, cut into tables that fit the page."""

    def cell(row: int, column: int) -> Html:
        shade = float(np.clip(shades[row, column], -1, 1))
        mixed = _MIDDLE + abs(shade) * ((_HIGH if shade > 0 else _LOW) - _MIDDLE)
        fill = bytes(mixed.round().astype(np.uint8)).hex()
        return tag("td", texts[row][column], style=f"background:#{fill}")

    def table(shown: range) -> Html:
        head = tag("tr", tag("th"), (tag("th", breakable(columns[j]), scope="col") for j in shown))
        body = (
            tag("tr", tag("th", title, scope="row"), (cell(i, j) for j in shown))
            for i, title in enumerate(rows)
        )
        return tag("div.scroll", tag("table.grid", tag("thead", head), tag("tbody", body)))

    tables = max(1, -(-len(columns) // _GRID_COLUMNS))
    parts = blocks(len(columns), max(1, -(-len(columns) // tables)))
    return join(table(range(part.start, part.stop)) for part in parts)
