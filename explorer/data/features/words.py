"""Turn raw text into term counts, in spaced and unspaced scripts alike.

Text is first cut where a space, a mark or the script changes. Each distinct piece is then turned
into terms once, by scikit-learn's vectoriser, however often it occurs.
"""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from explorer.arrays import Ints, Matrix
from explorer.data.read.fields import Vocabulary
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import parallel_map

_BLOCK_BYTES = 200_000
_RUNNING = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{_RUNNING}]]"
_PIECE = "|".join(
    [
        r"https?://[!-~]+",
        rf"{_LETTER}+(?:['’]{_LETTER}+)?",
        r"\p{Han}+\p{Hiragana}*",
        r"\p{Katakana}[\p{Katakana}ー]*\p{Hiragana}*",
        r"\p{Hiragana}[\p{Hiragana}ー]*",
        rf"[{_RUNNING}]+",
    ]
)
_KANJI = "々〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_JAPANESE = re.compile(f"([{_KANJI}]*)([ァ-ヿ]*)([ぁ-ゟー]*)")
_RUNNING_START = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_KOREAN = re.compile("([가-힣]{2,}?)(?:에서|으로|에게|입니다|합니다|[은는이가을를에의도와과로])?")

# scikit-learn's list holds some words that name a topic, and lacks the commonest verbs of report.
_STOP_WORDS = (
    ENGLISH_STOP_WORDS
    - {"bill", "computer", "fire", "interest", "system", "empty", "thin", "thick"}
) | {"said", "says", "did", "does", "just", "mr", "mrs", "ms"}

# Particles, auxiliaries and pro-forms, which are written in hiragana.
_GRAMMAR = (
    "について|において|によって|として|ください|いただ[きくけい]|ありがとう|ござい|でしょう|"
    "ません|ました|ましょう|でした|だった|なかった|かった|ちょっと|とても|かなり|すごく|もう少し|"
    "しかし|そして|けれど|ながら|ところ|ほとんど|あまり|いつも|たくさん|やはり|"
    "[こそあど](?:れ|の|こ|ちら|んな)|から|まで|より|など|だけ|ので|のに|けど|ため|こと|もの|よう|"
    "です|ます|ない|なく|たい|[あな](?:る|り|っ[たて])|でき[るずたて]?|する|され|られ|[てで]い[るたて]?|"
    "ほしい|しまっ[たて]|しまい|また|まだ|もう|もっと|という|っ[たて]|し[たて]"
)
_GRAMMAR_RUN = re.compile(f"(?:{_GRAMMAR}|を)+")
_PARTICLES = "はがをにのでともへや"
_ADJECTIVE = re.compile("(し?)(?:い|く|かっ)")
_PLAIN_KANJI = frozenset("私僕事時方為等的中上下前後今何人一思言行見出来年月日")


def count_terms(texts: pl.Series) -> tuple[Matrix, list[str]]:
    """Each text's count of each term, and the terms in alphabetical order."""
    texts = texts.cast(pl.String).fill_null("")
    ends = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    edges = [0, *(np.flatnonzero(np.diff(ends // _BLOCK_BYTES)) + 1).tolist(), len(texts)]
    blocks = [texts[start:stop] for start, stop in pairwise(edges)]
    vocabulary = Vocabulary()
    pieces: list[str] = []
    coded = []
    for sizes, found, hashes in parallel_map(_cut, blocks, _("Finding terms")):
        checkpoint()
        codes, firsts = vocabulary.encode(hashes)
        pieces += found.gather(firsts).to_list()
        coded.append((np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32), codes))

    vectoriser = CountVectorizer(analyzer=_checked_terms, dtype=np.float64)
    if not any(map(terms_of, pieces)):
        return csr_array((len(texts), 0)), []
    piece_terms = csr_array(vectoriser.fit_transform(pieces))

    def count(block: tuple[Ints, Ints]) -> Matrix:
        bounds, codes = block
        shape = (len(bounds) - 1, len(pieces))
        return csr_array((np.ones(len(codes)), codes, bounds), shape=shape) @ piece_terms

    return vstack(parallel_map(count, coded), "csr"), vectoriser.get_feature_names_out().tolist()


def _cut(texts: pl.Series) -> tuple[Ints, pl.Series, Ints]:
    pieces = texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(_PIECE)
    flat = pieces.explode().drop_nulls()
    return pieces.list.len().to_numpy(), flat, flat.hash().to_numpy(writable=True)


def _checked_terms(piece: str) -> list[str]:
    checkpoint()
    return terms_of(piece)


def terms_of(piece: str) -> list[str]:
    """The terms in a word, or in a run of unspaced script."""
    if not piece.isascii():
        if japanese := _JAPANESE.fullmatch(piece):
            return _japanese_terms(*japanese.groups())
        if _RUNNING_START.match(piece):
            return _syllable_triples(piece)
        if korean := _KOREAN.fullmatch(piece):
            return [korean[1]]
    word, _, ending = piece.replace("’", "'").partition("'")
    if len(word) < 3 <= len(ending):  # l'école, o'brien
        word = ending
    useless = len(word) < 2 or ending == "t" or word[0].isdigit() or "://" in word
    return [] if useless or word in _STOP_WORDS else [word]


def _japanese_terms(kanji: str, katakana: str, hiragana: str) -> list[str]:
    terms = []
    if len(katakana) > 1:
        terms.append(katakana)
    adjective = _ADJECTIVE.match(hiragana)
    if adjective and 0 < len(kanji) < 3 and kanji not in _PLAIN_KANJI:
        terms.append(f"{kanji}{adjective[1]}い" if len(kanji) == 1 or adjective[1] else kanji)
    elif len(kanji) > 3:
        # Four are nearly always two words. Longer runs, as in Chinese, can part anywhere.
        step = 2 if len(kanji) == 4 else 1
        terms += [kanji[at : at + 2] for at in range(0, len(kanji) - 1, step)]
    elif kanji and kanji not in _PLAIN_KANJI:
        terms.append(kanji)
    for place, word in enumerate(_GRAMMAR_RUN.split(hiragana)):
        if place == 0 and (kanji or katakana):
            if word[:1] not in _PARTICLES:
                continue  # the ending of the word before
            word = word[1:]
        if len(word) > 3 and word[-1] in _PARTICLES:
            word = word[:-1]
        if len(word) > 2 and word.strip(_PARTICLES + "いしなたてかねよ"):
            terms.append(word)
    return terms


def _syllable_triples(run: str) -> list[str]:
    letters: list[str] = []
    for character in run:
        if letters and unicodedata.category(character).startswith("M"):
            letters[-1] += character
        else:
            letters.append(character)
    return ["".join(letters[at : at + 3]) for at in range(max(1, len(letters) - 2))]
