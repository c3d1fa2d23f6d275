"""Everything that decides a result, besides the table."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from explorer.analysis.methods.registry import METHODS, AnyMethod
from explorer.data.options import FeatureSettings
from explorer.language import N_
from explorer.specs import Setting, Spec, declared

if TYPE_CHECKING:
    from explorer.arrays import Ints


class Subset:
    """The rows to cluster again on their own. It equals only itself, so that comparing is quick."""

    def __init__(self, title: str, rows: "Ints") -> None:
        self.title = title
        self.rows = rows  # table rows, ascending


class Settings(Spec, frozen=True):
    features: FeatureSettings = FeatureSettings()
    within: Subset | None = None
    method: Annotated[
        str | None,
        Setting(
            N_("Method"),
            N_("The default is convex for numeric tables, and bisection for documents."),
            choices={key: method.title for key, method in METHODS.items()},
            automatic="",
        ),
    ] = None
    # Every method's settings: they outlast a change of method, and the data may yet choose one.
    methods: tuple[AnyMethod, ...] = tuple(method() for method in METHODS.values())

    @classmethod
    def of(cls, **changes: Any) -> Self:
        return cls().changed(**changes)

    def spec(self, method: str | None = None) -> AnyMethod:
        """The settings of a method, or of the chosen one."""
        kind = METHODS[method or str(self.method)]
        return next((spec for spec in self.methods if type(spec) is kind), None) or kind()

    def changed(self, **changes: Any) -> Self:
        """Set fields by name, and clear those that they exclude."""
        excluded = (n for name in changes.keys() & FIELDS for n in FIELDS[name].setting.excludes)
        return self.with_values({name: FIELDS[name].default for name in excluded} | changes)

    def with_values(self, changes: dict[str, Any]) -> Self:
        """Set fields wherever they are. Methods that have one name share its value."""

        def update(spec: Spec) -> Spec:
            own = changes.keys() & spec.__struct_fields__
            return spec.changed(**{name: changes[name] for name in own}) if own else spec

        parts = {
            "features": update(changes.get("features", self.features)),
            "methods": tuple(update(self.spec(method)) for method in METHODS),
        }
        rest = {name: changes[name] for name in changes if name not in _INNER}
        return super().changed(**rest | parts)


_INNER = declared(FeatureSettings, *METHODS.values())
FIELDS = declared(FeatureSettings, Settings, *METHODS.values())
