"""Every action, with its menu entry, shortcut and toolbar button."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMenu, QMessageBox, QToolBar, QToolButton

from explorer import __version__
from explorer.gui.files.recent import recent_files
from explorer.gui.icons import glyph
from explorer.gui.places import SAMPLES, log_path, sample_path
from explorer.gui.plots.printing import SUFFIXES
from explorer.gui.widgets import menu_text
from explorer.outputs.exports import EXPORTS

if TYPE_CHECKING:
    from explorer.gui.workspace import Workspace

Condition = Callable[[], object]
_KEYS = QKeySequence.StandardKey
_EDITING = (_KEYS.Undo, _KEYS.Redo, _KEYS.Paste)  # which a text box keeps for itself


class Menus(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._space, self._session, self._window = workspace, workspace.session, workspace.main
        self._conditions: list[tuple[QAction, Condition]] = []
        self._playing = False
        self.actions: dict[str, QAction] = {}
        menus = self._window.menus
        self._file(menus["File"])
        self._edit(menus["Edit"])
        self._cluster(menus["Cluster"])
        self._view(menus["View"])
        self._add(menus["Help"], "&About Cluster Explorer", self._about, when=lambda: True)
        self._toolbars()
        session = self._session
        for signal in (session.workers.changed, session.clustering.changed, session.edited):
            signal.connect(self._enable)
        for signal in (session.selection.changed, session.playback.moved):
            signal.connect(self._enable)
        workspace.pages.currentChanged.connect(self._enable)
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
        text: str,
        act: Callable[[], object],
        keys: str | QKeySequence.StandardKey = "",
        when: Condition | None = None,
    ) -> QAction:
        """An action that is enabled `when` that holds; by default, while a file is open."""
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        if keys:
            spelled = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{action.iconText()} ({spelled})")
        action.triggered.connect(lambda: act())
        self._conditions.append((action, when or (lambda: self._session.table)))
        self.actions[text.replace("&", "").rstrip("…")] = action
        return action

    def _result(self) -> object:
        return self._session.clustering.result

    def _file(self, menu: QMenu) -> None:
        space, add, keys = self._space, self._add, QKeySequence.StandardKey
        opener, exporter = space.opener, space.exporter
        add(menu, "&Open…", opener.browse, keys.Open, lambda: True)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        samples = menu.addMenu("Sa&mples")
        for title in SAMPLES:
            add(samples, title, partial(opener.open, sample_path(title)), when=lambda: True)
        add(menu, "&Import options…", opener.adjust, "Ctrl+I", lambda: opener.source)
        menu.addSeparator()
        add(menu, "&Save project", space.saver.save, keys.Save)
        add(menu, "Save project &as…", space.saver.save_as, "Ctrl+Shift+S")
        self._recovering = [
            menu.addAction("Restore work from a crash", lambda: space.recovery.restore()),
            menu.addAction("Discard work from a crash", lambda: space.recovery.discard()),
        ]
        menu.aboutToShow.connect(self._offer_recovery)
        menu.addSeparator()
        self._exports = exports = menu.addMenu("&Export")
        for key, kind in EXPORTS.items():
            shortcut = "Ctrl+E" if key == "rows" else ""
            add(
                exports,
                f"{kind.title}…",
                partial(exporter.export, key),
                shortcut,
                partial(self._exportable, key),
            )
        add(exports, "Selected rows…", exporter.export_selection, when=self._selected)
        exports.addSeparator()
        add(exports, "Report (HTML)…", exporter.export_report, "Ctrl+R", self._result)
        for suffix in SUFFIXES:
            save = partial(self._with_plot, partial(exporter.save_plot, suffix=suffix))
            add(exports, f"Plot as {suffix[1:].upper()}…", save, when=self._result)
        add(menu, "Assi&gn another file's rows…", exporter.assign, when=self._result)
        menu.addSeparator()
        space.status.popup.addAction(add(menu, "&Quit", self._window.close, "Ctrl+Q", lambda: True))

    def _edit(self, menu: QMenu) -> None:
        space, session, add, keys = self._space, self._session, self._add, QKeySequence.StandardKey
        add(menu, "&Undo", session.undo, keys.Undo, lambda: session.can_undo)
        redo = add(menu, "&Redo", session.redo, "Ctrl+Shift+Z", lambda: session.can_redo)
        redo.setShortcuts([redo.shortcut(), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        add(menu, "&Paste cells", space.opener.paste, keys.Paste, lambda: True)
        copy_plot = partial(self._with_plot, space.exporter.copy_plot)
        add(menu, "&Copy plot", copy_plot, "Ctrl+Shift+C", self._result)
        add(menu, "Copy as co&mmand", space.exporter.copy_command, when=self._result)
        menu.addSeparator()
        add(menu, "&Name the cluster", self._rename, "F2", lambda: session.selection.clusters)
        add(menu, "Select n&othing", session.selection.clear, "Ctrl+Shift+A", self._selected)
        add(menu, "&Find rows", self._find, keys.Find)

    def _cluster(self, menu: QMenu) -> None:
        space, session, add = self._space, self._session, self._add
        clustering, playback = session.clustering, session.playback
        add(menu, "&More clusters", partial(space.dial.nudge, 1), "Ctrl+]")
        add(menu, "&Fewer clusters", partial(space.dial.nudge, -1), "Ctrl+[")
        add(menu, "Choose &automatically", space.dial.choose_automatically, "Ctrl+U")
        add(menu, "&Run again", session.run_again, "F5")
        add(menu, "&Cancel", session.workers.cancel_shown, "Esc", session.workers.shown)
        menu.addSeparator()
        add(menu, "Cluster &inside the selection", self._enter, "Ctrl+Down", self._selected)
        add(menu, "Go &back", session.go_back, "Ctrl+Up", lambda: session.settings.within)
        add(menu, "&Pin this run", self._pin, "Ctrl+P", lambda: clustering.settled)
        add(menu, "Test &stability", self._test_stability, when=lambda: clustering.settled)
        menu.addSeparator()
        for text, icon, act, keys in (
            ("First iteration", "first", partial(playback.seek, 0), "Ctrl+Home"),
            ("Step back", "back", partial(playback.step, -1), "Ctrl+Left"),
            ("Play or pause", "play", playback.toggle, "Ctrl+Shift+Space"),
            ("Step forward", "forward", partial(playback.step, 1), "Ctrl+Right"),
            ("Last iteration", "last", playback.to_end, "Ctrl+End"),
        ):
            action = add(menu, text, act, keys, lambda: len(playback.frames) > 1)
            action.setIcon(glyph(icon))
            space.transport.add_button(action)

    def _view(self, menu: QMenu) -> None:
        space, add, scatter = self._space, self._add, self._space.map.plot
        lower = {"Convergence": space.convergence, "Rows": space.rows, "Runs": space.runs}
        for number, (title, page) in enumerate({**space.views, **lower}.items(), 1):
            add(menu, title, partial(space.show_view, page), f"Ctrl+{number}")
        add(menu, "Notes", space.status.show_notes)
        menu.addSeparator()
        tools = [
            add(menu, tool, partial(self._use, tool.lower()), f"Ctrl+Shift+{tool[0]}")
            for tool in ("Pan", "Box", "Lasso")
        ]
        self._group(tools)
        add(menu, "Zoom in", partial(scatter.zoom, 1.4), "Ctrl+=")
        add(menu, "Zoom out", partial(scatter.zoom, 1 / 1.4), "Ctrl+-")
        add(menu, "Fit", self._fit, "Ctrl+0")
        isolate = add(
            menu,
            "Isolate the selection",
            lambda: self._session.selection.isolate(isolate.isChecked()),
            "Ctrl+L",
        )
        isolate.setCheckable(True)
        menu.addSeparator()
        themes, looks = menu.addMenu("Theme"), {"System": None, "Light": False, "Dark": True}
        self._group(
            [
                add(themes, text, partial(self._window.set_dark, dark), when=lambda: True)
                for text, dark in looks.items()
            ]
        )

    def _group(self, actions: list[QAction]) -> None:
        group = QActionGroup(self)
        for action in actions:
            action.setCheckable(True)
            group.addAction(action)
        actions[0].setChecked(True)

    def _toolbars(self) -> None:
        space = self._space
        self._fill(
            space.file_tools, {"Open": "Open", "Import options": "Import", "Save project": "Save"}
        )
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText("Export ")
        export.setAccessibleName("Export")
        export.setMenu(self._exports)
        space.file_tools.addWidget(export)
        self._fill(space.map_tools, {name: name for name in ("Pan", "Box", "Lasso", "Fit")})
        space.map_tools.addSeparator()
        self._fill(space.map_tools, {"Isolate the selection": "Isolate"})
        inside = "Cluster inside the selection"
        self._fill(
            space.side_tools, {"Name the cluster": "Name", inside: "Inside", "Pin this run": "Pin"}
        )
        for name in ("Name the cluster", "Isolate the selection", inside, "Selected rows"):
            for view in (space.clusters, space.tree):
                view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
                view.addAction(self.actions[name])

    def _fill(self, bar: QToolBar, captions: dict[str, str]) -> None:
        for name, caption in captions.items():
            self.actions[name].setIconText(caption)
            bar.addAction(self.actions[name])
            bar.widgetForAction(self.actions[name]).setAccessibleName(name)

    def _enable(self) -> None:
        for action, condition in self._conditions:
            if (enabled := bool(condition())) != action.isEnabled():
                action.setEnabled(enabled)
        if (playing := self._session.playback.playing) != self._playing:
            self._playing = playing
            self.actions["Play or pause"].setIcon(glyph("pause" if playing else "play"))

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
            menu.addAction("Nothing yet").setEnabled(False)

    def _offer_recovery(self) -> None:
        for action in self._recovering:
            action.setVisible(bool(self._space.recovery.orphans()))

    def _with_plot(self, act: Callable[..., object]) -> None:
        if plot := self._space.plot:
            act(plot)
        else:
            self._window.banner.say("This view has no plot to save yet.")

    def _rename(self) -> None:
        self._space.show_view(self._space.clusters)
        self._space.clusters.rename_selected()

    def _find(self) -> None:
        self._space.show_view(self._space.rows)
        self._space.rows.search.setFocus()

    def _enter(self) -> None:
        if subset := self._session.selection.subset():
            self._session.enter(subset)

    def _pin(self) -> None:
        self._session.pin()
        self._space.show_view(self._space.runs)

    def _test_stability(self) -> None:
        self._space.show_view(self._space.quality)
        self._space.quality.test_stability()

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
        box = QMessageBox(self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("About Cluster Explorer")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            f"Cluster Explorer {__version__}\n\nExemplar-based convex clustering and repeated "
            f"bisection. MIT licence.\n\nLog: {log_path()}"
        )
        box.open()
