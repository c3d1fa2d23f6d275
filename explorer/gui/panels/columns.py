"""The open file and how each of its columns is used."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from explorer.data.options import SCALES, Role
from explorer.data.roles import roles_of
from explorer.data.table import Column, Kind
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.gui.widgets import Choice, column, label, tip
from explorer.language import N_, _, ngettext

_HINT = N_("Tick the columns to cluster on.")
_ROLES = {
    Role.FEATURE: N_("feature"),
    Role.NAME: N_("name"),
    Role.CLASS: N_("known class"),
    Role.TEXT: N_("text"),
    Role.IGNORED: N_("ignored"),
}
# What a feature shows in place of its role.
_TREATMENTS = {
    "none": N_("as is"),
    "standard": N_("standard"),
    "robust": N_("robust"),
    "log": N_("log"),
    "categories": N_("categories"),
    "yes or no": N_("yes or no"),
}
_KINDS = {
    Kind.NUMBER: N_("number"),
    Kind.CATEGORY: N_("category"),
    Kind.TEXT: N_("text"),
    Kind.DATE: N_("date"),
    Kind.EMPTY: N_("empty"),
}


class ColumnsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._columns: tuple[Column, ...] = ()
        self._roles: dict[str, Role] = {}
        self._treatments: dict[str, str] = {}
        self.file = label(style="heading", elide=True)
        self.shape = label(style="muted", wrap=True)
        self.list = Listing(_("Columns"))
        self.reason = label(_(_HINT), style="muted", wrap=True)
        roles = [(None, _("Set the selected columns to…")), *((r, _(_ROLES[r])) for r in Role)]
        about = _(
            "A feature is clustered on, and text by its words. A name labels the rows. "
            "A known class is scored against."
        )
        self.role = Choice(_("Role of the selected columns"), roles, self._role_chosen, about)
        scales = [(None, _("Scale the selected columns…")), ("", _("As the table is"))]
        scales += [(scale, _(title)) for scale, title in SCALES.items()]
        about = _("A scaling of their own, in place of the table's.")
        self.scale = Choice(_("Scaling of the selected columns"), scales, self._scale_chosen, about)
        self.setLayout(
            column(self.file, self.shape, (self.list, 1), self.reason, self.role, self.scale)
        )
        self.list.picked.connect(self._explain)
        session.table_changed.connect(self._show_table)
        session.settings_changed.connect(self._show_roles)
        session.clustering.changed.connect(self._show_treatments)

    def set_role(self, indices: Iterable[int], role: Role) -> None:
        roles = dict(self._roles)
        if role in (Role.NAME, Role.CLASS):  # a table has one of each
            roles = {name: Role.IGNORED if old == role else old for name, old in roles.items()}
        roles |= {self._columns[index].name: role for index in indices}
        changed = tuple((c.name, roles[c.name]) for c in self._columns if roles[c.name] != c.role)
        self._session.change(roles=changed)

    def _role_chosen(self, role: Role | None) -> None:
        self.role.show_value(None)
        if role:
            self.set_role(self.list.selected_rows(), role)

    def _scale_chosen(self, scale: str | None) -> None:
        self.scale.show_value(None)
        if scale is not None:
            own: dict[str, str] = dict(self._session.settings.features.transforms)
            own |= dict.fromkeys(self._selected_features(), scale)
            chosen = tuple((c.name, own[c.name]) for c in self._columns if own.get(c.name))
            self._session.change(transforms=chosen)

    def _selected_features(self) -> list[str]:
        names = (self._columns[index].name for index in self.list.selected_rows())
        return [name for name in names if self._roles.get(name) is Role.FEATURE]

    def _tick(self, index: int, ticked: bool) -> None:
        selected = self.list.selected_rows()
        used = Role.TEXT if self._columns[index].role == Role.TEXT else Role.FEATURE
        self.set_role(selected if index in selected else [index], used if ticked else Role.IGNORED)

    def _show_table(self) -> None:
        table = self._session.table
        assert table is not None
        self.file.setText(table.name)
        self.file.setToolTip(tip(str(table.path or table.name)))
        rows, count = table.row_count, len(table.terms.names if table.terms else table.columns)
        height = ngettext("{count:,} row", "{count:,} rows", rows).format(count=rows)
        width = ngettext("{count:,} column", "{count:,} columns", count)
        if table.terms:
            width = ngettext("{count:,} term", "{count:,} terms", count)
        parts = [height, width.format(count=count), table.options.encoding]
        self.shape.setText(" · ".join(filter(None, parts)))
        self._roles = {}
        self.list.show_rows([], 0)

    def _show_roles(self) -> None:
        table = self._session.table
        assert table is not None
        roles = roles_of(table, self._session.settings.features)
        if roles == self._roles:
            self._explain()
            return
        self._columns, self._roles = table.columns, roles
        names = [column.name for column in table.columns]
        fields = (
            Field(
                _("Column"),
                names.__getitem__,
                hint=self._about,
                ticked=lambda index: roles[names[index]] in (Role.FEATURE, Role.TEXT),
                tick=self._tick,
            ),
            Field(_("Used as"), self._use, 11, hint=self._about),
        )
        self.list.show_rows(fields, len(names))
        self._explain()

    def _show_treatments(self) -> None:
        features = self._session.clustering.features
        treatments = features.treatments if features else {}
        if treatments is not self._treatments:
            self._treatments = treatments
            self.list.viewport().update()

    def _use(self, index: int) -> str:
        name = self._columns[index].name
        role = self._roles[name]
        treatment = self._treatments.get(name, "") if role is Role.FEATURE else ""
        return _(_TREATMENTS.get(treatment, _ROLES[role]))

    def _about(self, index: int) -> str:
        found = self._columns[index]
        text = _("{name}: {kind}, {missing:,} missing.") if found.missing else _("{name}: {kind}.")
        text = text.format(name=found.name, kind=_(_KINDS[found.kind]), missing=found.missing)
        sentences = [text]
        if found.reason and found.role is not Role.FEATURE:
            sentences.append(_("Not a feature by default: {reason}.").format(reason=found.reason))
        if own := dict(self._session.settings.features.transforms).get(found.name):
            sentences.append(_("Its own scaling: {scale}.").format(scale=_(SCALES[own])))
        return " ".join(sentences)

    def _explain(self) -> None:
        selected = self.list.selected_rows()
        self.role.setEnabled(bool(selected))
        self.scale.setEnabled(bool(self._selected_features()))
        self.reason.setText(self._about(selected[0]) if len(selected) == 1 else _(_HINT))
