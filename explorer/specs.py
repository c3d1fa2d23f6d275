"""Settings that are declared once: `name: Annotated[type and range, Setting(...)] = default`.

Validation, the command's options, the options panel and the saved form all follow from that.
Nothing here imports NumPy, since the window starts before it loads.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, inspect

from explorer.errors import InputError
from explorer.language import N_, _

Whole = Annotated[int, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]


@dataclass(frozen=True, eq=False)
class Setting:
    """What users see of a field. Its words are marked with `N_`."""

    title: str
    help: str
    choices: Mapping[Any, str] = field(default_factory=dict)  # the only values, with their titles
    offers: Mapping[Any, str] = field(default_factory=dict)  # values for the panel, among others
    automatic: str = N_("Automatic")  # the title of `None`
    flag: str = ""  # if not --its-name
    metavar: str = "N"  # the parts of a pair are joined as they are here: COLUMN=ROLE, LEAST-MOST
    words: Mapping[str, Any] = field(default_factory=dict)  # the command's names for some values
    excludes: tuple[str, ...] = ()  # other ways to say the same, which give way to it
    resets: tuple[str, ...] = ()  # what means something else after it changes in the window
    of_terms: bool | None = None  # whether it is only for documents, or only for columns
    advanced: bool = False


def numbers(*values: float) -> dict[Any, str]:
    return {value: f"{value:,g}" for value in values}


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    type: Any
    default: Any
    setting: Setting

    @cached_property
    def optional(self) -> bool:
        return inspect.NoneType() in variants(inspect.type_info(self.type))

    @cached_property
    def kinds(self) -> tuple[inspect.Type, ...]:
        """What a value may be, besides `None`."""
        every = variants(inspect.type_info(self.type))
        return tuple(kind for kind in every if kind != inspect.NoneType())

    @property
    def is_switch(self) -> bool:
        return self.kinds == (inspect.BoolType(),)

    def titles(self) -> dict[Any, str]:
        """The values for a drop-down, if there are any."""
        setting = self.setting
        titles = {**setting.choices, **setting.offers}
        if titles and self.optional and setting.automatic:
            titles = {None: setting.automatic} | titles
        return {value: _(title) for value, title in titles.items()}

    def describe(self, value: Any) -> str:
        titles = self.titles() or ({True: _("yes"), False: _("no")} if self.is_switch else {})
        title, shown = _(self.setting.title), titles.get(value, value)
        return _("{setting}: {value}").format(setting=title, value=shown)

    def checked(self, value: Any) -> Any:
        """The value as this field's type. Raises ValueError if it is no such value."""
        if self.setting.choices and value not in (None, *self.setting.choices):
            raise ValueError(value)
        return msgspec.convert(value, self.type)

    def refusal(self, value: object) -> str:
        """Says what the field takes."""
        kind, choices = self.kinds[0], self.setting.choices
        least: float | None = None
        if choices:
            sentence = _("expected one of {choices}; not {value!r}")
        elif isinstance(kind, inspect.IntType):
            sentence, least = (
                _("expected a whole number of {least} or more, not {value!r}"),
                kind.ge,
            )
        elif isinstance(kind, inspect.FloatType) and kind.gt is not None:
            sentence, least = _("expected a number above {least}, not {value!r}"), kind.gt
        elif isinstance(kind, inspect.FloatType):
            sentence, least = _("expected a number of {least} or more, not {value!r}"), kind.ge
        else:
            sentence = _("expected {form}, not {value!r}")
        shown = " ".join(map(str, choices))
        return sentence.format(choices=shown, least=least, form=self.setting.metavar, value=value)


def variants(kind: inspect.Type) -> tuple[inspect.Type, ...]:
    return kind.types if isinstance(kind, inspect.UnionType) else (kind,)


class Spec(msgspec.Struct, frozen=True):
    """It is valid however it was made: in code, by the command or from a file."""

    def __post_init__(self) -> None:
        for each in declared(type(self)).values():
            try:
                each.checked(value := getattr(self, each.name))
            except ValueError as error:
                raise InputError(f"{_(each.setting.title)}: {each.refusal(value)}") from error

    def changed(self, **changes: Any) -> Self:
        return type(self)(**msgspec.structs.asdict(self) | changes)


@cache
def declared(*specs: type[Spec]) -> dict[str, Field]:
    """The fields that have a `Setting`, by name. A name means the same in every spec."""
    return {
        each.name: Field(each.name, each.type, each.default, setting)
        for spec in specs
        for each in msgspec.structs.fields(spec)
        for setting in getattr(each.type, "__metadata__", ())
        if isinstance(setting, Setting)
    }
