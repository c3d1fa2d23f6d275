"""The status line: what is shown, how sure it is, and what is still being worked on."""

from html import escape

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QTextBrowser

from explorer.analysis.explain.summary import headline
from explorer.analysis.explain.verdict import meaning
from explorer.analysis.settings import FIELDS
from explorer.gui.state.session import Session
from explorer.gui.warm_up import compiling
from explorer.gui.widgets import button, column, holding, label, tip
from explorer.language import _, ngettext

# Work that ends sooner than this shows no progress bar, which would only flicker.
QUIET_MILLISECONDS = 200
MOST_SKIPPED_LINES = 200


class Status(QObject):
    def __init__(self, session: Session, bar: QStatusBar) -> None:
        super().__init__(bar)
        self._session, self._bar = session, bar
        self.headline = label(elide=True)
        self.headline.setIndent(4)
        self.notes = button(_("Notes"), self.show_notes, _("What was skipped or assumed."))
        self.certify = button(
            _("Certify on all rows"), session.certify, _(FIELDS["certify"].setting.help)
        )
        self.activity = label(style="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(110, 10)
        self.progress.setAccessibleName(_("Progress"))
        self.cancel = button(
            _("Cancel"), session.workers.cancel_shown, _("Stop the work in progress.")
        )
        bar.clearMessage()
        bar.addWidget(self.headline, 1)
        bar.setContentsMargins(0, 0, 6, 0)
        bar.setFixedHeight(self.cancel.sizeHint().height() + 6)
        for widget in (self.activity, self.progress, self.cancel, self.certify, self.notes):
            bar.addPermanentWidget(widget)
            widget.hide()
        self.notes_page = QTextBrowser()
        # A scroll area cannot be the popup itself: it would swallow Esc and the click outside.
        self.popup = holding(column(self.notes_page))
        self.popup.setParent(bar, Qt.WindowType.Popup)
        self.popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.notes_page.setAccessibleName(_("Notes"))
        self.notes_page.document().setDocumentMargin(10)
        self._quiet = QTimer(self, interval=QUIET_MILLISECONDS)
        self._quiet.timeout.connect(self._show_progress)
        session.clustering.changed.connect(self._show_result)
        session.workers.changed.connect(self._work_changed)

    def show_notes(self) -> None:
        table = self._session.table
        lines = [escape(note) for note in self._notes()] or [_("Nothing was skipped or assumed.")]
        skipped = _("Line {number:,}, {reason}: <i>{text}</i>")
        lines += [
            skipped.format(
                number=line.number, reason=escape(str(line.reason)), text=escape(line.text[:120])
            )
            for line in (table.skipped[:MOST_SKIPPED_LINES] if table else ())
        ]
        page, popup = self.notes_page, self.popup
        page.setHtml("".join(f"<p style='margin:3px 0'>{line}</p>" for line in lines))
        page.document().setTextWidth(536)
        popup.resize(560, min(380, int(page.document().size().height()) + 6))
        popup.move(self._bar.mapToGlobal(self._bar.rect().topRight() - popup.rect().bottomRight()))
        popup.show()
        page.setFocus()

    def _notes(self) -> tuple[str, ...]:
        source = self._session.clustering.result or self._session.table
        return tuple(map(str, source.notes)) if source else ()

    def _show_result(self) -> None:
        clustering = self._session.clustering
        text = headline(clustering.shown) if clustering.shown else ""
        if clustering.frame:
            text = _("Playback: {result}").format(result=text)
        elif text and not clustering.final:
            stage = _("So far: {result}") if clustering.running else _("Stopped: {result}")
            text = stage.format(result=text)
        self.headline.setText(text)
        about = meaning(clustering.shown) if clustering.shown else ""
        self.headline.setToolTip(tip(f"{text}\n{about}".strip()))
        self.certify.setVisible(self._session.can_certify)
        notes = self._notes()
        count = len(notes)
        self.notes.setText(ngettext("{count:,} note", "{count:,} notes", count).format(count=count))
        self.notes.setToolTip(tip("\n".join(notes)))
        self.notes.setVisible(bool(notes))

    def _work_changed(self) -> None:
        if not self._session.workers.shown():
            self._quiet.stop()
            self._show_progress()
        elif not self.progress.isHidden():
            self._show_progress()
        elif not self._quiet.isActive():
            self._quiet.start()

    def _show_progress(self) -> None:
        jobs = self._session.workers.shown()
        for widget in (self.activity, self.progress, self.cancel):
            widget.setVisible(bool(jobs))
        if jobs:
            job = jobs[-1]
            text = _("{task} (compiling, this first time only)…") if compiling() else "{task}…"
            self.activity.setText(text.format(task=job.activity or job.title))
            self.progress.setMaximum(0 if job.fraction is None else 100)
            self.progress.setValue(round(100 * (job.fraction or 0)))
