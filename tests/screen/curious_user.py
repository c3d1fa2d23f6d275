"""Runs the program, clicks whatever it finds, and closes whatever that opens.

Qt is only asked where things are. Every click and key comes from the X server, through xdotool.
Each step is a generator that yields what it waits for, so the program's own event loop runs.
"""

import os
import subprocess
import sys
import traceback
from functools import partial
from time import monotonic

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QTextEdit,
    QWidget,
)

from explorer.cli import main
from explorer.gui import app
from explorer.gui.places import RESOURCES

ANSWER_SECONDS, WORK_SECONDS = 60, 600  # with a cold cache, work waits for the compiler
LEFT, RIGHT = 1, 3
BUTTONS = {
    QAbstractButton: LEFT,
    QComboBox: LEFT,
    **dict.fromkeys((QAbstractItemView, QAbstractSpinBox, QLineEdit, QTextEdit), RIGHT),
}


def on_top():
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def name(widget):
    owner = widget.parent() if isinstance(widget.parent(), QComboBox) else widget
    title = owner.title() if isinstance(owner, QMenu) else owner.windowTitle()
    return f"{type(owner).__name__} {owner.accessibleName() or title}".strip()


def xdotool(*words):
    subprocess.run(["xdotool", *map(str, words)], check=True)


def until(what, condition, seconds=ANSWER_SECONDS):
    deadline = monotonic() + seconds
    yield
    while not condition():
        assert monotonic() < deadline, f"Waited in vain until {what}; on top: {on_top()}"
        yield


class User(QObject):
    def __init__(self, window):
        super().__init__(window)
        self.window, self.tried, self.opened = window, set(), []
        self.aside, self.end, self.clicked = 0, None, False
        # Or on a slow machine, the release of the click that opens a drop-down chooses from it.
        QApplication.setDoubleClickInterval(1000 * ANSWER_SECONDS)
        QApplication.instance().installEventFilter(self)
        self.steps = self.walk()
        self.timer = QTimer(self, interval=5, timeout=self.step)
        self.timer.start()

    def eventFilter(self, target, event):
        if target.isWindowType() and isinstance(event, QMouseEvent):
            # A popup that closes may take the release with it, so each click ends in a tiny move.
            moved = event.globalPosition().toPoint() == self.end
            self.clicked |= moved or event.type() == QEvent.Type.MouseButtonRelease
        return False

    def step(self):
        try:
            next(self.steps)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    def click(self, widget, place=None, button=LEFT):
        place = widget.mapToGlobal(widget.rect().center() if place is None else place)
        self.aside = 8 - self.aside  # so that no two make a double click
        x, y = place.x() + self.aside, place.y()
        self.end, self.clicked = QPoint(x, y + 1), False
        xdotool("mousemove", x, y, "click", "--delay", 0, button, "mousemove", x, y + 1)
        again = monotonic() + 2

        def arrived():
            if not self.clicked and monotonic() > again:  # it may take that move with it too
                xdotool("mousemove", x, y, "mousemove", x, y + 1)
            return self.clicked

        yield from until(f"a click reaches {name(widget)}", arrived)

    def rest(self):
        yield from until("the work ends", lambda: not self.window.workers.shown(), WORK_SECONDS)
        front = on_top() or self.window
        yield from until(
            f"{name(front)} takes keys",
            lambda: front.isActiveWindow() and front.windowHandle().isExposed(),
        )

    def click_outside(self):
        bar = self.window.statusBar()
        yield from self.click(bar, QPoint(bar.width() // 2 - 200, bar.height() // 2))

    def press(self, keys):
        yield xdotool("key", keys)

    def close_each_way(self, opening):
        """Do `opening`. If anything opens, leave it by each way out that its kind has."""
        below = QApplication.activeModalWidget()
        yield from opening()
        yield from self.rest()
        if (top := on_top()) is below:
            return
        title, popup = name(top), top.windowType() == Qt.WindowType.Popup
        print("opened", title, flush=True)
        self.opened.append(top)
        if not (popup or isinstance(top, QFileDialog | QMessageBox)):
            yield from self.try_controls(top, (QComboBox, QAbstractSpinBox))
        yield from self.press("Escape")
        yield from until(f"Esc closes {title}", lambda: on_top() is not top)
        if QApplication.activePopupWidget():  # the menu that a submenu came from
            yield from self.press("Escape")
        yield from until("the menus close", lambda: on_top() is below)
        yield from self.rest()
        yield from opening()
        yield from until(f"{title} opens again", lambda: on_top() is not below)
        yield from self.rest()
        if not popup:
            yield from self.press("alt+F4")
        elif below:
            yield from self.click(below, below.rect().bottomLeft() + QPoint(3, -3))
        else:
            yield from self.click_outside()
        yield from until(f"{title} closes the other way", lambda: on_top() is below)
        yield from self.rest()

    def choose(self, *actions):
        """Click down a path of menu entries."""
        holder = self.window.menuBar()
        yield from until("Alt is let go", lambda: not QApplication.queryKeyboardModifiers())
        for action in actions:
            yield from self.click(holder, holder.actionGeometry(action).center())
            if holder := QMenu.menuInAction(action):
                yield from until(f"{action.text()} opens", lambda menu=holder: on_top() is menu)

    def try_menu(self, menu, *path):
        for action in menu.actions():
            self.window.workspace.session.selection.select_clusters([0])  # enables more entries
            yield from self.rest()
            usable = action.isEnabled() and action.isVisible() and not action.isSeparator()
            if usable and action.shortcut() != QKeySequence("Ctrl+Q"):
                yield from self.close_each_way(partial(self.choose, *path, action))
                if submenu := QMenu.menuInAction(action):
                    yield from self.try_menu(submenu, *path, action)

    def try_controls(self, parent, kinds=tuple(BUTTONS)):
        for kind in kinds:
            for widget in parent.findChildren(kind):
                if widget not in self.tried and widget.isEnabled() and widget.visibleRegion():
                    self.tried.add(widget)
                    # A check box answers only on its box and its text.
                    place = QPoint(8, widget.height() // 2)
                    yield from self.close_each_way(
                        partial(self.click, widget, place, BUTTONS[kind])
                    )

    def try_tabs(self):
        for bar in self.window.findChildren(QTabBar):
            for index in filter(bar.isTabVisible, range(bar.count())):
                yield from self.click(bar, bar.tabRect(index).center())
                yield from until("the tab fills", lambda: not self.window.workers.busy("views"))
                yield from self.rest()
                yield from self.try_controls(self.window)

    def try_shortcuts_while_typing(self):
        space = self.window.workspace
        for box in (space.dial.width_box, space.dial.count_box, space.dial.bounds_box):
            yield from self.click(box, QPoint(8, 8))
            yield from until(f"{name(box)} has the focus", box.hasFocus)
            yield from self.close_each_way(partial(self.export_by_key, box))
        space.session.set_width(0.5)
        yield from self.press("ctrl+u")
        yield from until("Ctrl+U chooses the width", lambda: space.session.automatic)

    def export_by_key(self, box):
        yield from self.press("ctrl+e")
        yield from until(f"Ctrl+E works in {name(box)}", on_top)

    def walk(self):
        window = self.window
        yield from until("the file opens", lambda: window.workspace, WORK_SECONDS)
        session, notes = window.workspace.session, window.workspace.status.notes
        yield from until("clusters show", lambda: session.clustering.settled, WORK_SECONDS)
        yield from self.rest()
        yield from self.close_each_way(partial(self.click, notes))
        yield from self.try_shortcuts_while_typing()
        yield from self.try_tabs()
        session.saved_work = session.work
        yield from self.try_menu(window.menuBar())
        window.banner.hide()  # its remedy can be clicked only once
        window.workspace.columns.list.selectRow(0)  # enables the roles
        yield from self.try_tabs()

        # A menu or popup that the walk cannot reach would go untested.
        for widget in window.findChildren(QWidget):
            unused = isinstance(widget.parent(), QComboBox) or (
                isinstance(widget, QMenu) and not widget.title()
            )
            if widget.windowType() == Qt.WindowType.Popup and not unused:
                assert widget in self.opened, f"Never opened {name(widget)}"

        session.rename(0, "unsaved")
        yield from self.close_each_way(self.ask_to_quit)
        session.saved_work = session.work
        window.workspace.status.show_notes()
        yield from self.rest()
        print("quitting", flush=True)
        yield from self.press("ctrl+q")
        yield from until("Ctrl+Q quits", lambda: False)

    def ask_to_quit(self):
        yield from self.press("ctrl+q")
        yield from until("unsaved work is asked about", on_top)


class WatchedWindow(app.MainWindow):
    def __init__(self):
        super().__init__()
        self.user = User(self)


if __name__ == "__main__":
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    app.MainWindow = WatchedWindow
    sys.exit(main([str(RESOURCES / "samples" / "customers.csv")]))
