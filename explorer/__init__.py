"""Convex clustering and repeated bisection, as a window, a command and two estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.core.bisection.estimator import RepeatedBisection
    from explorer.core.convex.estimator import ConvexClustering

__version__ = "1.0.0"
__all__ = ["ConvexClustering", "RepeatedBisection"]

_HOMES = {
    "ConvexClustering": "explorer.core.convex.estimator",
    "RepeatedBisection": "explorer.core.bisection.estimator",
}


def __getattr__(name: str) -> Any:
    # Imported on first use: the window and the command start without scikit-learn.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
