"""The open file and the roles of its columns."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from explorer.data.options import Role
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
        self.setLayout(column(self.file, self.shape, (self.list, 1), self.reason, self.role))
        self.list.picked.connect(self._explain)
        session.table_changed.connect(self._show_table)
        session.settings_changed.connect(self._show_roles)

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
            Field(_("Role"), lambda index: _(_ROLES[roles[names[index]]]), 11, hint=self._about),
        )
        self.list.show_rows(fields, len(names))
        self._explain()

    def _about(self, index: int) -> str:
        found = self._columns[index]
        text = _("{name}: {kind}, {missing:,} missing.") if found.missing else _("{name}: {kind}.")
        text = text.format(name=found.name, kind=_(_KINDS[found.kind]), missing=found.missing)
        reason = _("Not a feature by default: {reason}").format(reason=found.reason)
        return f"{text} {reason}" if found.reason else text

    def _explain(self) -> None:
        selected = self.list.selected_rows()
        self.role.setEnabled(bool(selected))
        self.reason.setText(self._about(selected[0]) if len(selected) == 1 else _(_HINT))
