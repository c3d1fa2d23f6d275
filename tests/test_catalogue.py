"""Every marked sentence can be extracted, and translated whole."""

import ast
from string import Formatter

import pytest

from tests.catalogue import MARKS, SOURCE, messages


def fields(node):
    sentence = node.value if isinstance(node, ast.Constant) else ""
    return {name for _, name, _, _ in Formatter().parse(sentence) if name is not None}


def is_built(node):
    """Whether text is put together, so that no catalogue could hold it."""
    if isinstance(node, ast.IfExp):  # Babel would take neither side, or run them together
        return any(isinstance(side, ast.Constant) for side in (node.body, node.orelse))
    method = isinstance(node, ast.Call) and getattr(node.func, "attr", "")
    return isinstance(node, ast.JoinedStr | ast.BinOp) or method in ("format", "join")


def sentences(call):
    name = getattr(call, "func", None) and getattr(call.func, "id", "")
    return call.args[: len(MARKS[name] or [1])] if name in MARKS else []


def faults(source):
    for node in ast.walk(ast.parse(source)):
        for sentence in sentences(node):
            if is_built(sentence):
                yield f"{node.lineno}: built from pieces"
            elif any(not name[:1].isalpha() for name in fields(sentence)):
                yield f"{node.lineno}: a field has no name"
        # Before Python 3.12, Babel does not look inside an f-string.
        inside = ast.walk(node) if isinstance(node, ast.JoinedStr) else ()
        if any(isinstance(s, ast.Constant) for call in inside for s in sentences(call)):
            yield f"{node.lineno}: hidden in an f-string"


def test_marked_sentences_are_whole_and_name_their_fields():
    found = [
        f"{path.relative_to(SOURCE)}:{fault}"
        for path in SOURCE.rglob("*.py")
        for fault in faults(path.read_text("utf-8"))
    ]
    assert not found


@pytest.mark.parametrize(
    "source",
    [
        '_(f"{n} rows")',
        '_("a " + b)',
        'N_("%s rows" % n)',
        '_("{n} rows".format(n=n))',
        '_("a" if n else "b")',
        '_("{} rows")',
        'ngettext("a row", "{0} rows", n)',
        "f\"{_('rows')}: {n}\"",
    ],
)
def test_each_kind_of_fault_is_caught(source):
    assert list(faults(source))


def test_the_catalogue_holds_every_marked_sentence():
    extracted = {s for m in messages() for s in (m if isinstance(m, tuple) else [m])}
    marked = {
        sentence.value
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        for sentence in sentences(node)
        if isinstance(sentence, ast.Constant)
    }
    assert len(marked) > 300 and not marked - extracted
