"""Linear models with any penalty, as scikit-learn estimators. Only this module needs it."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

import proxbase as pb
from proxbase._solvers import check_penalty_map

__all__ = ["PenalizedClassifier", "PenalizedRegressor"]

_Self = TypeVar("_Self", bound="_PenalizedModel")
_MATRICES = {"accept_sparse": ("csc", "csr"), "dtype": (np.float64, np.float32)}


class _PenalizedModel(BaseEstimator):  # type: ignore[misc]
    def _shares(self, sample_weight: ArrayLike | None, count: int) -> NDArray[np.float64]:
        """The weights that turn a sum of losses into their mean."""
        if sample_weight is None:
            return np.full(count, 1 / count)
        weights = check_array(
            sample_weight, dtype=float, ensure_2d=False, input_name="sample_weight"
        )
        who = f"{type(self).__name__}: sample_weight"
        if weights.shape != (count,):
            raise ValueError(f"{who} must have shape {(count,)}, got {weights.shape}")
        if weights.min() < 0 or not weights.any():
            raise ValueError(f"{who} must be nonnegative and not all zero")
        return np.asarray(weights / weights.sum(), np.float64)

    def _solve(self, loss: pb.Function) -> tuple[NDArray[Any], NDArray[Any]]:
        """The coefficients and the intercept, with a row for each column of the predictor."""
        check_penalty_map(type(self).__name__, self.penalty)
        fit = pb.minimize(loss, self.penalty(self.alpha), tol=self.tol, maxiter=self.max_iter)
        # scikit-learn counts the pass that finds the start to be optimal.
        self.n_iter_ = max(fit.nit, 1)
        x = fit.x.reshape(len(fit.x), -1).T
        return (x[:, :-1], x[:, -1]) if self.fit_intercept else (x, np.zeros(len(x)))

    def _predictor(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_MATRICES) @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class PenalizedRegressor(RegressorMixin, _PenalizedModel):  # type: ignore[misc]
    """Minimizes the mean loss plus `penalty(alpha)`. By default it equals `Lasso(alpha)`.

    `loss` is a member of `pb.losses`, or None for half the squared error. `tol` and `max_iter`
    go to `pb.minimize`. A fit sets `coef_`, `intercept_` and `n_iter_`.
    """

    def __init__(
        self,
        penalty: Callable[[float], pb.Function] = pb.NormL1,
        alpha: float = 1.0,
        *,
        loss: pb.losses.ScalarLoss | None = None,
        fit_intercept: bool = True,
        tol: float | None = 1e-10,
        max_iter: int | None = None,
    ) -> None:
        self.penalty, self.alpha, self.loss = penalty, alpha, loss
        self.fit_intercept, self.tol, self.max_iter = fit_intercept, tol, max_iter

    def fit(self: _Self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> _Self:
        X, y = validate_data(self, X, y, y_numeric=True, **_MATRICES)
        loss = pb.losses.Squared() if self.loss is None else self.loss
        shares = self._shares(sample_weight, X.shape[0])
        mean = pb.GLMLoss(loss, y, X, weights=shares, intercept=self.fit_intercept)
        (self.coef_,), (self.intercept_,) = self._solve(mean)
        return self

    def predict(self, X: Any) -> Any:
        """The linear predictor, or the mean that it stands for under a log or logit link."""
        eta = self._predictor(X)
        if isinstance(self.loss, pb.losses.Poisson | pb.losses.Gamma | pb.losses.Tweedie):
            return np.exp(eta)
        return expit(eta) if isinstance(self.loss, pb.losses.Logistic) else eta


class PenalizedClassifier(ClassifierMixin, _PenalizedModel):  # type: ignore[misc]
    """Minimizes the mean logistic or multinomial loss plus `penalty(alpha)`.

    The penalty sees a vector for two classes, and else a matrix with a row for each feature and a
    column for each class. `tol` and `max_iter` go to `pb.minimize`. A fit sets `classes_`, `coef_`
    and `intercept_` in the shapes of `LogisticRegression`, and `n_iter_`.
    """

    def __init__(
        self,
        penalty: Callable[[float], pb.Function] = pb.NormL1,
        alpha: float = 0.01,
        *,
        fit_intercept: bool = True,
        tol: float | None = 1e-10,
        max_iter: int | None = None,
    ) -> None:
        self.penalty, self.alpha = penalty, alpha
        self.fit_intercept, self.tol, self.max_iter = fit_intercept, tol, max_iter

    def fit(self: _Self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> _Self:
        X, targets = validate_data(self, X, y, **_MATRICES)
        check_classification_targets(targets)
        shares = self._shares(sample_weight, X.shape[0])
        # A class without weight is left out, as its intercept would fall without bound.
        classes = np.unique(targets[shares > 0])
        if len(classes) < 2:
            raise ValueError("PenalizedClassifier: y must have two classes or more, got 1 class")
        labels = np.minimum(np.searchsorted(classes, targets), len(classes) - 1)
        make = pb.LogisticLoss if len(classes) == 2 else pb.MultinomialLoss
        loss = make(labels, X, weights=shares, intercept=self.fit_intercept)
        self.coef_, self.intercept_ = self._solve(loss)
        if len(classes) > 2:
            self.intercept_ -= self.intercept_.mean()
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> Any:
        """The log odds of the second class of two, or else a score for each class."""
        scores = self._predictor(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Any:
        scores = self._predictor(X)
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
