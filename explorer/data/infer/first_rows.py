"""The first rows of a grid, and what each of them looks like."""

import re
from collections import Counter
from itertools import pairwise

from explorer.data.infer.spelling import EXCUSE, UNIT, Shape, fold, shape_of
from explorer.data.read.delimited import CellGrid

_VALUES = (Shape.NUMBER, Shape.AMOUNT, Shape.DATE)
_JUDGED_COLUMNS = 100
_UNIT_CELL = (
    rf"[(\[〔].*[)\]〕]|(?i:units?|単位).*|(?:{UNIT})(?:/.+)?|[-=:+ ]+|[a-z]{{1,4}}/[a-z]+"
    r"|(?i:(?:float|int)[0-9]*|double|integer|numeric|str|string|continuous|discrete)"
    r'|(?i:deg(?:rees?)? ?[cf]?|m?v|volts?|meters?(?:/second)?|percent)|TS|RN|\{".*\}'
)


def _form(cell: str) -> str:
    return re.sub("[0-9]+", "0", fold(cell))


class FirstRows:
    """The first rows of a grid, and which of their columns hold numbers or dates."""

    def __init__(self, grid: CellGrid, count: int) -> None:
        self._cells = grid.cells.head(count)
        self.rows = self._cells[:, :_JUDGED_COLUMNS].rows()
        self.filled = [sum(map(bool, map(str.strip, filter(None, row)))) for row in self.rows]
        # However long a preamble is, it says nothing of the table's width.
        wide = [index for index, filled in enumerate(self.filled) if filled > 1]
        counts = Counter(self.filled[wide[0] :] if len(wide) > 2 else self.filled)
        self.usual_width = max(counts, key=lambda filled: (filled * counts[filled], filled))
        self.full = [
            index for index, filled in enumerate(self.filled) if 2 * filled > self.usual_width
        ]
        self._shapes: dict[int, list[Shape]] = {}
        later = self.full[len(self.full) // 2 :]
        self.sample = later[:: max(1, len(later) // 12)]
        self.value_columns: dict[int, Shape] = {}
        for column, shapes in enumerate(zip(*map(self.shapes, self.sample), strict=True)):
            commonest = max(_VALUES, key=shapes.count)
            if 0 < sum(map(shapes.count, _VALUES)) >= shapes.count(Shape.WORD):
                self.value_columns[column] = commonest

    def shapes(self, row: int) -> list[Shape]:
        if row not in self._shapes:
            self._shapes[row] = list(map(shape_of, self.rows[row]))
        return self._shapes[row]

    def texts(self, row: int) -> list[str]:
        cells = list(self._cells.row(row))
        while cells and cells[-1] is None:
            cells.pop()
        return [" ".join((cell or "").split()) for cell in cells]

    def tally(self, row: int) -> tuple[int, int]:
        """How many of the columns of values hold a value in this row, and how many a word."""
        shapes = self.shapes(row)
        values = words = 0
        for column, usual in self.value_columns.items():
            shape = shapes[column]
            if shape is usual or (shape is Shape.NUMBER and usual is Shape.AMOUNT):
                values += 1
            elif shape not in (Shape.BLANK, Shape.MISSING):
                words += 1
        return values, words

    def integers(self, row: int) -> list[int]:
        cells = (fold(self.rows[row][column] or "") for column in self.value_columns)
        return [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]

    def has_years(self, row: int) -> bool:
        """Whether the row's numbers are years, as those of the rows below are not."""

        def are_years(row: int) -> bool:
            numbers = self.integers(row)
            in_range = all(1900 <= number <= 2100 for number in numbers)
            return in_range and len(numbers) == self.tally(row)[0] > 0

        if not are_years(row):
            return False
        years = self.integers(row)
        steps = {b - a for a, b in pairwise(years)}
        if len(set(years)) == len(years) and not (
            steps <= set(range(21)) or steps <= set(range(-20, 0))
        ):
            return False
        below = [n for other in self.sample if other != row for n in self.integers(other)]
        if sum(1800 <= number <= 2200 for number in below) * 3 <= len(below):
            return len(years) > 1 or len(self.value_columns) == 1 or self.tally(row)[1] > 0
        return len(years) > 2 and steps in ({1}, {-1}, {5})

    def has_series(self, row: int) -> bool:
        """Whether the row counts upward, as months, wavelengths and pandas' names do."""

        def steps(row: int) -> list[float]:
            cells = (self.rows[row][column] or "" for column in self.value_columns)
            numbers = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
            return [b - a for a, b in pairwise(numbers)]

        def is_even(steps: list[float]) -> bool:
            return bool(steps) and 0 < max(steps) <= 1.2 * min(steps)

        own, others = steps(row), [other for other in self.sample if other != row]
        values, words = self.tally(row)
        if not (others and own and len(own) == values - 1):
            return False
        unlike = not any(len(self.integers(other)) >= values for other in others)
        if len(own) == 1:
            return unlike and self.integers(row) == [0, 1]
        # A word or nothing in the corner, where the rows below have their names or numbers.
        corner = words or self.shapes(row)[0] is Shape.BLANK
        rising = min(own) > 0 and (corner or len(own) > 8)
        if rising and 2 * sum(min(steps(other), default=0) > 0 for other in others) < len(others):
            return True
        counting = self.integers(row)[:3] in ([0, 1, 2], [1, 2, 3])
        labelled = self.shapes(row)[0] is Shape.WORD
        beyond = unlike or any(max(self.integers(other), default=0) > values for other in others)
        if labelled and beyond and values > 3 and self.integers(row) == [*range(values, 0, -1)]:
            return True  # The answers to a question, from 5 down to 1.
        if len(own) > 3 or (counting and beyond and (labelled or self.integers(row)[0] == 0)):
            return is_even(own) and 2 * sum(is_even(steps(o)) for o in others) < len(others)
        return False

    def is_names(self, row: int) -> bool:
        values, words = self.tally(row)
        wide = self.filled[row] >= min(2, self.usual_width - 1) and 2 * words >= len(
            self.value_columns
        )
        return wide and words > values

    def is_record(self, row: int) -> bool:
        """Whether a row with words for its values is data all the same, and no line of names."""
        values, words = self.tally(row)
        cells = [fold(cell or "") for cell in self.rows[row]]
        excuses = sum(bool(re.match(EXCUSE, cells[column])) for column in self.value_columns)
        if (values and not self.has_years(row)) or 2 * excuses >= words > 0:
            return True
        # S0 above S1 and S2, or a word that rows of data have too.
        below = [other for other in self.full if other > row][:30]
        return any(
            _form(cell) == _form(self.rows[other][column] or "")
            for other in below
            if self.tally(other)[0] > self.tally(other)[1] and not self.has_years(other)
            for column, cell in enumerate(cells)
            if self.shapes(row)[column] is Shape.WORD
        )

    def is_units(self, row: int) -> bool:
        if row >= len(self.rows) or not self.filled[row] or self.tally(row)[0]:
            return False
        cells = [fold(cell) for cell in self.texts(row)]
        units = [cell for cell in cells if re.fullmatch(_UNIT_CELL, cell) and cell != "n/a"]
        if 2 * len(units) <= self.filled[row]:
            return False
        if all(shape_of(cell) is Shape.MISSING for cell in units):  # A rule, or a row of no values.
            return len(units) == self.filled[row] and (
                bool(self.value_columns) or "---" in units[0]
            )
        return not self.is_record(row) if self.value_columns else "---" in units[0]

    def distinct_share(self, row: int) -> float:
        return len({cell for cell in self.rows[row] if cell and cell.strip()}) / self.usual_width
