"""Convex clustering as a scikit-learn estimator."""

import logging
import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.labels.sample import Columns
from explorer.core.convex.selection.reduction import steady_axes, suggested_components
from explorer.monitor import finish
from explorer.notes.clustering import Clustering


class ConvexClustering(ClusterMixin, BaseEstimator):
    """Exemplar-based convex clustering (Lashkari and Golland 2007). X is not scaled.

    Parameters
    ----------
    s : float or "auto", default "auto"
        The kernel's width, in the units of X.
    n_clusters : int or None, default None
        Exactly this many clusters, with any `s`; fewer, with a logged warning, only if X has fewer
        distinct rows.
    between : (int, int) or None, default None
        The least and the most clusters that may be chosen, if `n_clusters` is None.
    solver : "newton" or "em", default "newton"
        The certified active-set solver, or classic EM.
    tol : float, default 1e-6
        Stop at this gap, and give a ConvergenceWarning if `max_iter` comes first.
        With "em", 0 runs exactly `max_iter` updates.
    max_iter : int or None, default None
        None takes the solver's own limit.
    refine : bool, default True
        Join the kernel's groups into clusters of any shape. The weights, criterion and gap stay
        those of the convex problem.
    reduce : "auto" or int, default "auto"
        The principal components to cluster on; 0 keeps the columns. "auto" reduces a wide table,
        but never when `s` is given.
    certify : bool, default False
        With s="auto", fit the weights on all rows even where that is slow. The labels are the same.

    Attributes
    ----------
    labels_ : (n_samples,) clusters from 0 by falling size; an outlier has its nearest cluster
    membership_ : (n_samples,) each row's probability of being in its cluster
    outliers_ : (n_samples,) True for stray rows
    n_clusters_ : int
    structure_ : "natural" for groups with valleys between them, "segments" for a division of rows
        that have none, and "none" for one cluster or a division of noise
    cluster_centers_ : (n_clusters, n_features) each cluster's most typical row of X
    weights_ : (n_samples,) π
    exemplars_ : the rows with π > 0
    s_, criterion_, gap_, n_iter_ : the width, the mean log-likelihood, its greatest possible
        distance from the optimum, and the iterations; on the components, if X was reduced
    sampled_ : True if the weights, criterion and gap are those of a sample of the rows
    n_components_ : int, 0 if X was not reduced
    components_, mean_ : the axes of the reduction, `(X - mean_) @ components_.T`, or None
    """

    def __init__(
        self,
        s: float | str = "auto",
        *,
        n_clusters: int | None = None,
        between: tuple[int, int] | None = None,
        solver: str = "newton",
        tol: float = 1e-6,
        max_iter: int | None = None,
        refine: bool = True,
        reduce: int | str = "auto",
        certify: bool = False,
    ) -> None:
        self.s = s
        self.n_clusters = n_clusters
        self.between = between
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.refine = refine
        self.reduce = reduce
        self.certify = certify

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        self._check_parameters()
        X = validate_data(self, X, dtype=np.float64, order="C")
        self._fit_reduction(X)
        source = Columns(X, self._axes.components) if self._axes else None
        clusterer = ConvexClusterer(self._reduced(X), source, self.refine)
        options: dict[str, Any] = {
            "solver": self.solver,
            "tol": self.tol,
            "max_iter": self.max_iter,
        }
        if chosen := finish(clusterer.search.choose()) if self.s == "auto" else None:
            step = finish(clusterer.solve_chosen(chosen, self.certify, **options))
        else:
            step = finish(clusterer.problem.solve(float(self.s), **options))
        if step.gap > self.tol > 0:
            stopped = Clustering.STOPPED_SHORT(count=step.iteration, gap=step.gap)
            warnings.warn(str(stopped), ConvergenceWarning, stacklevel=2)
        bounds = None if self.between is None else (int(self.between[0]), int(self.between[1]))
        found = clusterer.partition(step, self.n_clusters, bounds, chosen=chosen)
        if len(found.centrals) < (least := self.n_clusters or (bounds or (1,))[0]):
            short = Clustering.FEW_DISTINCT(asked=int(least), count=len(found.centrals))
            logging.getLogger(__name__).warning(str(short))

        self._model = found.model
        self.labels_, self.membership_ = found.labels, found.membership
        self.outliers_, self.n_clusters_ = found.outliers, len(found.centrals)
        self.cluster_centers_ = X[found.centrals]
        self.exemplars_, self.weights_ = step.exemplars, np.zeros(len(X))
        self.weights_[step.exemplars] = step.weights
        self.criterion_, self.gap_, self.n_iter_ = step.criterion, step.gap, step.iteration
        self.s_, self.sampled_, self.structure_ = step.s, step.preview, found.structure.value
        return self

    def predict(self, X: Matrix) -> Ints:
        """The cluster of each row; on the fitted rows this equals `labels_`."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return self._model.assign(self._reduced(X))[0]

    def _check_parameters(self) -> None:
        """The solver checks its own name and the range of s."""
        if isinstance(self.s, str) and self.s != "auto":
            raise ValueError(f's must be a number or "auto", not {self.s!r}.')
        for name, unset, least in (
            ("n_clusters", None, 1),
            ("max_iter", None, 0),
            ("reduce", "auto", 0),
        ):
            if (count := getattr(self, name)) != unset:
                check_scalar(count, name, Integral, min_val=least)
        if self.between is not None:
            if np.shape(self.between) != (2,):
                raise ValueError(f"between must be (least, most), not {self.between!r}.")
            least, most = self.between
            check_scalar(least, "between[0]", Integral, min_val=1)
            check_scalar(most, "between[1]", Integral, min_val=least)
        for name in ("refine", "certify"):
            check_scalar(getattr(self, name), name, (bool, np.bool_))
        if not self.tol >= 0:
            raise ValueError(f"tol must be 0 or more, not {self.tol}.")

    def _fit_reduction(self, X: Floats) -> None:
        if self.reduce != "auto":
            count = int(self.reduce)
        else:
            count = suggested_components(X) if self.s == "auto" else 0
        self._axes = axes = steady_axes(X, count) if 0 < count < X.shape[1] else None
        self.n_components_ = len(axes.components) if axes else 0
        self.components_ = axes.components if axes else None
        self.mean_ = axes.centre if axes else None

    def _reduced(self, X: Floats) -> Floats:
        return self._axes.apply(X) if self._axes else X
