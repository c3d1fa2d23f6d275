"""Scaling, the method, and the method's own options: a control for each declared setting."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QToolButton, QWidget

from explorer.analysis.settings import FIELDS, Settings
from explorer.data.options import FeatureSettings
from explorer.gui.state.session import Session
from explorer.gui.widgets import Choice, describe, tip
from explorer.language import _
from explorer.specs import Field, declared


class OptionsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.more = QToolButton(autoRaise=True)
        self.more.setText(_("More options"))
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._update)
        describe(self.more, _("More options"))
        self.choices: dict[str, Choice] = {}
        self.switches: dict[str, QCheckBox] = {}
        for field in sorted(FIELDS.values(), key=lambda field: field.setting.advanced):
            if field.setting.advanced and self.more.parent() is None:
                form.addRow(self.more)
            self._add(field)
        self._stamp: object = None
        session.settings_changed.connect(self._update)
        session.clustering.changed.connect(self._update)

    def _add(self, field: Field) -> None:
        """A field that offers no values has a control elsewhere, as s and the roles do."""
        title, about = _(field.setting.title), _(field.setting.help)
        choose = partial(self._choose, field.name)
        if titles := field.titles():
            self.choices[field.name] = choice = Choice(title, titles.items(), choose, about)
            self._form.addRow(title, choice)
        elif field.is_switch:
            self.switches[field.name] = box = QCheckBox(title)
            describe(box, title, about)
            box.clicked.connect(lambda: choose(box.isChecked()))
            self._form.addRow(box)

    def _choose(self, name: str, value: Any) -> None:
        self._session.change(**{name: value})

    def _update(self) -> None:
        session, more = self._session, self.more.isChecked()
        features, space = session.clustering.features, session.clustering.space
        varied = features and set(features.treatments.values()) - {features.scale}
        automatic = {
            "scale": _("by column") if varied else features and features.scale,
            "reduce": space and (space.components or _("all")),
            "metric": space and space.metric,
        }
        of_terms = bool(features and features.of_terms)
        controls: dict[str, QWidget] = {**self.choices, **self.switches}
        values = {name: session.value(name) for name in controls} | {"method": session.method_key}
        if (stamp := (values, automatic, of_terms, more)) == self._stamp:
            return
        self._stamp = stamp
        for name, choice in self.choices.items():
            texts, value = FIELDS[name].titles(), values[name]
            texts.setdefault(value, str(value))
            if value == next(iter(texts)) and automatic.get(name):
                found = texts.get(automatic[name], automatic[name])
                texts[value] = _("Auto: {choice}").format(choice=found)
            choice.offer(texts.items())
            choice.show_value(value)
        for name, box in self.switches.items():
            box.setChecked(bool(values[name]))
        in_force = declared(FeatureSettings, Settings, type(session.method))
        for name, control in controls.items():
            setting = FIELDS[name].setting
            applies = name in in_force and setting.of_terms in (None, of_terms)
            self._form.setRowVisible(control, applies and (more or not setting.advanced))
        # Distance has one criterion.
        by_cosine = automatic["metric"] == "cosine"
        self.choices["criterion"].setEnabled(by_cosine or values["criterion"] is not None)
        self.choices["method"].setToolTip(tip(_(session.method.about)))
        self.more.setArrowType(Qt.ArrowType.DownArrow if more else Qt.ArrowType.RightArrow)
