"""The estimators, against scikit-learn's own and its checks."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, PoissonRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import proxbase as pb
from proxbase.estimators import PenalizedClassifier, PenalizedRegressor

EXACT = {"tol": 1e-13, "max_iter": 10**6}
rng = np.random.default_rng(8)
everywhere = pytest.mark.parametrize(
    ("form", "weighted", "intercept"),
    [(np.asarray, False, True), (sp.csr_array, True, True), (sp.csc_matrix, True, False)],
)


@parametrize_with_checks([PenalizedRegressor(), PenalizedClassifier()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def assert_same_fit(ours, theirs, X, y, form=np.asarray, weights=None):
    ours.fit(form(X), y, weights)
    theirs.fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5 * abs(theirs.coef_).max(), strict=True)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-5, atol=1e-5)
    method = "predict_proba" if hasattr(ours, "classes_") else "predict"
    assert_allclose(getattr(ours, method)(form(X)), getattr(theirs, method)(X), 1e-5, 1e-5)


@everywhere
def test_the_regressor_is_the_lasso(form, weighted, intercept):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    weights = rng.integers(0, 4, len(y)) if weighted else None
    ours = PenalizedRegressor(alpha=5, fit_intercept=intercept)
    assert_same_fit(ours, Lasso(5, fit_intercept=intercept, **EXACT), X, y, form, weights)


def test_other_penalties_and_losses():
    X, y = load_diabetes(return_X_y=True)
    net = PenalizedRegressor(lambda alpha: pb.ElasticNet(0.9 * alpha, 0.1 * alpha), 0.5)
    assert_same_fit(net, ElasticNet(0.5, l1_ratio=0.9, **EXACT), X, y)
    counts = PenalizedRegressor(pb.SqrNormL2, 0.1, loss=pb.losses.Poisson())
    assert_same_fit(counts, PoissonRegressor(alpha=0.1, solver="newton-cholesky", **EXACT), X, y)


@everywhere
@pytest.mark.parametrize("classes", [2, 3])
def test_the_classifier_is_logistic_regression(classes, form, weighted, intercept):
    X, y = load_iris(return_X_y=True)
    X, y = X - [5, 3, 3, 1], np.array(["a", "c", "b"])[np.maximum(y, 3 - classes)]
    weights = rng.uniform(0.5, 1.5, len(y)) if weighted else None
    C = 1 / (0.02 * (weights.sum() if weighted else len(y)))
    ours = PenalizedClassifier(alpha=0.02, fit_intercept=intercept)
    theirs = LogisticRegression(
        C=C, l1_ratio=1, solver="saga", fit_intercept=intercept, random_state=0, **EXACT
    )
    assert_same_fit(ours, theirs, X, y, form, weights)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_penalty_on_rows_drops_a_feature_for_every_class():
    X, y = load_iris(return_X_y=True)
    model = PenalizedClassifier(lambda alpha: pb.FiberSum(pb.NormL2(alpha)), 0.1).fit(X, y)
    gradient = X.T @ (model.predict_proba(X) - np.eye(3)[y]) / len(y)
    kept = model.coef_.any(axis=0)
    assert 0 < kept.sum() < 4
    assert_allclose(np.linalg.norm(gradient[kept], axis=1), 0.1, rtol=1e-5)
    assert (np.linalg.norm(gradient[~kept], axis=1) < 0.1).all()


def test_a_class_without_weight_is_left_out():
    X, y = load_iris(return_X_y=True)
    weighted = PenalizedClassifier().fit(X, y, y != 1)
    assert weighted.classes_.tolist() == [0, 2]
    assert_allclose(weighted.coef_, PenalizedClassifier().fit(X[y != 1], y[y != 1]).coef_, 1e-5)


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="PenalizedRegressor: sample_weight must be nonnegative"):
        PenalizedRegressor().fit(np.eye(2), [0, 1], [-1, -2])


def test_the_package_itself_imports_no_extra():
    code = "import sys, proxbase; assert not {'sklearn', 'dask'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
