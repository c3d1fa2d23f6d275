"""Settings as the command spells them, for parsing and for "Copy as command".

A field's type decides its form. A bool is `--name` and `--no-name`, and `None` is `auto`. The parts
of a pair or of a spec are joined in one word. `tuple[X, ...]` may be repeated, and if X is a union
of tagged specs, such as steps, each tag is an option.
"""

import os
import re
import shlex
from argparse import ArgumentTypeError
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import inspect

from explorer.specs import Field, Spec, declared, variants


@dataclass(frozen=True)
class Flag:
    spelling: str
    field: Field
    kind: inspect.Type  # of the value that follows it
    repeats: bool

    @property
    def metavar(self) -> str:
        if isinstance(self.kind, inspect.StructType) and self.kind.tag:
            return "=".join(each.name.upper() for each in self.kind.fields)
        return "|".join(map(str, self.field.setting.choices)) or self.field.setting.metavar

    @property
    def _joiner(self) -> str:
        return re.sub(r"\w", "", self.metavar)[:1] or "="

    def parse(self, text: str) -> Any:
        free = isinstance(self.kind, inspect.StrType) and not self.field.setting.choices
        try:
            if self.field.optional and not free and text.lower() == "auto":
                return None
            value = self._value(self.kind, text if free or self._parts else text.lower())
            return self.field.checked([value])[0] if self.repeats else self.field.checked(value)
        except ValueError as error:
            raise ArgumentTypeError(self.field.refusal(text)) from error

    @property
    def _parts(self) -> tuple[inspect.Type, ...]:
        if isinstance(self.kind, inspect.StructType):
            return tuple(each.type for each in self.kind.fields)
        return self.kind.item_types if isinstance(self.kind, inspect.TupleType) else ()

    def _value(self, kind: inspect.Type, text: str) -> Any:
        if not (parts := self._parts):
            return self._scalar(kind, text, last=True)
        # The joiner may be inside a column's name or an expression, but in no other part.
        split = text.split if isinstance(parts[-1], inspect.StrType) else text.rsplit
        pieces = enumerate(zip(parts, split(self._joiner, len(parts) - 1), strict=True), 1)
        values = [self._scalar(*piece, last=place == len(parts)) for place, piece in pieces]
        return kind.cls(*values) if isinstance(kind, inspect.StructType) else values

    def _scalar(self, kind: inspect.Type, text: str, last: bool) -> Any:
        if last and text.lower() in self.field.setting.words:
            return self.field.setting.words[text.lower()]
        return {inspect.IntType: int, inspect.FloatType: float}.get(type(kind), str)(text)

    def words(self, value: Any) -> list[str]:
        if self.field.is_switch and value is not None:
            return [self.spelling if value else f"--no-{self.spelling[2:]}"]
        if isinstance(value, Spec):
            value = msgspec.structs.astuple(value)
        *first, last = value if isinstance(value, tuple) else [value]
        names = (word for word, meant in self.field.setting.words.items() if meant == last)
        text = self._joiner.join(map(str, [*first, next(names, "auto" if last is None else last)]))
        return [f"{self.spelling}={text}"] if text.startswith("-") else [self.spelling, text]


def flags_of(field: Field) -> list[Flag]:
    kind, own = field.kinds[0], field.setting.flag or f"--{field.name.replace('_', '-')}"
    if not isinstance(kind, inspect.VarTupleType):
        return [Flag(own, field, kind, False)]
    return [
        Flag(f"--{tag}" if (tag := getattr(item, "tag", None)) else own, field, item, True)
        for item in variants(kind.item_type)
    ]


def spelled(spec: Spec) -> list[str]:
    """The options that give a spec's fields, where they are not the defaults."""
    words = []
    for field in declared(type(spec)).values():
        if (value := getattr(spec, field.name)) != field.default:
            flags = flags_of(field)
            by_type = {getattr(flag.kind, "cls", None): flag for flag in flags}
            for item in value if flags[0].repeats else [value]:
                words += by_type.get(type(item), flags[0]).words(item)
    return words


def command_line(words: list[str]) -> str:
    """The words, quoted for this system's shell: PowerShell on Windows."""
    if os.name != "nt":
        return shlex.join(words)
    # PowerShell takes curly quotes for straight ones, and a bare comma for a list.
    doubled = {ord(quote): quote * 2 for quote in "'‘’‚‛"}
    return " ".join(
        word if word.replace("-", "").isalnum() else f"'{word.translate(doubled)}'"
        for word in words
    )
