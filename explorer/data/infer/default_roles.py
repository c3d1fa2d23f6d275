"""The role that each column has until the user changes it, and why."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from explorer.arrays import Floats
from explorer.data.infer.carrying import MOST_LEVELS, categories_carry, is_yes_no
from explorer.data.infer.numbers import is_whole
from explorer.data.infer.spelling import fold
from explorer.data.options import Role
from explorer.data.roles import categories_in
from explorer.data.table import Column, Kind
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading

# Each pattern is searched for in a name as `_words_of` spells it.
_ID = (
    r"(?:^| )(?:id|uid|uuid|guid|code|zip|zipcode|postcode|phone|tel|fax|isbn|sku|fips)$|^id "
    r"|(?<!total)(?<!average)(?<!mean) (?:number|no|nr|cd)$"
    r"|^(?:subject|participant|patient|respondent|rownames?|unnamed \d+|回答者|被験者)$"
    r"|^(?:row|user|cust|customer|client|order|item|product|student|patient|member|store)(?:id|no)$"
    r"|(?:番号|コード|[^a-z](?:id|no|cd)|[連通項品型店枝]番|電話|[№〒])$|^#$"
)
# Names that a measurement could have too: NO is a gas, and an index may be of prices.
_PERHAPS_ID = (
    r"^(?:no|nr|index|idx|row|key|number|num|serial|obs|record|case|sample|customer|user|account)$"
    r"|(?<!ac)(?<!pa)(?<!lip)(?<!sol)(?<!u)(?<![bm])id$|^row (?:index|num)$|番$"
)
_CLASS = (
    r"^(?:(?:true|known|class) )?(?:labels?|class|classes)(?: id| name)?$"
    r"|^(?:ラベル|正解(?:クラス)?|クラス)$",
    r"^(?:species|target|variety|cultivar|diagnosis|ground truth|truth|y true|品種|種|種類)$"
    r"|(?<!cluster)(?<!predicted) label$|ラベル$|^true (?:cluster|group)$",
    r"^(?:category|group|type|segment|outcome|topic|genre|分類|区分|種別|カテゴリー?|グループ)$",
)
_CODED = (
    r"^(?:[a-z]{1,2}\d+ )?(?:sex|gender|region|prefecture|occupation|地域|組)$"
    r"| (?:class|type|category|group)$|(?:区分|性別|都道府県|職業|血液型|品質情報|現象なし情報)$"
)
_RESULT = (
    r"^(?:(?:input|original|previous|kmeans|k means) )?(?:clusters?|クラスター?(?:番号)?)"
    r"(?: ?(?:id|no|number|label|name|input|\d+))*$|^(?:predicted|prediction)(?: class| label)?$"
)
_BESIDE_RESULT = r"^(?:membership|outlier|pi|estimated cells|reason)(?: input| \d+)*$"
_DATE_PARTS = {
    r"(?:^| )(?:year|yr|fy)(?: |$)|(?:年|年度|西暦|年次)$": (1800, 2100),
    r"^(?:year|yr|年|年度)$": (0, 99),
    r"^(?:month|月|quarter|四半期|weekday|day of week|曜日)$": (0, 12),
    r"^(?:day|日|hour|時|week|週)$": (0, 53),
    r"(?:^| )(?:date|datetime|timestamp)(?: |$)|(?:日付|日時|年月日?|[^/毎0-9 ]日)$": (2e4, 2e18),
    r"(?:^| )(?:time|epoch|ts|at|created|updated)$|時刻$": (9e8, 2e18),
}
_CLOCK = (
    r"^(?:t|time ?(?:stamp)?|elapsed(?: time)?|millis|micros|seconds?|(?:経過)?時間|時刻)"
    r"(?: (?:[mun]?s|m?sec|seconds|min|h|秒|分))?$"
)
_MEASURE = (
    r"^[xyz]\d?$|(?:^| )(?:age|dose|temp|temperature|height|weight|score|value|count|size)(?: |$)"
    r"|年齢|身長|体重|得点"
)
_NAME = r"(?:^| )(?:name|title|city|town)$|(?:名|名前|名称|市|市区町村|タイトル)$"
_TEXT = (
    r"(?:^| )(?:text|body|content|document|review|abstract|sentence|message)s?$"
    r"|(?:本文|テキスト|文章?)$"
)


def with_default_roles(
    cells: pl.DataFrame, columns: Sequence[Column], labelled: Sequence[bool]
) -> tuple[Column, ...]:
    """Take columns that know their kind, with every number a feature, and settle their roles."""
    words = [_words_of(column.name) for column in columns]
    settled = list(columns)
    after_result = False
    for index, (column, name) in enumerate(zip(columns, words, strict=True)):
        checkpoint()
        is_result = bool(re.search(_RESULT, name))
        after_result |= is_result
        reason = None
        if is_result or (after_result and re.search(_BESIDE_RESULT, name)):
            reason = Reading.EARLIER_RESULT()
        elif column.numbers is not None:
            # R calls a column of row names X or ...1 when it reads its own file back.
            from_r = column.name == "...1" or (column.name == "X" and "y" not in words)
            named = labelled[index] and not (from_r and _rises(column.numbers))
            reason = _why_no_measurement(column.numbers, name, index == 0, named)
        if reason:
            settled[index] = replace(column, role=Role.IGNORED, reason=reason)

    _choose_class(cells, settled, words)
    _drop_sparse(settled, cells.height)
    _choose_text(cells, settled, words)
    _choose_categories(cells, settled)
    # Values alone never rule out the last columns there are: one row is constant, too.
    for weak in (Reading.MOSTLY_EMPTY, Reading.CONSTANT, Reading.ROW_NUMBERS):
        if not any(column.role in (Role.FEATURE, Role.TEXT) for column in settled):
            settled = [
                replace(column, role=Role.FEATURE, reason=None)
                if column.is_because(weak) and (weak is not Reading.ROW_NUMBERS or named)
                else column
                for column, named in zip(settled, labelled, strict=True)
            ]
    _choose_name(cells, settled, words)
    return tuple(settled)


def _words_of(name: str) -> str:
    """customerID and Customer_Id both become "customer id"."""
    # A legend such as (1=male, 2=female), or (number) as a unit, is no part of the name.
    bare = re.sub(r"(?i)(?<=.)\((?:[^()]*\d[^()]*|number|no\.?)\)$", "", fold(name[:200]))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    return " ".join(re.findall(r"[^\W_]+|[#№〒/]", spaced.lower()))


def _rises(values: Floats) -> bool:
    return bool(np.all(np.diff(values) > 0))


def _ticks(values: Floats) -> bool:
    """Whether nearly all steps are alike, as a logger's are and those of sorted times are not."""
    steps = np.diff(values[:2000])
    if len(steps) < 10 or (usual := np.median(steps)) <= 0:
        return False
    return bool(np.mean(np.abs(steps - usual) <= 0.25 * usual) >= 0.9)


def _why_no_measurement(numbers: Floats, name: str, first: bool, labelled: bool) -> Note | None:
    absent = np.isnan(numbers)
    values = numbers[~absent] if absent.any() else numbers
    if not len(values):
        return Reading.EMPTY()
    low, high = values.min(), values.max()
    whole = is_whole(values)
    for pattern, (least, most) in _DATE_PARTS.items():
        if least <= low and high <= most and (whole or least > 1e4) and re.search(pattern, name):
            return Reading.DATE_PART()
    if re.search(_CLOCK, name) and _ticks(values):
        return Reading.CLOCK()
    if name in ("id", "target", "label") and not whole:
        return Reading.IDENTIFIER() if name == "id" else Reading.LABEL()
    if whole and (reason := _why_a_code(values, name, first, labelled)):
        return reason
    return Reading.CONSTANT() if low == high else None


def _why_a_code(values: Floats, name: str, first: bool, labelled: bool) -> Note | None:
    """For whole numbers."""
    count, low, high = len(values), float(values.min()), float(values.max())

    def distinct() -> bool:
        return high - low + 1 >= count and pl.Series(values).n_unique() == count

    if any(re.search(pattern, name) for pattern in _CLASS):
        return Reading.LABEL()
    if re.search(_ID, name) or (first and name in ("no", "nr")):
        return Reading.IDENTIFIER()
    if re.search(_PERHAPS_ID, name) and (first or _rises(values)) and distinct():
        return Reading.IDENTIFIER()
    if re.search(_CODED, name) and high - low < 100:
        return Reading.CODED()
    # Joined pandas frames count from 0 again and again.
    if first and not labelled and (distinct() or 4 * np.sum(np.diff(values) == 1) > 3 * count):
        return Reading.ROW_NUMBERS()
    if re.search(_MEASURE, name):
        return None
    if high - low + 1 == count > 2 and distinct():
        in_order = bool(np.all(np.diff(values) == 1))
        if low in (0, 1) and (count >= 20 or (in_order and (first or count >= 10))):
            return Reading.ROW_NUMBERS()
        if (low >= 1000 or low % 100 == 1) and in_order and count >= 5 and (first or count >= 20):
            return Reading.ROW_NUMBERS()
    if low >= 19000101 and high <= 21001231:
        months, days = values // 100 % 100, values % 100
        if count > 2 and np.all((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)):
            return Reading.DATE_PART()
    if low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}") and count >= 5:
        # Amounts so large vary in length or are rounded; barcodes and card numbers do neither.
        return (
            Reading.LONG_CODES()
            if (first or low >= 1e12) and np.all(values[:50] % 10_000)
            else None
        )
    return None


def _sample(cells: pl.DataFrame, index: int) -> pl.Series:
    return cells.to_series(index).gather_every(max(1, cells.height // 2000))


def _by_name(columns: Sequence[Column]) -> list[tuple[int, Column]]:
    """With their places. Names settle ties, so that the order of the columns does not."""
    return sorted(enumerate(columns), key=lambda pair: pair[1].name)


def _choose_class(cells: pl.DataFrame, columns: list[Column], words: Sequence[str]) -> None:
    for pattern in _CLASS:
        for index, column in _by_name(columns):
            if column.role is Role.IGNORED and re.search(pattern, words[index]):
                sample = _sample(cells, index)
                if 1 < sample.n_unique() <= max(0.6 * len(sample), min(len(sample) - 1, 5)):
                    columns[index] = replace(column, role=Role.CLASS, reason=Reading.LABEL())
                    return


def _drop_sparse(columns: list[Column], row_count: int) -> None:
    """Leave out columns that most rows lack, since they would be more estimated than known."""
    features = {i: c.numbers for i, c in enumerate(columns) if c.role is Role.FEATURE}
    if not any(2 * columns[index].missing > row_count for index in features):
        return
    gaps = np.zeros(row_count, np.int32)
    absent = {i: np.isnan(numbers) for i, numbers in features.items() if numbers is not None}
    for mask in absent.values():
        gaps += mask
    # Below the last entry of a form, its formulas still give 0.
    entered = 2 * gaps <= len(absent)
    for numbers in features.values():
        entered |= np.abs(np.asarray(numbers)) > 0
    rows = (gaps < len(absent)) & np.logical_or.accumulate(entered[::-1])[::-1]
    for index, mask in absent.items():
        if 2 * mask[rows].sum() > rows.sum():
            reason = Reading.MOSTLY_EMPTY()
            columns[index] = replace(columns[index], role=Role.IGNORED, reason=reason)


def _choose_categories(cells: pl.DataFrame, columns: list[Column]) -> None:
    """Make the categories features if they, with the 0/1 columns, carry the table."""
    worded = (Reading.CATEGORIES, Reading.CODED)
    found = [i for i, c in enumerate(columns) if c.role is Role.IGNORED and c.is_because(*worded)]
    if not found or any(column.role is Role.TEXT for column in columns):
        return
    numbers = {
        c.name: c.numbers for c in columns if c.role is Role.FEATURE and c.numbers is not None
    }
    measured = {name: values for name, values in numbers.items() if not is_yes_no(values)}
    discrete = {name: values for name, values in numbers.items() if name not in measured}
    if len(found) + len(discrete) < len(measured):
        return
    changed = {}
    for index in found:
        checkpoint()
        column = columns[index]
        codes, levels = categories_in(cells.to_series(index), column)
        known = np.count_nonzero(codes >= 0)
        if 2 * known < len(codes):
            changed[index] = replace(column, reason=Reading.MOSTLY_EMPTY())
        elif len(levels) < 2:
            changed[index] = replace(column, reason=Reading.CONSTANT())
        elif len(levels) > MOST_LEVELS:
            changed[index] = replace(column, reason=Reading.MANY_CATEGORIES())
        elif 2 * len(levels) <= known:
            # Codes keep their reason, which tells them from measurements.
            reason = column.reason if column.numbers is not None else None
            changed[index] = replace(column, role=Role.FEATURE, reason=reason)
            discrete[column.name] = np.where(codes < 0, np.nan, codes)
    if categories_carry(discrete, measured):
        for index, column in changed.items():
            columns[index] = column


def _choose_text(cells: pl.DataFrame, columns: list[Column], words: Sequence[str]) -> None:
    """Cluster on a column of prose if it, and not the numbers, is what the table is about."""
    features = [index for index, column in enumerate(columns) if column.role is Role.FEATURE]
    if len(features) > 3:
        return
    needed = (4, 12, 50, 50)[len(features)]
    lengths = {}
    for index, column in _by_name(columns):
        if column.kind in (Kind.TEXT, Kind.CATEGORY) and column.role is Role.IGNORED:
            texts = cells.to_series(index)
            if 2 * texts.str.len_bytes().sum() < needed * len(texts):
                continue
            if features and 2 * column.missing > len(texts):
                continue  # most rows would have nothing to be clustered on
            # By hash, so that the order of the rows does not choose them.
            sample = texts.gather(texts.hash().arg_sort().gather_every(1 + len(texts) // 400))
            # A word of unspaced text is about two characters.
            count = sample.str.count_matches(r"[ぁ-鿿]{2}|[\w--[ぁ-鿿]]+").to_numpy().mean()
            if sample.n_unique() > min(10, len(sample) / 2):
                lengths[index] = count * (2 if re.search(_TEXT, words[index]) else 1)
    best = max(lengths, key=lengths.__getitem__, default=None)
    if best is not None and lengths[best] >= needed:
        columns[best] = replace(columns[best], role=Role.TEXT, reason=Reading.PROSE())
        for index in features:
            reason = Reading.BESIDE_PROSE()
            columns[index] = replace(columns[index], role=Role.IGNORED, reason=reason)


def _choose_name(cells: pl.DataFrame, columns: list[Column], words: Sequence[str]) -> None:
    """Prefer words to codes, and a column called a name to any other."""
    ranks: dict[int, tuple[int, ...]] = {}
    # The unused rows of a form have no names either.
    unused = max((column.missing for column in columns if column.role is Role.FEATURE), default=0)
    for index, column in enumerate(columns):
        is_id = column.is_because(Reading.IDENTIFIER) or bool(re.search(_ID, words[index]))
        is_words = column.kind in (Kind.TEXT, Kind.CATEGORY) and not column.is_because(
            Reading.EARLIER_RESULT
        )
        if column.role is not Role.IGNORED or not (is_id or is_words) or len(ranks) > 20:
            continue
        checkpoint()
        sample = _sample(cells, index)
        named = bool(re.search(_NAME, words[index]))
        sample = sample.filter(sample != "")
        distinct = sample.n_unique() / max(1, len(sample))
        filled = 5 * (column.missing - unused) < cells.height - unused
        if distinct >= (0.5 if is_id or named else 0.9) and filled:
            texts = sample.head(20).to_list()
            coded = 2 * sum(bool(re.search(r"\d", text)) for text in texts) > len(texts)
            if sum(map(len, texts)) <= (80 if named else 40) * len(texts):
                ranks[index] = (distinct >= 0.9, named, not coded, is_id or index == 0, -index)
    if ranks:
        best = max(ranks, key=ranks.__getitem__)
        column = columns[best]
        reason = (
            Reading.ROW_NAMES()
            if column.is_because(Reading.TEXT, Reading.CATEGORIES)
            else column.reason
        )
        columns[best] = replace(column, role=Role.NAME, reason=reason)
