"""What was assumed or skipped while a file became a table."""

from collections.abc import Iterable

from explorer.language import N_, Nn_
from explorer.notes import Note, Wording


class Reading(Wording):
    VERBATIM = N_("{text}")  # from a project that saved its notes as sentences

    # Why a column is no feature.
    EMPTY = N_("empty")
    CATEGORIES = N_("categories, not numbers")
    TEXT = N_("text, not numbers")
    DATES = N_("dates or times")
    SURPLUS = N_("cells beyond the last column")
    LONG_CODES = N_("long codes")
    LEADING_ZEROS = N_("codes with leading zeros")
    MIXED_WITH_TEXT = N_("numbers mixed with text, such as {example:quoted}")
    MIXED_WITH_LISTS = N_("mixes numbers and lists, such as {example}")
    MIXED_UNITS = N_("mixes units ({units:list})")
    OTHER_MARK = N_("{example:quoted} has another decimal mark than {clustered:quoted}")
    OTHER_UNIT = N_("{example:quoted} is not in the unit of {clustered:quoted}")
    CONSTANT = N_("the same in every row")
    ROW_NUMBERS = N_("row numbers")
    IDENTIFIER = N_("an identifier")
    CODED = N_("codes for categories")
    DATE_PART = N_("a date, or part of one")
    CLOCK = N_("the time of each reading")
    LABEL = N_("named like a label")
    EARLIER_RESULT = N_("an earlier result")
    MOSTLY_EMPTY = N_("mostly empty")
    MANY_CATEGORIES = N_("too many categories")
    PROSE = N_("long text")
    BESIDE_PROSE = N_("the text is clustered instead")
    ROW_NAMES = N_("names the rows")
    DOCUMENT_NAMES = N_("names the documents")
    KNOWN_CLASSES = N_("holds the known classes")

    # Why a line is skipped.
    ABOVE_HEADER = N_("above the header")
    ABOVE_DATA = N_("above the data")
    SUBHEADINGS = N_("units or subheadings")
    REPEATED_HEADER = N_("a repeated header")
    REMARK = N_("a note")
    OTHER_TABLE = N_("part of another table")
    TOTALS = N_("totals or averages")
    HIDDEN = N_("hidden in the sheet")
    BLANK = N_("blank")
    BLANK_RUN = N_("blank, down to line {line}")

    # About the file.
    ENCODING = N_(
        "Read the text as {encoding}, as in {sample:quoted}. If that is garbled, choose the "
        "encoding."
    )
    TAKEN_AS_TABLE = N_(
        "Read as a table, though it may be bayon's input. If it is, choose the format bayon."
    )
    TAKEN_AS_BAYON = N_(
        "Read as bayon's input, though it may be a table. If it is, choose the format table."
    )
    TAKEN_AS_CLUTO = N_(
        "Read as a CLUTO matrix, though it may be a table. If it is, choose the format table."
    )
    SHEET = N_("Read the sheet {sheet:quoted}, one of {sheets}.")
    MERGED_CELLS = Nn_(
        "A cell is merged over several rows, from line {lines}. Each row has its value.",
        "Cells are merged over several rows, from lines {lines}. Each row has their value.",
    )
    NUMBERS_AS_NAMES = N_("Line {line} holds numbers, but was taken as the column names.")
    SKIPPED = Nn_("Skipped line {lines}: {reason}.", "Skipped lines {lines}: {reason}.")
    LONG_ROWS = Nn_(
        "More cells than there are columns on line {lines}: a cell may hold the separator. "
        "Such a row is kept, but not clustered.",
        "More cells than there are columns on lines {lines}: a cell may hold the separator. "
        "Such a row is kept, but not clustered.",
    )
    TAKEN_AS_DECIMAL = N_(
        "In column {column:quoted}, {example} may be a decimal or thousands; it was read as a "
        "decimal. If that is wrong, choose the decimal mark."
    )
    TAKEN_AS_THOUSANDS = N_(
        "In column {column:quoted}, {example} may be a decimal or thousands; it was read as "
        "thousands. If that is wrong, choose the decimal mark."
    )
    STRAYS = Nn_(
        "Column {column:quoted} has {count:,} cell that could not be read as its numbers and "
        "counts as missing: {example:quoted} on line {line}.",
        "Column {column:quoted} has {count:,} cells that could not be read as its numbers and "
        "count as missing: {example:quoted} on line {line} is the first.",
    )
    MORE_STRAYS = Nn_(
        "{count:,} more column has such cells.", "{count:,} more columns have such cells."
    )
    LINES = N_("{lines:list}")
    MORE_LINES = N_("{lines:list} and {more:,} more")


def on_lines(wording: Reading, lines: Iterable[int], **values: Note) -> Note:
    """A note that names the first of some lines, and counts the rest."""
    numbers = list(lines)
    shown, more = tuple(map(int, numbers[:4])), len(numbers) - 4
    named = Reading.MORE_LINES(lines=shown, more=more) if more > 0 else Reading.LINES(lines=shown)
    return wording(lines=named, count=len(numbers), **values)
