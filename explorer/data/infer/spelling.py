"""How people write numbers, units, dates and missing values.

The patterns are valid both in Python, which looks at the first rows, and in Polars, which looks at
all of them. They apply to folded text: stripped, with full-width forms and dashes made ASCII.
"""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

import polars as pl

_FOLDS = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_FOLDS |= dict.fromkeys("−‐‑‒–—―", "-") | dict.fromkeys("\u3000\xa0\u202f\u2009", " ")
_FOLDS |= {"￥": "¥", "’": "'"} | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
_FOLD_TABLE = str.maketrans(_FOLDS)

MISSING = (
    r"(?i)^'?(?:[-.?*_/…・ー×x ]*|[$€£¥\\] *-|n/?a|n\.a\.?|n\.?d\.?|[-+]?nan|nat|<na>|\(?null\)?"
    r"|\\n|nil|none|missing|unknown|\(blank\)|[-+]?(?:inf|infinity|∞)|#[a-z/0]+[!?]|#n/a|#+"
    r"|なし|無し|不明|不詳|欠損値?|欠測|欠席|未回答|無回答|未記入|未入力|未測定|該当なし|秘匿)$"
)

# Words that stand in place of a value. Unlike the above, they are pointed out to the user.
EXCUSE = (
    r"(?i)^\(?(?:[<>≤≥≦≧]=? ?[0-9.]+|[0-9.]+(?:未満|以[上下])|err(?:or)?|time ?out|fail(?:ed)?"
    r"|tb[acd]|absent|sick|pending|closed|offline|refused|declined|skipped|dn[fs]|not? [a-z]+"
    r"|don't know|未(?:受験|提出|実施|定|集計|計測|検出)|不(?:参加|検出)|非(?:公[開表]|該当)"
    r"|休[み業止店学場]|欠[勤場品]|(?:調査|準備|確認|集計|点検)中|対象外|測定不[能可]|エラー"
    r"|故障|わからない)\)?$"
)

# Shift JIS has the yen sign where ASCII has the backslash.
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥\\₩₹]|USD|EUR|GBP|JPY|CHF"
UNIT = (
    r"[千万億兆]|(?:百万|[千万億兆])?(?:円|人|個|件|台|本|枚|回|冊|戸|世帯|トン|ドル|ユーロ)"
    r"|歳|才|点|名|年|[かヶカヵケ]月|日間?|時間|分|秒|度|倍|坪|畳|キロ|センチ|グラム|[㌀-㏿℃℉%‰]"
    r"|°[CF]?|[kcmnµμ]?m[23²³]?|[kmµμ]?g|[dm]?[lL]|Kg|KG|t|ha|lbs?|oz|ft|in|mi|m?s|sec|min|h|hrs?"
    r"|days?|years?|yrs?|k?cal|k?Wh?|[kMG]?Hz|[hkM]?Pa|mmHg|bpm|ppm|[kKMGT]B|km/h|m/s|mph|pts?"
    rf"|pcs|yen|kr|zł|Kč|units|items|points|people|hours|minutes|seconds|weeks|months|miles"
    rf"|{_CURRENCY}"
)
WITH_POINT = (
    r"(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"
    r"(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
WITH_COMMA = r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]+)?(?:[eE][-+]?[0-9]+)?"
# A leading apostrophe is a spreadsheet's, or our own, guard against formulas.
NUMBER = (
    rf"^'?(?P<sign>[-+▲△(]?) ?(?P<currency>{_CURRENCY})? *(?P<inner>[-(]?)"
    rf"(?P<digits>{WITH_POINT}|{WITH_COMMA}) ?"
    rf"(?P<unit>(?:{UNIT})(?:/[a-zA-Z0-9²³㎡人日月年時個]{{1,4}})?|[kKM]|bn|[mµμ]?mol/[lL])?"
    r"(?P<end>[-)]?)$"
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = (
    r"[0-9]{1,2}(?::[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|時[0-9]{1,2}分(?:[0-9]{1,2}秒)?)"
    r" ?(?:[ap]m)? ?(?:z|utc|[-+][0-9:]{2,5})?"
)
_DAY = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    r"|(?:19|20)[0-9]{2}(?:[-/][01]?[0-9]|[- ]?q[1-4])|[0-9]{1,2}/(?:[0-9]{1,2}|[0-9]{4})"
    r"|(?:(?:令和|平成|昭和|大正|[rhs])?[0-9元]{1,4}年)?[0-9]{1,2}月(?:[0-9]{1,2}日)?"
    r"|(?:令和|平成|昭和|大正)[0-9元]{1,2}年度?|[0-9]{4}年度|[rhs][0-9]{1,2}[./][0-9]{1,2}[./][0-9]{1,2}"
    rf"|[0-9]{{1,2}}[- ]?{_MONTH}(?:[-, ]*[0-9]{{2,4}})?|{_MONTH}[- ][0-9]{{1,4}}(?:,? [0-9]{{4}})?"
)
DATE = rf"(?i)^(?:(?:[a-z]{{3,9}}, )?(?:{_DAY})(?: ?\(.{{1,3}}\))?(?:[t ]+{_TIME})?|{_TIME})$"


class Shape(Enum):
    BLANK = auto()
    MISSING = auto()
    NUMBER = auto()
    AMOUNT = auto()  # a number with a unit
    DATE = auto()
    WORD = auto()


def fold(text: str) -> str:
    return text.translate(_FOLD_TABLE).strip()


def name_key(name: str) -> str:
    """What is left of a column's name without its case, spacing and character widths."""
    # Our exports put an apostrophe before a name that looks like a formula.
    return " ".join(unicodedata.normalize("NFC", fold(name)).casefold().lstrip("'").split())


def fold_all(cells: pl.Series) -> pl.Series:
    if cells.str.contains(r"[^\x00-\x7f]").any():
        cells = cells.str.replace_many(list(_FOLDS), list(_FOLDS.values()))
    return cells.str.strip_chars()


def shape_of(cell: str | None) -> Shape:
    text = (cell or "").strip()
    if not text:
        return Shape.BLANK
    if text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit():
        return Shape.NUMBER
    return Shape.WORD if len(text) > 60 else _shape_of(fold(text))


@lru_cache(4096)
def _shape_of(text: str) -> Shape:
    if re.match(MISSING, text):
        # x is a secret value in statistical tables, but more often a column's name.
        return Shape.WORD if set(text) <= set("xX#") else Shape.MISSING
    if not re.search("[0-9]", text) or re.fullmatch("[A-Za-z_]+[0-9]+", text):
        return Shape.WORD
    if number := re.match(NUMBER, text):
        return Shape.AMOUNT if number["unit"] or number["currency"] else Shape.NUMBER
    return Shape.DATE if re.match(DATE, text) else Shape.WORD
