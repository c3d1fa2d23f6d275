"""How a file is read, with a live preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QSpinBox, QWidget

from explorer.data.options import ReadOptions
from explorer.data.table import Table
from explorer.gui.banner import explain
from explorer.gui.files.source import Source
from explorer.gui.panels.rows import cell_fields
from explorer.gui.tables import Listing
from explorer.gui.widgets import Choice, column, describe, label, row
from explorer.gui.worker import Workers
from explorer.language import N_, _
from explorer.specs import declared
from explorer.wording import fill

_FIELDS = declared(ReadOptions)
# Common values of the options that take any text.
_OFFERS = {
    "encoding": {
        "utf-8": N_("UTF-8"),
        "cp932": N_("Shift_JIS (cp932)"),
        "utf-16": N_("UTF-16"),
        "cp1252": N_("Western (cp1252)"),
        "euc_jp": N_("EUC-JP"),
        "gb18030": N_("Chinese (GB18030)"),
        "cp950": N_("Chinese (Big5)"),
        "cp949": N_("Korean (cp949)"),
        "cp1250": N_("Central European (cp1250)"),
        "cp1251": N_("Cyrillic (cp1251)"),
        "koi8-r": N_("Cyrillic (KOI8-R)"),
        "cp1253": N_("Greek (cp1253)"),
        "cp1254": N_("Turkish (cp1254)"),
        "cp1255": N_("Hebrew (cp1255)"),
        "cp1256": N_("Arabic (cp1256)"),
        "cp1257": N_("Baltic (cp1257)"),
        "cp874": N_("Thai (cp874)"),
    },
    "separator": {
        ",": N_("Comma"),
        ";": N_("Semicolon"),
        "\t": N_("Tab"),
        " ": N_("Spaces"),
        "|": N_("Bar"),
    },
}


class ImportView(QDialog):
    def __init__(
        self,
        parent: QWidget,
        workers: Workers,
        source: Source,
        options: ReadOptions,
        read: Callable[[Source, ReadOptions], None],
    ) -> None:
        super().__init__(parent)
        self._workers, self._source, self.options = workers, source, options
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(fill(_("Import options: {file}"), file=source.name))
        self.resize(900, 520)
        self.choices = {
            name: Choice(
                _(_FIELDS[name].setting.title),
                [(None, _("Automatic")), *_texts(name).items()],
                partial(self._set, name),
            )
            for name in ("format", "sheet", "encoding", "separator", "decimal")
        }
        self.header = QSpinBox(minimum=-1, maximum=9999)
        self.header.setSpecialValueText(_("Automatic"))
        self.header.setValue(-1 if options.header_row is None else options.header_row)
        describe(self.header, _("Header line"), _("The line with the columns' names; 0 for none."))
        self.header.valueChanged.connect(lambda n: self._set("header_row", None if n < 0 else n))
        for name, choice in self.choices.items():
            choice.show_value(getattr(options, name))
        controls = [*self.choices.values(), self.header]
        self.preview = Listing(_("Preview"))
        self.verdict = label(wrap=True)
        self.buttons = QDialogButtonBox()
        self.buttons.addButton(_("Open"), QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton(_("Cancel"), QDialogButtonBox.ButtonRole.RejectRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        top = row(*((column(label(c.accessibleName()), c), 1) for c in controls))
        self.setLayout(column(top, (self.preview, 1), self.verdict, self.buttons, margin=10))
        self.finished.connect(lambda: workers.drop(self))
        self.accepted.connect(lambda: read(source, self.options))
        self._refresh()

    def _set(self, name: str, value: Any) -> None:
        self.options = self.options.changed(**{name: value})
        self._refresh()

    def _refresh(self) -> None:
        work = partial(self._source.preview, self.options)
        self._workers.submit(self, "reading", work, self._show, fail=self._refuse)

    def _show(self, table: Table) -> None:
        for name, choice in self.choices.items():
            texts = _texts(name) or {sheet: sheet for sheet in table.sheets}
            used, asked = getattr(table.options, name), getattr(self.options, name)
            found = _automatic(texts.get(used, used)) if used and not asked else _("Automatic")
            choice.offer([(None, found), *texts.items()])
            choice.show_value(asked)
            choice.setEnabled(bool(used or asked))
        line = table.options.header_row
        self.header.setSpecialValueText(_automatic(line) if line else _("Auto: none"))
        fields = cell_fields(table, int)
        # Numbers are shown as they were understood, which is what the decimal mark changes.
        for index, found_column in enumerate(table.columns):
            if (numbers := found_column.numbers) is not None:
                fields[index] = replace(fields[index], text=partial(_understood, numbers))
        self.preview.show_rows(fields, table.row_count)
        self.verdict.setText(
            " ".join([_("The first rows, as they are understood."), *map(str, table.notes[:4])])
        )

    def _refuse(self, error: BaseException) -> None:
        self.preview.show_rows([], 0)
        self.verdict.setText(explain(error))


def _texts(option: str) -> dict[str, str]:
    texts = {**_FIELDS[option].setting.choices, **_OFFERS.get(option, {})}
    return {value: _(text) for value, text in texts.items()}


def _automatic(found: object) -> str:
    return fill(_("Auto: {found}"), found=found)


def _understood(numbers: Any, line: int) -> str:
    return f"{numbers[line]:.15g}".replace("nan", _("missing"))
