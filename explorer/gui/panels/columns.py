"""The open file and the roles of its columns."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from explorer.data.options import Role
from explorer.data.roles import roles_of
from explorer.data.table import Column
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.gui.widgets import Choice, column, label, tip
from explorer.wording import counted

_HINT = "Tick the columns to cluster on."


class ColumnsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._columns: tuple[Column, ...] = ()
        self._roles: dict[str, Role] = {}
        self.file = label(style="heading", elide=True)
        self.shape = label(style="muted", wrap=True)
        self.list = Listing("Columns")
        self.reason = label(_HINT, style="muted", wrap=True)
        roles = [(None, "Set the selected columns to…"), *((role, role.value) for role in Role)]
        about = (
            "A feature is clustered on, and text by its words. A name labels the rows. "
            "A known class is scored against."
        )
        self.role = Choice("Role of the selected columns", roles, self._role_chosen, about)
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
        width = counted(len(table.terms.names), "term") if table.terms else None
        parts = [counted(table.row_count, "row"), width or counted(len(table.columns), "column")]
        self.shape.setText(" · ".join(filter(None, [*parts, table.options.encoding])))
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
                "Column",
                names.__getitem__,
                hint=self._about,
                ticked=lambda index: roles[names[index]] in (Role.FEATURE, Role.TEXT),
                tick=self._tick,
            ),
            Field("Role", lambda index: roles[names[index]].value, 11, hint=self._about),
        )
        self.list.show_rows(fields, len(names))
        self._explain()

    def _about(self, index: int) -> str:
        found = self._columns[index]
        parts = [found.kind.value, found.missing and f"{found.missing:,} missing"]
        reason = f" Not a feature by default: {found.reason}" if found.reason else ""
        return f"{found.name}: {', '.join(part for part in parts if part)}.{reason}"

    def _explain(self) -> None:
        selected = self.list.selected_rows()
        self.role.setEnabled(bool(selected))
        self.reason.setText(self._about(selected[0]) if len(selected) == 1 else _HINT)
