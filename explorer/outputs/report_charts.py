"""The report's tree of clusters, and its chart of quality against their number."""

from explorer.analysis.methods.base import Survey
from explorer.analysis.result import Result
from explorer.language import _
from explorer.numerals import percent, plain_number
from explorer.outputs.markup import Html, join, tag
from explorer.outputs.report_parts import cluster_colour

TREE_CLUSTERS = 40
_WIDTH, _HEIGHT = 480, 260
_LINE, _BRANCHES, _NAME = 22, 250, 24  # a leaf's height, the tree's width, and a name's letters


def counts_section(result: Result, survey: Survey | None) -> Html | None:
    figures = [figure for figure in (_tree(result), survey and _chart(result, survey)) if figure]
    if not figures:
        return None
    return join([tag("h2", _("How many clusters")), tag("div.charts", figures)])


def _figure(shapes: list[Html], height: int, caption: str) -> Html:
    picture = tag("svg", shapes, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=caption)
    return tag("figure", picture, tag("figcaption", caption))


def _tree(result: Result) -> Html | None:
    splits = result.fit.splits
    if (
        not splits
        or not 1 < result.cluster_count <= TREE_CLUSTERS
        or len(splits.nodes) >= TREE_CLUSTERS
    ):
        return None
    split_of = {node: split for split, node in enumerate(splits.nodes.tolist())}
    cluster_of = {node: cluster for cluster, node in enumerate(splits.leaves.tolist())}
    shapes: list[Html] = []
    leaves: list[int] = []

    def draw(node: int) -> tuple[float, float]:
        """Draws a node's branches, and returns its place."""
        if (split := split_of.get(node)) is None:
            leaves.append(node)
            y = _LINE * (len(leaves) - 0.5)
            if node in cluster_of:
                shapes.append(_leaf(result, cluster_of[node], y))
            return _BRANCHES, y
        x = round(10 + (_BRANCHES - 10) * split / len(splits.nodes), 1)
        (x1, y1), (x2, y2) = draw(2 * split + 1), draw(2 * split + 2)
        shapes.append(tag("path", d=f"M{x1} {y1}H{x}V{y2}H{x2}"))
        return x, (y1 + y2) / 2

    draw(0)
    caption = _(
        "The tree of clusters, with their shares of the rows. Earlier splits are further left."
    )
    return _figure(shapes, _LINE * len(leaves), caption)


def _leaf(result: Result, cluster: int, y: float) -> Html:
    title, share = result.title(cluster), result.sizes[cluster] / result.sizes.sum()
    name = title if len(title) <= _NAME else title[: _NAME - 1] + "…"
    dot = tag("circle", cx=_BRANCHES + 5, cy=y, r=5, fill=cluster_colour(result, cluster))
    return join([dot, tag("text", f"{name} · {percent(share)}", x=_BRANCHES + 16, y=y + 4)])


def _chart(result: Result, survey: Survey) -> Html | None:
    counts, qualities = survey.counts, survey.qualities
    if len(counts) < 2:
        return None
    left, right, top, bottom = 60, _WIDTH - 16, 26, _HEIGHT - 40
    low, high = min(qualities), max(qualities)
    first, last = counts[0], counts[-1]
    xs = [round(left + 12 + (right - left - 12) * (k - first) / (last - first), 1) for k in counts]
    ys = [
        round(bottom - 12 - (bottom - 12 - top) * (q - low) / (high - low or 1), 1)
        for q in qualities
    ]
    shapes = [
        tag("path", d=f"M{left} {top}V{bottom}H{right}"),
        tag("path", d="M" + "L".join(f"{x} {y}" for x, y in zip(xs, ys, strict=True))),
        tag("text", survey.quality_name, x=0, y=12),
        tag("text.end", plain_number(high, low), x=left - 6, y=top + 4),
        tag("text.end", plain_number(low, high), x=left - 6, y=bottom - 8),
        tag("text.middle", _("clusters"), x=(left + right) / 2, y=_HEIGHT - 4),
    ]
    suggested, labelled = {count for _position, count in survey.best}, -_WIDTH * 1.0
    for count, x, y in zip(counts, xs, ys, strict=True):
        shapes.append(tag("circle.point", cx=x, cy=y, r=5 if count == result.cluster_count else 2))
        if count in suggested:
            shapes.append(tag("circle.ring", cx=x, cy=y, r=8))
        if x - labelled >= 20:
            shapes.append(tag("text.middle", str(count), x=(labelled := x), y=bottom + 16))
    caption = _(
        "Quality against the number of clusters, as the method estimates it to compare counts. "
        "Rings mark the suggested counts, and a large dot the one in this report."
    )
    return _figure(shapes, _HEIGHT, caption)
