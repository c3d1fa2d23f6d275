"""The open work: a table, its settings, names and pinned runs, with undo."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from explorer.analysis.explain.summary import run_title
from explorer.analysis.methods.registry import METHODS, Method, default_method
from explorer.analysis.naming import NamedRows, renamed
from explorer.analysis.pipeline import Analysis
from explorer.analysis.result import Result
from explorer.analysis.settings import FIELDS, Settings, Subset
from explorer.data.options import FeatureSettings, Role
from explorer.data.roles import roles_of
from explorer.data.table import Table
from explorer.gui.state.clustering import Clustering
from explorer.gui.state.playback import Playback
from explorer.gui.state.selection import Selection
from explorer.gui.worker import Workers
from explorer.outputs.project import Project

UNDO_STEPS = 200


@dataclass(frozen=True)
class Choices:
    """All that Undo restores."""

    settings: Settings = field(default_factory=Settings)
    names: tuple[NamedRows, ...] = ()
    outer: tuple[Settings, ...] = ()  # where Back leads from inside a cluster, innermost last


class Session(QObject):
    table_changed = Signal()
    settings_changed = Signal()
    pins_changed = Signal()
    edited = Signal()  # anything that Undo, Redo or Save cares about

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self.workers = workers
        self.clustering = Clustering(workers)
        self.playback = Playback(workers, self.clustering)
        self.selection = Selection(self.clustering)
        self.table: Table | None = None
        self.project_path: Path | None = None
        self.choices = Choices()
        self.pins: tuple[tuple[str, Result], ...] = ()
        self.saved_work: object = self.work
        self._undone: list[Choices] = []
        self._done: list[Choices] = []
        self._gesture: object = None
        self.clustering.stopped.connect(self._return_to_shown)

    @property
    def settings(self) -> Settings:
        return self.choices.settings

    @property
    def method_key(self) -> str:
        features = self.clustering.features
        return self.settings.method or default_method(bool(features and features.of_terms))

    @property
    def method(self) -> Method:
        return self.settings.spec(self.method_key)

    def value(self, name: str) -> Any:
        """A setting by its name, as the method in force has it if it is among that one's."""
        specs = chain((self.settings.features, self.method), map(self.settings.spec, METHODS))
        holder = next((spec for spec in specs if name in spec.__struct_fields__), self.settings)
        return getattr(holder, name)

    @property
    def automatic(self) -> bool:
        """Whether the data chooses the width or the count."""
        return not any(getattr(self.method, name, None) for name in ("s", "k", "min_gain"))

    @property
    def can_certify(self) -> bool:
        """Whether the finished weights are those of a sample."""
        result = self.clustering.result if self.clustering.final else None
        convex = result and not self.clustering.running and result.fit.convex
        return bool(convex and convex.preview and not self.value("certify"))

    def certify(self) -> None:
        self.change(certify=True)

    @property
    def work(self) -> object:
        """What would take the user effort to make again."""
        return self.choices.names, self.pins

    @property
    def unsaved(self) -> bool:
        return self.work != self.saved_work

    def project(self) -> Project:
        assert self.table is not None
        clustering = self.clustering
        current = clustering.result if clustering.final and clustering.answered else None
        return Project(self.table, self.settings, current, self.pins, self.choices.names)

    def open(
        self, project: Project, analysis: Analysis, path: Path | None = None, saved: bool = True
    ) -> None:
        self.table, self.project_path, self.pins = project.table, path, project.pins
        self.choices = Choices(project.settings, project.names)
        self.saved_work = self.work if saved else None
        self._done, self._undone, self._gesture = [], [], None
        self.clustering.reset(analysis)
        self.workers.drop(self.selection)
        self.selection.clear()
        self.clustering.set_names(project.names)
        self.table_changed.emit()
        if project.current:
            self.clustering.present(project.current)
        else:
            self.clustering.request(project.settings)
        for signal in (self.settings_changed, self.pins_changed, self.edited):
            signal.emit()

    def run_again(self) -> None:
        """From the very start, with nothing kept from earlier runs."""
        assert self.table is not None
        self.clustering.request(self.settings, Analysis(self.table))

    def change(self, gesture: object = None, **changes: Any) -> None:
        """Change settings. Changes with the same `gesture`, such as one drag, undo as one."""
        moved = (name for name in changes.keys() & FIELDS if changes[name] != self.value(name))
        stale = {
            name: FIELDS[name].default for each in moved for name in FIELDS[each].setting.resets
        }
        if "roles" in changes and self._used(changes["roles"]) != self._used(self.value("roles")):
            stale["s"] = None
        if "s" in stale:  # a length in other units, and so is the reduction that it held in place
            stale["reduce"] = self._asked_reduction()
        settings = self.settings.with_values(stale).changed(**changes)
        self._choose(replace(self.choices, settings=settings), gesture)

    def _used(self, roles: tuple[tuple[str, Role], ...]) -> object:
        assert self.table is not None
        every = roles_of(self.table, FeatureSettings(roles)).items()
        return [(name, role) for name, role in every if role in (Role.FEATURE, Role.TEXT)]

    def set_width(self, s: float, gesture: object = None) -> None:
        # A given s would undo an automatic reduction, and the slider would jump to another space.
        space, reduce = self.clustering.space, self.value("reduce")
        kept = space.components if space and space.components and reduce is None else reduce
        self.change(gesture, s=s, reduce=kept)

    def _asked_reduction(self) -> int | None:
        return 0 if self.value("reduce") == 0 else None

    def enter(self, subset: Subset) -> None:
        """Cluster again inside some of the rows."""
        inner = self.settings.with_values(
            {"within": subset, "s": None, "k": None, "reduce": self._asked_reduction()}
        )
        self.selection.clear()
        self._choose(Choices(inner, self.choices.names, (*self.choices.outer, self.settings)))

    def go_back(self) -> None:
        whole = self.settings.with_values({"within": None, "s": None, "k": None})
        *rest, outer = self.choices.outer or [whole]
        self.selection.clear()
        self._choose(Choices(outer, self.choices.names, tuple(rest)))

    def rename(self, cluster: int, name: str) -> None:
        result = self.clustering.shown
        if result and name != result.given_name(cluster):
            names = renamed(self.choices.names, result, cluster, name)
            self._choose(replace(self.choices, names=names))

    def pin(self) -> None:
        if result := self.clustering.settled:
            self.set_pins((*self.pins, (run_title(result), result)))

    def set_pins(self, pins: tuple[tuple[str, Result], ...]) -> None:
        self.pins = pins
        self.pins_changed.emit()
        self.edited.emit()

    def restore(self, pinned: Result) -> None:
        self._choose(Choices(pinned.settings, self.choices.names), result=pinned)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def undo(self) -> None:
        self._travel(self._done, self._undone)

    def redo(self) -> None:
        self._travel(self._undone, self._done)

    def _travel(self, source: list[Choices], destination: list[Choices]) -> None:
        if source:
            destination.append(self.choices)
            self._gesture = None
            self._apply(source.pop())

    def _choose(self, new: Choices, gesture: object = None, result: Result | None = None) -> None:
        if new == self.choices and result is None:
            return
        if gesture is None or gesture is not self._gesture:
            self._done = [*self._done[1 - UNDO_STEPS :], self.choices]
        self._undone, self._gesture = [], gesture
        self._apply(new, result)

    def _apply(self, new: Choices, result: Result | None = None) -> None:
        old, self.choices = self.choices, new
        if new.names != old.names:
            self.clustering.set_names(new.names)
        if result:
            self.clustering.present(result)
        elif new.settings != old.settings:
            self.clustering.request(new.settings)
        self.settings_changed.emit()
        self.edited.emit()

    def _return_to_shown(self) -> None:
        """After Cancel, the controls must describe the picture that stays."""
        if (result := self.clustering.result) and not self.clustering.answered:
            # The newest choices that made this picture; a default method stays a default.
            made_it = (
                choices
                for choices in (*reversed(self._done), *reversed(self._undone))
                if choices.settings in (result.settings, result.settings.changed(method=None))
            )
            earlier = next(made_it, Choices(result.settings))
            self.choices = replace(earlier, names=self.choices.names)
            self.settings_changed.emit()
            self.edited.emit()
