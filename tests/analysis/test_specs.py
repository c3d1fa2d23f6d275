import subprocess
import sys
from argparse import ArgumentParser
from typing import Annotated, Literal

import msgspec
import numpy as np
import pytest

from explorer.analysis import pipeline
from explorer.analysis.flags import spelled
from explorer.analysis.methods.registry import METHODS, Bisection, Convex
from explorer.analysis.pipeline import Analysis
from explorer.analysis.settings import FIELDS, Settings, Subset
from explorer.cli.arguments import add_options
from explorer.core.convex.problem import EM_ROW_LIMIT
from explorer.core.criteria import CRITERIA
from explorer.data.options import FeatureSettings, ReadOptions, Role
from explorer.errors import InputError
from explorer.specs import Count, Setting, Spec, declared
from tests.made import shoppers


class Where(Spec, frozen=True, tag="where"):
    expr: str


class Derive(Spec, frozen=True, tag="derive"):
    name: str
    expr: str


class Shapes(Spec, frozen=True):
    between: Annotated[tuple[Count, Count] | None, Setting("", "", metavar="LEAST-MOST")] = None
    transform: Annotated[
        tuple[tuple[str, Literal["log", "rank"]], ...], Setting("", "", metavar="COLUMN=KIND")
    ] = ()
    steps: Annotated[tuple[Where | Derive, ...], Setting("", "")] = ()


def parsed(kind, words):
    add_options(parser := ArgumentParser(), kind)
    given = vars(parser.parse_args(words))
    return kind(**{name: tuple(v) if type(v) is list else v for name, v in given.items()})


def test_one_declaration_gives_a_pair_choices_by_column_or_a_list_of_steps():
    spec = Shapes((3, 8), (("a=B", "log"), ("-c", "rank")), (Derive("X", "a = 1"), Where("X=b")))
    words = ["--between", "3-8", "--transform", "a=B=log", "--transform=-c=rank"]
    words += ["--derive", "X=a = 1", "--where", "X=b"]
    assert spelled(spec) == words and parsed(Shapes, words) == spec
    assert msgspec.json.decode(msgspec.json.encode(spec), type=Shapes) == spec
    for wrong in ("--between=3", "--between=0-2", "--transform=a=cube", "--derive=x"):
        with pytest.raises(SystemExit):
            parsed(Shapes, [wrong])


@pytest.mark.parametrize("kind", [ReadOptions, FeatureSettings, *METHODS.values()])
def test_every_value_on_offer_survives_the_command(kind):
    others = {
        "roles": [(("Age=x", Role.CLASS), ("class", Role.NAME))],
        "sheet": ["auto", "Tab", "-1"],
        "separator": ["\t", " ", "|", "A"],
        "refine": [False],
        "s": [1e-5, 0.25],
    }
    for name, field in declared(kind).items():
        for value in (*field.titles(), *others.get(name, ())):
            spec = kind(**{name: value})
            assert parsed(kind, spelled(spec)) == spec


@pytest.mark.parametrize(
    "wrong", [{"k": 0}, {"s": np.inf}, {"tol": np.nan}, {"scale": "x"}, {"seed": -1}, {"effort": 4}]
)
def test_a_spec_cannot_hold_a_wrong_value(wrong):
    with pytest.raises(InputError, match="expected"):
        Settings.of(**wrong)


def test_methods_keep_their_own_settings_and_share_the_count():
    settings = Settings.of(method="convex", solver="em", s=0.5).changed(method="bisection", k=4)
    assert settings.changed(effort=2).spec() == Bisection(k=4, effort=2)
    assert settings.changed(method="convex").spec() == Convex(s=0.5, k=4, solver="em")
    with pytest.raises(TypeError):
        settings.changed(unheard_of=1)


def test_the_declarations_agree_with_the_solvers():
    assert list(FIELDS["criterion"].setting.choices) == list(CRITERIA)
    assert f"{EM_ROW_LIMIT:,} rows" in FIELDS["solver"].setting.help


def test_the_options_load_without_numpy():
    code = (
        "import sys, explorer.cli as c; c.run_parser().format_help(); exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "away",
    [
        {"method": "bisection", "effort": 2},
        {"scale": "log"},
        {"refine": False},
        {"reduce": 1},
        {"within": Subset("part", np.arange(40))},
    ],
)
def test_going_back_is_instant_while_the_runs_fit_the_budget(tmp_path, monkeypatch, away):
    analysis, home = Analysis(shoppers(tmp_path)), Settings.of(s=0.4)
    first = analysis.start(home).finished()
    analysis.start(home.changed(**away)).finished()
    back = analysis.start(home.changed(effort=3))
    assert back.fit is first.fit and back.features is first.features
    assert back.settings.spec("bisection").effort == 3
    # Room for the runs themselves, but not for what their solvers hold.
    monkeypatch.setattr(pipeline, "KEPT_BYTES", back.size)
    analysis.start(home.changed(**away)).finished()
    assert analysis.start(home).fit is None
