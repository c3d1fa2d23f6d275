"""The methods on offer. Importing this module loads none of them."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from explorer.analysis.methods.base import Solver


@dataclass(frozen=True)
class Method:
    title: str
    about: str
    module: str  # beside this one; it defines `SOLVER`
    dial: str | None  # the setting that the slider moves
    options: tuple[str, ...]  # the other settings that it reads

    @property
    def solver(self) -> type[Solver]:
        return import_module(f"{__package__}.{self.module}").SOLVER


def _second_opinion(title: str, dial: str | None = "k") -> Method:
    return Method(title, "A second opinion, from scikit-learn.", "rivals", dial, ("reduce", "seed"))


METHODS = {
    "convex": Method(
        "Convex clustering",
        "Finds exemplar rows at a width s. It has one optimum, and certifies it.",
        "convex",
        "s",
        ("k", "refine", "solver", "max_iter", "tol", "reduce"),
    ),
    "bisection": Method(
        "Repeated bisection",
        "Splits the cluster that gains most, again and again. Made for documents.",
        "bisection",
        "k",
        ("metric", "criterion", "effort", "min_gain", "seed"),
    ),
    "kmeans": _second_opinion("k-means"),
    "gmm": _second_opinion("Gaussian mixture"),
    "ward": _second_opinion("Ward"),
    "hdbscan": _second_opinion("HDBSCAN", dial=None),
}


def default_method(documents: bool) -> str:
    return "bisection" if documents else "convex"
