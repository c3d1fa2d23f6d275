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

_CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "format": ("Format", {"table": "Table", "bayon": "bayon", "cluto": "CLUTO"}),
    "sheet": ("Sheet", {}),
    "encoding": (
        "Encoding",
        {
            "utf-8": "UTF-8",
            "cp932": "Shift_JIS (cp932)",
            "utf-16": "UTF-16",
            "cp1252": "Western (cp1252)",
            "euc_jp": "EUC-JP",
            "gb18030": "Chinese (GB18030)",
            "cp950": "Chinese (Big5)",
            "cp949": "Korean (cp949)",
            "cp1250": "Central European (cp1250)",
            "cp1251": "Cyrillic (cp1251)",
            "koi8-r": "Cyrillic (KOI8-R)",
            "cp1253": "Greek (cp1253)",
            "cp1254": "Turkish (cp1254)",
            "cp1255": "Hebrew (cp1255)",
            "cp1256": "Arabic (cp1256)",
            "cp1257": "Baltic (cp1257)",
            "cp874": "Thai (cp874)",
        },
    ),
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"},
    ),
    "decimal": ("Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}),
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
        self.setWindowTitle(f"Import options: {source.name}")
        self.resize(900, 520)
        self.choices = {
            name: Choice(title, [(None, "Automatic"), *texts.items()], partial(self._set, name))
            for name, (title, texts) in _CHOICES.items()
        }
        self.header = QSpinBox(minimum=-1, maximum=9999)
        self.header.setSpecialValueText("Automatic")
        self.header.setValue(-1 if options.header_row is None else options.header_row)
        describe(self.header, "Header line", "The line with the columns' names; 0 for none.")
        self.header.valueChanged.connect(lambda n: self._set("header_row", None if n < 0 else n))
        for name, choice in self.choices.items():
            choice.show_value(getattr(options, name))
        controls = [*self.choices.values(), self.header]
        self.preview = Listing("Preview")
        self.verdict = label(wrap=True)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Open | kinds.Cancel)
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
            texts = _CHOICES[name][1] or {sheet: sheet for sheet in table.sheets}
            used, asked = getattr(table.options, name), getattr(self.options, name)
            found = f"Auto: {texts.get(used, used)}" if used and not asked else "Automatic"
            choice.offer([(None, found), *texts.items()])
            choice.show_value(asked)
            choice.setEnabled(bool(used or asked))
        line = table.options.header_row
        self.header.setSpecialValueText(f"Auto: {line or 'none'}")
        fields = cell_fields(table, int)
        # Numbers are shown as they were understood, which is what the decimal mark changes.
        for index, found_column in enumerate(table.columns):
            if (numbers := found_column.numbers) is not None:
                fields[index] = replace(fields[index], text=partial(_understood, numbers))
        self.preview.show_rows(fields, table.row_count)
        self.verdict.setText(
            " ".join(["The first rows, as they are understood.", *table.notes[:4]])
        )

    def _refuse(self, error: BaseException) -> None:
        self.preview.show_rows([], 0)
        self.verdict.setText(explain(error))


def _understood(numbers: Any, line: int) -> str:
    return f"{numbers[line]:.15g}".replace("nan", "missing")
