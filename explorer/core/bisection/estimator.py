"""Repeated bisection as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from explorer.arrays import Ints, Matrix
from explorer.core.bisection.bisector import Bisector
from explorer.core.matrices import as_rows
from explorer.monitor import finish


class RepeatedBisection(ClusterMixin, BaseEstimator):
    """Cut the rows in two again and again, always where the criterion gains most, then refine.

    Parameters
    ----------
    n_clusters : int or None, default=8
        None suggests a number from the gains of the cuts. A number above that of the distinct
        rows is capped, which `notes_` tells.
    metric : {"cosine", "euclidean"}, default="cosine"
        Cosine scales each row to unit length. Nothing else is scaled or weighted.
    criterion : {"i2", "i1", "e1", "g1", "g1p", "h1", "h2"} or None, default=None
        None is I2 under cosine. Euclidean distance always uses I1, the k-means criterion.
    min_gain : float or None, default=None
        If given, cutting goes on while it gains this much, and `n_clusters` is not used.
    effort : {1, 2, 3}, default=1
        Higher efforts search longer for a better criterion.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        From 0, by falling size. Under cosine a row of zeros gets -1.
    membership_ : ndarray of shape (n_samples,)
        The cosine to the centroid. Under Euclidean distance, 1 at the centroid and 0.5 on a border.
    criterion_ : float
        Under Euclidean distance, the sum of squares between the clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        Unit centroids under cosine, and otherwise means.
    n_clusters_ : int
    n_iter_ : int
    notes_ : tuple of str
    """

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        metric: str = "cosine",
        criterion: str | None = None,
        min_gain: float | None = None,
        effort: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.criterion = criterion
        self.min_gain = min_gain
        self.effort = effort
        self.random_state = random_state

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Cluster the rows of X, dense or sparse. `y` is ignored."""
        if self.n_clusters is not None:
            check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        if self.min_gain is not None:
            check_scalar(self.min_gain, "min_gain", Real)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        bisector = Bisector(
            self._rows(X, reset=True),
            metric=self.metric,
            criterion=self.criterion,
            effort=self.effort,
            seed=int(seed),
        )
        count = self.n_clusters if self.min_gain is None else None
        found = finish(bisector.run(count, self.min_gain))
        self.labels_ = found.labels
        self.membership_ = found.membership
        self.criterion_ = found.criterion
        self.n_clusters_ = len(found.centrals)
        self.n_iter_ = found.iterations
        self.notes_ = tuple(map(str, found.notes))
        self._model = found.model
        return self

    @property
    def cluster_centers_(self) -> np.ndarray:
        # Made on demand: thousands of sparse centroids would fill the memory when dense.
        check_is_fitted(self)
        centroids = self._model.centroids
        return centroids if isinstance(centroids, np.ndarray) else centroids.toarray()

    def predict(self, X: Matrix) -> Ints:
        """The cluster with the nearest centroid, for each row of X."""
        check_is_fitted(self)
        return self._model.assign(self._rows(X, reset=False))[0]

    def _rows(self, X: Matrix, *, reset: bool) -> Matrix:
        if issparse(X) and X.format == "csr":
            X = as_rows(X)  # first, since SciPy's own loops trust the indices too
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset)
        if not isinstance(rows, np.ndarray) and not rows.has_canonical_format:
            # Sorted columns add up as dense rows do. Two transposes are the quickest sort.
            rows = rows.tocsc().tocsr()
            rows.sum_duplicates()
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
