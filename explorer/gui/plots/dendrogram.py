"""The tree of clusters, drawn from its root on the left, with the earlier splits nearer the root.

It never scrolls. Branches that there is no room for are folded, and each can be opened on its own.
"""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from explorer.analysis.result import Result
from explorer.gui.plots.base import elided, faded, small_font
from explorer.gui.plots.branches import Branch
from explorer.gui.widgets import tip
from explorer.language import _, ngettext
from explorer.numerals import percent, plain_number
from explorer.palette import colour

MARGIN, STEM, WEDGE = 4, 14, 12
TALLEST_ROW = 34
TREE_SHARE = 0.36  # of the width
MOST_STRIPES = 60


def _clusters(branch: Branch) -> str:
    count = len(branch.clusters)
    return ngettext("{count:,} cluster", "{count:,} clusters", count).format(count=count)


class Dendrogram(QWidget):
    picked = Signal(list)  # clusters
    moved = Signal()  # the current branch, or the one that is open

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.top: Branch | None = None  # what is open
        self.current: Branch | None = None
        self.tips: list[Branch] = []
        self.places: dict[Branch, QPointF] = {}
        self._titles: Sequence[str] = ()
        self._selected: set[int] = set()
        self._row = 0.0
        self.setAccessibleName(_("Tree of clusters"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(60)

    def show_tree(self, result: Result | None, root: Branch | None, titles: Sequence[str]) -> None:
        self.result, self._titles, self.current = result, titles, None
        self.open(root)

    def open(self, top: Branch | None) -> None:
        self.top = top
        self._place()
        self.moved.emit()

    def show_selected(self, clusters: Sequence[int]) -> None:
        self._selected = set(clusters)
        if not (self.current and self._is_selected(self.current)):
            same = (branch for branch in self.places if set(branch.clusters) == self._selected)
            self.current = next(same, None)
        self.update()
        self.moved.emit()

    def describe(self, branch: Branch) -> str:
        assert self.result is not None and self.result.fit.splits is not None
        fit = self.result.fit
        rows = ngettext("{count:,} row ({share})", "{count:,} rows ({share})", branch.size)
        size = rows.format(count=branch.size, share=percent(branch.size / self.result.sizes.sum()))
        parts = [self._title(branch), size]
        if branch.children:
            gain = float(self.result.fit.splits.gains[branch.split])
            parts.append(
                _("split explains {share}").format(share=percent(gain))
                if fit.convex
                else _("split gains {gain}").format(gain=plain_number(gain))
            )
        return " · ".join(parts)

    def branch_at(self, place: QPointF) -> Branch | None:
        """The row of a tip, or among the lines the branch whose stem or fork is nearest."""
        if place.x() >= self._tips_x:
            row = math.floor((place.y() - MARGIN) / self._row) if self.tips else -1
            return self.tips[row] if 0 <= row < len(self.tips) else None

        def distance(branch: Branch) -> float:
            at, start = self.places[branch], self._start(branch)
            stem = math.hypot(max(start + 4 - place.x(), place.x() - at.x(), 0), place.y() - at.y())
            if branch in self.tips:
                return stem
            above, below = (self.places[child].y() for child in branch.children)
            beyond = max(above - place.y(), place.y() - below, 0)
            return min(stem, math.hypot(place.x() - at.x(), beyond))

        nearest = min(self.places, key=distance, default=None)
        return nearest if nearest and distance(nearest) < TALLEST_ROW / 2 else None

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        lines = []
        if branch := self.branch_at(QPointF(event.pos())):
            lines.append(self.describe(branch))
            if branch.children and branch in self.tips:
                lines.append(_("Double-click to open it."))
        QToolTip.showText(event.globalPos(), tip("\n".join(lines)), self)
        return True

    def resizeEvent(self, _event: object) -> None:
        self._place()
        self.moved.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        branch = self.branch_at(event.position())
        if event.button() != Qt.MouseButton.LeftButton and (
            branch is None or self._is_selected(branch)
        ):
            return  # the menu is for what is selected
        self._pick(branch, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        branch = self.branch_at(event.position())
        self.mousePressEvent(event)
        if branch and branch.children and branch in self.tips:
            self.open(branch)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, branch = Qt.Key, self.current
        if not self.top or event.key() not in (
            keys.Key_Left,
            keys.Key_Right,
            keys.Key_Up,
            keys.Key_Down,
        ):
            super().keyPressEvent(event)
            return
        if branch is None or branch not in self.places:
            branch = self.top
        elif event.key() == keys.Key_Left:
            if branch is self.top and branch.parent:
                self.open(branch.parent)
            branch = branch.parent or branch
        elif event.key() == keys.Key_Right:
            if branch.children and branch in self.tips:
                self.open(branch)
            branch = branch.children[0] if branch.children else branch
        else:
            own = [row for row, at in enumerate(self.tips) if at.clusters[0] in branch.clusters]
            row = own[0] - 1 if event.key() == keys.Key_Up else own[-1] + 1
            branch = self.tips[min(max(row, 0), len(self.tips) - 1)]
        self._pick(branch, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier), keep=True)

    def paintEvent(self, _event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(small_font())
            for branch in self.tips:
                self._paint_tip(painter, branch)
            for branch in self.places:
                self._paint_lines(painter, branch)
            if self.hasFocus():
                at = self.places.get(self.current) if self.current else None
                painter.setPen(QPen(self.palette().link(), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                if at:
                    painter.drawEllipse(at, 6.5, 6.5)
                else:
                    painter.drawRect(self.rect())

    @property
    def _tips_x(self) -> float:
        return TREE_SHARE * self.width()

    def _place(self) -> None:
        self.tips, self.places = [], {}
        if top := self.top:
            room = self.height() - 2 * MARGIN
            forks = top.unfolded(max(2, room // (self.fontMetrics().height() + 3)))
            self.tips = list(top.tips(forks))
            self._row = min(TALLEST_ROW, room / len(self.tips))
            for row, branch in enumerate(self.tips):
                self.places[branch] = QPointF(self._tips_x, MARGIN + (row + 0.5) * self._row)
            step = (self._tips_x - WEDGE - STEM) / max(1, len(forks))
            for rank, fork in reversed(list(enumerate(forks))):
                middle = sum(self.places[child].y() for child in fork.children) / 2
                self.places[fork] = QPointF(STEM + rank * step, middle)
        self.update()

    def _start(self, branch: Branch) -> float:
        return 0 if branch is self.top or not branch.parent else self.places[branch.parent].x()

    def _is_selected(self, branch: Branch) -> bool:
        return self._selected.issuperset(branch.clusters)

    def _pick(self, branch: Branch | None, adding: bool, keep: bool = False) -> None:
        self.current = branch
        clusters = set(branch.clusters if branch else ())
        if adding:
            drop = clusters <= self._selected and not keep
            clusters = self._selected - clusters if drop else self._selected | clusters
        self.picked.emit(sorted(clusters))

    def _title(self, branch: Branch) -> str:
        return _clusters(branch) if branch.children else self._titles[branch.clusters[0]]

    def _colour(self, cluster: int) -> QColor:
        assert self.result is not None
        return QColor(colour(self.result.identity(cluster)))

    def _paint_lines(self, painter: QPainter, branch: Branch) -> None:
        """Its stem, which is as thick as it is large."""
        assert self.top is not None
        at, start, palette = self.places[branch], self._start(branch), self.palette()
        shade = (palette.text() if self._is_selected(branch) else palette.placeholderText()).color()
        if not branch.children:
            shade = self._colour(branch.clusters[0])
        pen = QPen(shade, 1 + 2.5 * branch.size / self.top.size)
        painter.setPen(pen)
        fork = self.places.get(branch.parent, at) if branch.parent else at
        painter.drawPolyline([QPointF(start, fork.y()), QPointF(start, at.y()), at])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade)
        if branch.children and branch in self.tips:
            painter.drawPolygon([at + QPointF(*to) for to in ((-WEDGE, 0), (4, -5), (4, 5))])
        else:
            radius = 3 if branch.children else 4.5
            painter.drawEllipse(at, radius, radius)

    def _paint_tip(self, painter: QPainter, branch: Branch) -> None:
        """Its title and size, over a bar of its clusters' rows."""
        assert self.result is not None
        at, palette = self.places[branch], self.palette()
        row = QRectF(at.x() - 8, at.y() - self._row / 2, self.width() - at.x() + 8, self._row)
        if not self._selected.isdisjoint(branch.clusters):
            strength = 90 if self._is_selected(branch) else 35
            painter.fillRect(row, faded(palette.highlight().color(), strength))
        text = row.adjusted(18, 0, -MARGIN - 2, -2)
        scale = text.width() / max(each.size for each in self.tips)
        left, bottom = text.left(), at.y() + min(self._row / 2 - 2.5, 8)
        thickness = 2 if self._row < 22 else 4
        painter.fillRect(QRectF(left, bottom, branch.size * scale, thickness), palette.mid())
        for cluster in sorted(branch.clusters)[:MOST_STRIPES]:
            length = self.result.sizes[cluster] * scale
            painter.fillRect(QRectF(left, bottom, length, thickness), self._colour(cluster))
            left += length
        size, middle = f"{branch.size:,}", Qt.AlignmentFlag.AlignVCenter
        room = text.width() - painter.fontMetrics().horizontalAdvance(size) - 8
        painter.setPen(palette.text().color())
        painter.drawText(text, middle, elided(self._title(branch), room))
        painter.drawText(text, middle | Qt.AlignmentFlag.AlignRight, size)
