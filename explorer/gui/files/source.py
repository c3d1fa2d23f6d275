"""Where a table comes from: a file, or cells from the clipboard."""

from dataclasses import dataclass
from pathlib import Path

from explorer.data.options import ReadOptions
from explorer.data.read.files import preview_table, read_pasted, read_table
from explorer.data.table import Table
from explorer.language import _


@dataclass(frozen=True)
class Source:
    path: Path | None = None
    text: str = ""

    @property
    def name(self) -> str:
        return self.path.name if self.path else _("the pasted cells")

    def read(self, options: ReadOptions) -> Table:
        return read_table(self.path, options) if self.path else read_pasted(self.text, options)

    def preview(self, options: ReadOptions) -> Table:
        return preview_table(self.path, options) if self.path else self.read(options)
