"""Every action, with its id, menu entry, shortcut and toolbar button."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QLineEdit,
    QMenu,
    QToolBar,
    QToolButton,
    QWidget,
)

from explorer import __version__
from explorer.gui.files.dialogs import message_box
from explorer.gui.files.recent import recent_files
from explorer.gui.places import SAMPLES, log_path, sample_path
from explorer.gui.plots.printing import SUFFIXES
from explorer.gui.widgets import glyph, menu_text
from explorer.gui.workspace import Workspace
from explorer.language import _
from explorer.outputs.exports import EXPORTS

Condition = Callable[[], object]
_KEYS = QKeySequence.StandardKey
_FOR_A_CLUSTER = ("rename", "isolate", "inside", "export.selection")
_EDITING = (_KEYS.Undo, _KEYS.Redo, _KEYS.Paste)  # which a text box keeps for itself


class Menus(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._space, self._session, self._window = workspace, workspace.session, workspace.main
        self._conditions: list[tuple[QAction, Condition]] = []
        self._playing = False
        self.actions: dict[str, QAction] = {}
        fillers = (self._file, self._edit, self._cluster, self._view, self._help)
        for menu, fill in zip(self._window.menus, fillers, strict=True):
            fill(menu)
        self._toolbars()
        session = self._session
        for part in (session.workers, session.clustering, session.selection):
            part.changed.connect(self._enable)
        for signal in (session.edited, session.playback.moved):
            signal.connect(self._enable)
        self._enable()
        for kind in (QLineEdit, QAbstractSpinBox):
            for box in workspace.findChildren(kind):
                box.installEventFilter(self)

    def eventFilter(self, _box: QObject, event: QEvent) -> bool:
        """On X11 a text box would take Ctrl+E, Ctrl+U and the like from the menus."""
        return (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z
            and not any(map(event.matches, _EDITING))
            and QKeySequence(event.keyCombination())
            in [a.shortcut() for a in self.actions.values()]
        )

    def _add(
        self,
        menu: QMenu,
        key: str,
        text: str,
        act: Callable[[], object],
        keys: str | QKeySequence.StandardKey = "",
        when: Condition | bool = False,
    ) -> QAction:
        """An action that is enabled `when` that holds, or always; by default, with a file open."""
        action = self.actions[key] = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        if keys:
            spelled = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{action.iconText()} ({spelled})")
        action.triggered.connect(lambda: act())
        if when is not True:
            self._conditions.append((action, when or (lambda: self._session.table)))
        return action

    def _result(self) -> object:
        return self._session.clustering.result

    def _file(self, menu: QMenu) -> None:
        space, add = self._space, partial(self._add, menu)
        opener, exporter, recovery = space.opener, space.exporter, space.recovery
        add("open", _("&Open…"), opener.browse, _KEYS.Open, True)
        recent = menu.addMenu(_("Open &recent"))
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        samples = menu.addMenu(_("Sa&mples"))
        for title in SAMPLES:
            path = sample_path(title)
            self._add(
                samples, f"sample.{path.stem}", _(title), partial(opener.open, path), "", True
            )
        add("import", _("&Import options…"), opener.adjust, "Ctrl+I", lambda: opener.source)
        menu.addSeparator()
        add("save", _("&Save project"), space.saver.save, _KEYS.Save)
        add("save_as", _("Save project &as…"), space.saver.save_as, "Ctrl+Shift+S")
        add("restore", _("Restore work from a crash"), recovery.restore, when=True)
        add("discard", _("Discard work from a crash"), recovery.discard, when=True)
        menu.aboutToShow.connect(self._offer_recovery)
        menu.addSeparator()
        self._exports = menu.addMenu(_("&Export"))
        self._export(self._exports)
        add("assign", _("Assi&gn another file's rows…"), exporter.assign, when=self._result)
        menu.addSeparator()
        space.status.popup.addAction(add("quit", _("&Quit"), self._window.close, "Ctrl+Q", True))

    def _export(self, menu: QMenu) -> None:
        exporter, add = self._space.exporter, partial(self._add, menu)
        for key, kind in EXPORTS.items():
            act, keys = partial(exporter.export, key), "Ctrl+E" if key == "rows" else ""
            add(f"export.{key}", f"{_(kind.title)}…", act, keys, partial(self._exportable, key))
        add("export.selection", _("Selected rows…"), exporter.export_selection, when=self._selected)
        menu.addSeparator()
        add("export.report", _("Report (HTML)…"), exporter.export_report, "Ctrl+R", self._result)
        for suffix in SUFFIXES:
            save = partial(self._with_plot, partial(exporter.save_plot, suffix=suffix))
            title = _("Plot as {format}…").format(format=suffix[1:].upper())
            add(f"export{suffix}", title, save, when=self._result)

    def _edit(self, menu: QMenu) -> None:
        space, session, add = self._space, self._session, partial(self._add, menu)
        selection, copy_plot = session.selection, partial(self._with_plot, space.exporter.copy_plot)
        add("undo", _("&Undo"), session.undo, _KEYS.Undo, lambda: session.can_undo)
        redo = add("redo", _("&Redo"), session.redo, "Ctrl+Shift+Z", lambda: session.can_redo)
        redo.setShortcuts([redo.shortcut(), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        add("paste", _("&Paste cells"), space.opener.paste, _KEYS.Paste, True)
        add("copy_plot", _("&Copy plot"), copy_plot, "Ctrl+Shift+C", self._result)
        add("copy_command", _("Copy as co&mmand"), space.exporter.copy_command, when=self._result)
        menu.addSeparator()
        rename = partial(self._in_view, space.clusters, space.clusters.rename_selected)
        add("rename", _("&Name the cluster"), rename, "F2", lambda: selection.clusters)
        add("deselect", _("Select n&othing"), selection.clear, "Ctrl+Shift+A", self._selected)
        find = partial(self._in_view, space.rows, space.rows.search.setFocus)
        add("find", _("&Find rows"), find, _KEYS.Find)

    def _cluster(self, menu: QMenu) -> None:
        space, session, add = self._space, self._session, partial(self._add, menu)
        clustering, playback = session.clustering, session.playback
        add("more", _("&More clusters"), partial(space.dial.nudge, 1), "Ctrl+]")
        add("fewer", _("&Fewer clusters"), partial(space.dial.nudge, -1), "Ctrl+[")
        suggest = space.dial.next_suggestion
        add("suggested", _("&Next suggested count"), suggest, "Ctrl+J", lambda: session.method.dial)
        add("automatic", _("Choose &automatically"), space.dial.choose_automatically, "Ctrl+U")
        add("run_again", _("&Run again"), session.run_again, "F5")
        add("certify", _("Certify on a&ll rows"), session.certify, when=lambda: session.can_certify)
        add("cancel", _("&Cancel"), session.workers.cancel_shown, "Esc", session.workers.shown)
        menu.addSeparator()
        add("inside", _("Cluster &inside the selection"), self._enter, "Ctrl+Down", self._selected)
        add("go_back", _("Go &back"), session.go_back, "Ctrl+Up", lambda: session.settings.within)
        pin = partial(self._in_view, space.runs, session.pin)
        add("pin", _("&Pin this run"), pin, "Ctrl+P", lambda: clustering.settled)
        test = partial(self._in_view, space.quality, space.quality.test_stability)
        add("stability", _("Test &stability"), test, when=lambda: clustering.settled)
        menu.addSeparator()
        for key, text, act, keys in (
            ("first", _("First iteration"), partial(playback.seek, 0), "Ctrl+Home"),
            ("back", _("Step back"), partial(playback.step, -1), "Ctrl+Left"),
            ("play", _("Play or pause"), playback.toggle, "Ctrl+Shift+Space"),
            ("forward", _("Step forward"), partial(playback.step, 1), "Ctrl+Right"),
            ("last", _("Last iteration"), playback.to_end, "Ctrl+End"),
        ):
            action = add(f"playback.{key}", text, act, keys, lambda: len(playback.frames) > 1)
            action.setIcon(glyph(key))
            self._fill(space.transport.tools, {f"playback.{key}": ""})

    def _view(self, menu: QMenu) -> None:
        space, add, scatter = self._space, partial(self._add, menu), self._space.map.plot
        for number, (key, (title, page)) in enumerate((space.views | space.details).items(), 1):
            add(f"view.{key}", title, partial(space.show_view, page), f"Ctrl+{number}")
        tree = partial(self._in_view, space.tree, space.tree.tree.setFocus)
        add("view.tree", _("Tree"), tree, "Ctrl+9")
        add("notes", _("Notes"), space.status.show_notes)
        menu.addSeparator()
        self._group(
            add(f"tool.{tool}", title, partial(self._use, tool), f"Ctrl+Shift+{tool[0]}")
            for tool, title in (("pan", _("Pan")), ("box", _("Box")), ("lasso", _("Lasso")))
        )
        add("zoom_in", _("Zoom in"), partial(scatter.zoom, 1.4), "Ctrl+=")
        add("zoom_out", _("Zoom out"), partial(scatter.zoom, 1 / 1.4), "Ctrl+-")
        add("fit", _("Fit"), self._fit, "Ctrl+0")
        add("isolate", _("Isolate the selection"), self._isolate, "Ctrl+L").setCheckable(True)
        menu.addSeparator()
        add = partial(self._add, menu.addMenu(_("Theme")), when=True)
        looks = (
            ("system", _("System"), None),
            ("light", _("Light"), False),
            ("dark", _("Dark"), True),
        )
        self._group(
            add(f"theme.{key}", title, partial(self._window.set_dark, dark))
            for key, title, dark in looks
        )

    def _help(self, menu: QMenu) -> None:
        self._add(menu, "about", _("&About Cluster Explorer"), self._about, when=True)

    def _group(self, actions: Iterable[QAction]) -> None:
        group = QActionGroup(self)
        for action in actions:
            action.setCheckable(True)
            group.addAction(action)
        group.actions()[0].setChecked(True)

    def _toolbars(self) -> None:
        space = self._space
        self._fill(space.file_tools, {"open": "", "import": _("Import"), "save": _("Save")})
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText(_("Export") + " ")  # room for the arrow
        export.setAccessibleName(_("Export"))
        export.setMenu(self._exports)
        space.file_tools.addWidget(export)
        self._fill(
            space.map_tools, dict.fromkeys(("tool.pan", "tool.box", "tool.lasso", "fit"), "")
        )
        space.map_tools.addSeparator()
        self._fill(space.map_tools, {"isolate": _("Isolate")})
        self._fill(space.side_tools, {"rename": _("Name"), "inside": _("Inside"), "pin": _("Pin")})
        for view in (space.clusters, space.tree):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.addActions([self.actions[key] for key in _FOR_A_CLUSTER])

    def _fill(self, bar: QToolBar, captions: dict[str, str]) -> None:
        """Add actions by id, each with a shorter caption or with its own."""
        for key, caption in captions.items():
            bar.addAction(action := self.actions[key])
            bar.widgetForAction(action).setAccessibleName(action.iconText())
            action.setIconText(caption)

    def _enable(self) -> None:
        for action, condition in self._conditions:
            if (enabled := bool(condition())) != action.isEnabled():
                action.setEnabled(enabled)
        if (playing := self._session.playback.playing) != self._playing:
            self._playing = playing
            self.actions["playback.play"].setIcon(glyph("pause" if playing else "play"))

    def _exportable(self, key: str) -> bool:
        result = self._session.clustering.result
        return result is not None and EXPORTS[key].applies(result)

    def _selected(self) -> bool:
        return not self._session.selection.empty

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(
                menu_text(f"{path.name}  ({path.parent})"), partial(self._space.opener.open, path)
            )
        if menu.isEmpty():
            menu.addAction(_("Nothing yet")).setEnabled(False)

    def _offer_recovery(self) -> None:
        for key in ("restore", "discard"):
            self.actions[key].setVisible(bool(self._space.recovery.orphans()))

    def _with_plot(self, act: Callable[..., object]) -> None:
        if plot := self._space.plot:
            act(plot)
        else:
            self._window.banner.say(_("This view has no plot to save yet."))

    def _in_view(self, page: QWidget, act: Callable[[], object]) -> None:
        self._space.show_view(page)
        act()

    def _isolate(self) -> None:
        self._session.selection.isolate(self.actions["isolate"].isChecked())

    def _enter(self) -> None:
        if subset := self._session.selection.subset():
            self._session.enter(subset)

    def _use(self, tool: str) -> None:
        for scatter in (self._space.map.plot, *self._space.compare.maps):
            scatter.tool = tool
            scatter.setCursor(
                Qt.CursorShape.ArrowCursor if tool == "pan" else Qt.CursorShape.CrossCursor
            )

    def _fit(self) -> None:
        for scatter in (self._space.map.plot, *self._space.compare.maps):
            scatter.show_everything()

    def _about(self) -> None:
        text = _(
            "Cluster Explorer {version}\n\nExemplar-based convex clustering and repeated "
            "bisection. MIT licence.\n\nLog: {log}"
        ).format(version=__version__, log=log_path())
        message_box(self._window, _("About Cluster Explorer"), text, _("OK")).open()
