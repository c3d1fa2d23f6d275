"""Convex clustering as a scikit-learn estimator."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from explorer.arrays import Ints, Matrix
from explorer.core.convex.clusters import assign, partition
from explorer.core.convex.path import WidthPath
from explorer.core.convex.problem import ConvexProblem
from explorer.monitor import finish


class ConvexClustering(ClusterMixin, BaseEstimator):
    def __init__(
        self,
        s: float | str = "auto",
        *,
        solver: str = "newton",
        tol: float = 1e-6,
        max_iter: int | None = None,
        refine: bool = True,
    ) -> None:
        self.s, self.solver, self.tol, self.max_iter, self.refine = s, solver, tol, max_iter, refine

    def fit(self, X: Matrix, y: object = None) -> Self:
        problem = ConvexProblem(validate_data(self, X, dtype=np.float64))
        self.s_ = finish(WidthPath(problem).choose()).s if self.s == "auto" else float(self.s)
        step = finish(
            problem.solve(self.s_, solver=self.solver, tol=self.tol, max_iter=self.max_iter)
        )
        found = partition(problem, step, refine=self.refine)
        self.labels_, self._model, self.exemplars_ = found.labels, found.model, step.exemplars
        self.weights_ = np.bincount(step.exemplars, step.weights, len(problem.points))
        self.criterion_, self.gap_, self.n_iter_ = step.criterion, step.gap, step.iteration
        return self

    def predict(self, X: Matrix) -> Ints:
        check_is_fitted(self)
        return assign(self._model, validate_data(self, X, dtype=np.float64, reset=False))[0]
