"""What the selected cluster is, in words, distributions and typical rows."""

from collections.abc import Iterable
from html import escape

from PySide6.QtCore import QEvent, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QTextBrowser

from explorer.analysis.explain.detail import ClusterDetail, Details, TypicalRow
from explorer.analysis.explain.profiles import ClusterProfile, Profiles
from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work, shared_profiles
from explorer.gui.plots.histogram import HEIGHT, histogram_image
from explorer.gui.state.session import Session
from explorer.gui.widgets import column
from explorer.language import _
from explorer.palette import colour

MOST_SUMMARIES = 30
EXCERPT = 160


class ProfilePanel(ResultPanel):
    lane = "views"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Result, Profiles, list[int], ClusterDetail | None] | None = None
        self._opened: set[int] = set()  # the typical rows that are shown in full
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName(_("Profile of the selected cluster"))
        self.page.document().setDocumentMargin(8)
        self.page.anchorClicked.connect(self._follow)
        self.set_content(column(self.page))
        session.selection.changed.connect(self.refresh)

    def inputs(self) -> object:
        return self.session.selection.identities

    def work(self, result: Result) -> Work:
        clusters = self.session.selection.clusters

        def describe() -> object:
            found = shared_profiles(result)
            if len(clusters) != 1:
                return found, clusters or list(range(result.cluster_count)), None
            return found, clusters, Details(result).of(clusters[0], found.clusters[clusters[0]])

        return describe if result.cluster_count else _("No cluster was found.")

    def present(
        self, result: Result, answer: tuple[Profiles, list[int], ClusterDetail | None]
    ) -> None:
        self._shown, self._opened = (result, *answer), set()
        self._write()

    def forget(self) -> None:
        self._shown = None

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._write()

    def _follow(self, link: QUrl) -> None:
        number = int(link.path())
        if link.scheme() == "cluster":
            self.session.selection.select_clusters([number])
            return
        self._opened ^= {number}
        scroll = self.page.verticalScrollBar().value()
        self._write()
        self.page.verticalScrollBar().setValue(scroll)

    def _write(self) -> None:
        if not self._shown:
            return
        result, found, clusters, detail = self._shown
        self.page.document().clear()
        parts = [_summary(result, c, found.clusters[c]) for c in clusters[:MOST_SUMMARIES]]
        if len(clusters) > MOST_SUMMARIES:
            parts.append(_muted(_("Select a cluster above to read about the others.")))
        if detail:
            profile = found.clusters[clusters[0]]
            parts += self._distributions(profile, detail, colour(result.identity(clusters[0])))
            parts += _terms(profile)
            parts += _section(_("Most typical rows"), map(self._typical, detail.typical))
            made_up = (_entry(escape(other.column), escape(other.text)) for other in detail.make_up)
            parts += _section(_("Columns not clustered on"), made_up)
            parts.append(_muted(detail.note))
        palette = self.palette()
        self.page.document().setDefaultStyleSheet(
            "p { margin: 0 0 7px } h4 { margin: 10px 0 4px; font-size: medium }"
            f".muted {{ color: {palette.placeholderText().color().name()} }}"
            f"a {{ text-decoration: none; color: {palette.link().color().name()} }}"
        )
        self.page.setHtml("".join(parts))

    def _distributions(
        self, profile: ClusterProfile, detail: ClusterDetail, shade: str
    ) -> list[str]:
        width = max(120, self.width() - 44)
        muted, parts = self.palette().placeholderText().color(), []
        for index, (feature, bars) in enumerate(
            zip(profile.features, detail.histograms, strict=False)
        ):
            image = histogram_image(bars, shade, muted, width, self.devicePixelRatioF())
            kind, name = QTextDocument.ResourceType.ImageResource, f"histogram:{index}"
            self.page.document().addResource(kind, QUrl(name), image)
            picture = f'<img src="{name}" width="{width}" height="{HEIGHT}">'
            figures = f"<span class=muted>{escape(feature.figures)}</span>"
            parts.append(f"<p>{escape(feature.name)} {figures}<br>{picture}</p>")
        return _section(_("Against the rest (grey)"), parts)

    def _typical(self, typical: TypicalRow) -> str:
        text, link = escape(typical.text[:EXCERPT]), f' <a href="row:{typical.row}">'
        if typical.row in self._opened:
            text = escape(typical.text).replace("\n", "<br>") + link + _("less") + "</a>"
        elif len(typical.text) > EXCERPT:
            text += "…" + link + _("more") + "</a>"
        return _entry(escape(typical.name), text)


def _summary(result: Result, cluster: int, profile: ClusterProfile) -> str:
    dot = f'<span style="color:{colour(result.identity(cluster))}">●</span>'
    title = f'<a href="cluster:{cluster}"><b>{escape(result.title(cluster))}</b></a>'
    return f"<p>{dot} {title}<br>{escape(profile.sentence)}</p>"


def _terms(profile: ClusterProfile) -> list[str]:
    if profile.isim is None:
        return []
    lists = {
        _("Descriptive terms"): profile.descriptive,
        _("Discriminating terms"): profile.discriminating,
    }
    similar = _("ISim {inside:.3f} inside · ESim {outside:.3f} to the rest")
    parts = [_muted(similar.format(inside=profile.isim, outside=profile.esim))]
    for title, terms in lists.items():
        shares = (
            f"{escape(term)}&nbsp;<span class=muted>{share:.1%}</span>" for term, share in terms
        )
        parts += _section(title, [f"<p>{', '.join(shares)}</p>"])
    return parts


def _muted(text: str) -> str:
    return f"<p class=muted>{escape(text)}</p>"


def _entry(title: str, text: str) -> str:
    return f"<p><b>{title}</b> <span class=muted>{text}</span></p>"


def _section(title: str, parts: Iterable[str]) -> list[str]:
    parts = list(parts)
    return [f"<h4>{title}</h4>", *parts] if parts else []
