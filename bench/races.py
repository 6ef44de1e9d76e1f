"""The problems as the specialists spell them, and who races on which.

Most of them minimize a mean loss, so their level is ours divided by the number of rows. Each is
imported when it runs, and one that is not installed is reported as missing.
"""

from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import numpy as np
import scipy.sparse as sp

from harness.accuracy import PROXBASE, Race, Solver, decades
from problems import GROUP, MCP_A, PROBLEMS, TAU, slope_weights


def alphas(problem):
    """The levels of a mean loss, and the share of ℓ1 in the penalty."""
    share = 0.5 if problem.penalty == "enet" else 1.0
    return problem.levels / len(problem.y) / share, share


def adelie(problem, tol):
    import adelie as ad

    X, y, (levels, share) = problem.X, problem.y, alphas(problem)
    families = {"logistic": ad.glm.binomial, "poisson": ad.glm.poisson}
    family = families.get(problem.loss, ad.glm.gaussian if y.ndim == 1 else ad.glm.multigaussian)
    state = ad.grpnet(
        ad.matrix.sparse(X) if sp.issparse(X) else X,
        family(y),
        groups=np.arange(0, X.shape[1], GROUP if problem.penalty == "group" else 1),
        alpha=share,
        # It averages over the tasks too, and weighs a row by the root of their number.
        lmda_path=levels / y[0].size ** 1.5,
        tol=tol,
        irls_tol=tol,
        max_iters=10**7,
        intercept=problem.intercept,
        early_exit=False,
        progress_bar=False,
    )
    betas = state.betas.toarray().reshape(len(levels), -1, *y.shape[1:])
    return np.c_[betas, state.intercepts] if problem.intercept else betas


class Ungrouped:
    """adelie multiplies the starts of its groups by the number of classes, which ties the classes
    of a feature together. This makes each coefficient a group of its own instead."""

    def __init__(self, features):
        self.features = features

    def __mul__(self, classes):
        return np.arange(self.features * classes)


def adelie_coupled(problem, tol):
    import adelie as ad

    X, y, columns = problem.X, problem.y, problem.start().shape[2:]
    if problem.loss == "cox":
        family = ad.glm.cox(np.zeros(len(y)), y[:, 0].copy(), y[:, 1].copy())
    else:
        family = ad.glm.multinomial(np.eye(*columns)[y])
    state = ad.grpnet(
        X,
        family,
        groups=Ungrouped(X.shape[1]) if columns else None,
        # It averages over the classes too.
        lmda_path=alphas(problem)[0] / np.prod(columns),
        tol=tol,
        irls_tol=tol,
        max_iters=10**7,
        intercept=False,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray().reshape(problem.start().shape)


def saga(problem, tol):
    from sklearn.linear_model import LogisticRegression

    options = {"tol": tol, "max_iter": 1000, "random_state": 0, "warm_start": True}
    model = LogisticRegression(l1_ratio=1, solver="saga", fit_intercept=False, **options)
    X = np.ascontiguousarray(problem.X)
    fits = (model.set_params(C=1 / level).fit(X, problem.y) for level in problem.levels)
    return np.array([fit.coef_.T.copy() for fit in fits])


def celer(problem, tol, newton=False):
    from celer.homotopy import celer_path, mtl_path

    X, y, (levels, share) = problem.X, problem.y, alphas(problem)
    options = {"tol": tol, "prune": True, "max_iter": 100}
    if problem.penalty == "rows":
        return mtl_path(X, y, alphas=levels, **options)[1].T
    if problem.loss == "logistic":
        return celer_path(X, 2 * y - 1, "logreg", alphas=problem.levels, use_PN=newton, **options)[
            1
        ].T
    if problem.penalty == "group":
        return celer_path(X, y, "grouplasso", alphas=levels * GROUP**0.5, groups=GROUP, **options)[
            1
        ].T
    return celer_path(X, y, "lasso", alphas=levels, l1_ratio=share, **options)[1].T


def skglm(problem, tol):
    from skglm import datafits, penalties, solvers
    from skglm.utils.data import grp_converter

    X, y, (levels, share) = problem.X, problem.y, alphas(problem)
    solver, loss = solvers.AndersonCD, datafits.Quadratic()
    penalty = {
        "enet": partial(penalties.L1_plus_L2, l1_ratio=share),
        "mcp": partial(penalties.MCPenalty, gamma=MCP_A * len(y)),
        "rows": penalties.L2_1,
    }.get(problem.penalty, penalties.L1)
    if problem.loss == "logistic":
        solver, loss, y = solvers.ProxNewton, datafits.Logistic(), 2 * y - 1
    elif problem.loss == "poisson":
        solver, loss = solvers.ProxNewton, datafits.Poisson()
    elif problem.loss == "cox":
        solver, loss = solvers.ProxNewton, datafits.Cox()
    elif problem.penalty == "rows":
        solver, loss = solvers.MultiTaskBCD, datafits.QuadraticMultiTask()
    elif problem.penalty == "group":
        indices, starts = grp_converter(GROUP, X.shape[1])
        weights = np.full(len(starts) - 1, GROUP**0.5)
        solver, loss = solvers.GroupBCD, datafits.QuadraticGroup(starts, indices)
        penalty = partial(
            penalties.WeightedGroupL2, weights=weights, grp_ptr=starts, grp_indices=indices
        )
    solve = solver(tol=tol * levels[0], max_iter=1000, fit_intercept=problem.intercept).solve
    xs = problem.start()
    x, eta = xs[0].copy(), np.zeros((len(y), *xs.shape[2:]))
    if problem.loss == "cox":
        loss.initialize(X, y)
    for k, level in enumerate(levels):
        xs[k] = x = solve(X, y, loss, penalty(level), x, eta)[0]
    return xs


def scikit_learn(problem, tol):
    from sklearn import linear_model, svm

    X, y, (levels, share) = problem.X, problem.y, alphas(problem)
    options = {"tol": tol, "max_iter": 10**6, "random_state": 0}
    if problem.loss == "hinge":
        model = svm.LinearSVC(C=1 / problem.levels[0], loss="hinge", fit_intercept=False, **options)
        return model.fit(X, y).coef_
    if problem.loss == "squares":
        options |= {"l1_ratio": share, "copy_X": False}
        return linear_model.enet_path(X, y, alphas=levels, **options)[1].T
    model = linear_model.LogisticRegression(
        l1_ratio=1, solver="liblinear", fit_intercept=False, **options | {"max_iter": 100}
    )
    return np.vstack([model.set_params(C=1 / level).fit(X, y).coef_ for level in problem.levels])


def lars(problem, _):
    from sklearn.linear_model import lars_path

    levels = alphas(problem)[0]
    options = {"Gram": "auto", "method": "lasso", "max_iter": 10**5, "alpha_min": levels[-1]}
    knots, _, coefficients = lars_path(problem.X, problem.y, **options)
    # The path is linear between its knots.
    place = np.interp(-levels, -knots, np.arange(len(knots)))
    before = np.minimum(place.astype(int), len(knots) - 2)
    weight = (place - before)[:, None]
    return (1 - weight) * coefficients.T[before] + weight * coefficients.T[before + 1]


def highs(problem, solver):
    from sklearn.linear_model import QuantileRegressor

    options = {"alpha": alphas(problem)[0][0], "fit_intercept": False, "solver": solver}
    return QuantileRegressor(quantile=TAU, **options).fit(problem.X, problem.y).coef_[None]


def sortedl1(problem, tol):
    from sortedl1 import Slope

    weights = slope_weights(problem.X.shape[1])
    model = Slope(weights, alphas(problem)[0][0], fit_intercept=False, tol=tol)
    return model.fit(problem.X, problem.y).coef_.reshape(1, -1)


def graphical_lasso(problem, tol):
    from sklearn.covariance import graphical_lasso

    return graphical_lasso(problem.S, problem.level, tol=tol, enet_tol=tol / 100)[1]


def gglasso(problem, tol):
    from gglasso.solver.single_admm_solver import block_SGL

    with redirect_stdout(StringIO()):
        found = block_SGL(problem.S, problem.level, problem.start(), tol=tol / 1e3, rtol=tol)
    return found["Theta"]


def pyproximal(problem, steps, tau=3**-0.5):
    """The squared norm of the operator is below 9. `tau` is the best of the powers of √3."""
    import pylops
    import pyproximal as pp

    parts = [pylops.aslinearoperator(problem.blur), pylops.MatrixMult(problem.D)]
    terms = [pp.L2(b=problem.y), pp.L1(problem.level)]
    dual = pp.VStack(terms, nn=[part.shape[0] for part in parts])
    return pp.optimization.primaldual.PrimalDual(
        pp.Box(0, 1), dual, pylops.VStack(parts), problem.start(), tau, 1 / (9 * tau), niter=steps
    )


ADELIE = {"adelie": Solver(adelie, decades(12))}
COUPLED = {"adelie": Solver(adelie_coupled, decades(11))}
CELER = {"celer": Solver(celer)}
NEWTON = {"celer's Newton": Solver(partial(celer, newton=True))}
SKGLM = {"skglm": Solver(skglm, decades(8))}
SKLEARN = {"scikit-learn": Solver(scikit_learn, decades(8))}
LARS = {"LARS": Solver(lars, [None])}
# The ladder of iterations ends far beyond the goal, for the reference.
STEPS = [*np.geomspace(50, 800, 17).astype(int).tolist(), 3000]
# By the start of a problem's name. The likely winners come first, so that the others stop early.
PEERS = {
    "lasso": ADELIE | LARS | SKLEARN | CELER | SKGLM,
    "elastic net": ADELIE | SKLEARN | CELER | SKGLM,
    "logistic": ADELIE | NEWTON | SKGLM | CELER | SKLEARN,
    "group lasso": ADELIE | CELER | SKGLM,
    "Poisson": ADELIE | SKGLM,
    "multi-task": CELER | ADELIE | SKLEARN | SKGLM,
    "multinomial": COUPLED | {"scikit-learn": Solver(saga, decades(6))},
    "Cox": COUPLED | SKGLM,
    "MCP": SKGLM,
    "SLOPE": {"sortedl1": Solver(sortedl1, decades(8))},
    "graphical": {
        "gglasso": Solver(gglasso, decades(7)),
        "scikit-learn": Solver(graphical_lasso, [10, 1, *decades(7)]),
    },
    "deblurring": {"PyProximal": Solver(pyproximal, STEPS)},
    "quantile": {
        "scikit-learn (interior)": Solver(highs, ["highs-ipm"]),
        "scikit-learn (simplex)": Solver(highs, ["highs-ds"]),
    },
    "linear SVM": SKLEARN,
}
# Where the peer has no stopping rule, both sides are tuned by the number of iterations.
OURS = {"deblurring": Solver(lambda problem, steps: problem.solve(maxiter=steps), STEPS)}
# On a tall design, the peer's time is that of one Gram product.
LEADS = {"lasso path, tall": 1.5, "elastic net path, tall": 1.5, "quantile": 1, "linear SVM": 1}
DENSE, SPARSE = ("C", "float32"), ("CSR", "float32")
LAYOUTS = {
    "lasso path, correlated 500×4000": DENSE,
    "lasso path, tall 20000×200": DENSE,
    "lasso path, sparse 6000×30000": SPARSE,
    "logistic path, correlated 500×4000": DENSE,
    "logistic path, sparse 6000×30000": SPARSE,
    "group lasso path, correlated 500×4000": DENSE,
    "lasso fit, large level 500×4000": DENSE,
}
TENTHS = {
    "lasso path, correlated 500×40000": "lasso path, correlated 500×4000",
    "lasso path, tall 200000×200": "lasso path, tall 20000×200",
    "lasso path, sparse 60000×300000": "lasso path, sparse 6000×30000",
}


# By the words in a problem's name.
LEFT_OUT = {
    ("lasso path", "sparse"): {"LARS": "takes no sparse matrix"},
    ("group", "sparse"): {"skglm": "several seconds for each level"},
    ("multinomial path, 1000",): {"scikit-learn": "minutes for each try"},
    ("survey",): dict.fromkeys(CELER | NEWTON, "no intercept")
    | {"scikit-learn": "liblinear penalizes the intercept"},
}


def race(name):
    def entry(table, default=None):
        return next((value for start, value in table.items() if name.startswith(start)), default)

    peers, excused = dict(entry(PEERS)), {}
    for words, reasons in LEFT_OUT.items():
        if all(word in name for word in words):
            excused |= {peer: why for peer, why in reasons.items() if peers.pop(peer, None)}
    lead, layouts = entry(LEADS, 2), LAYOUTS.get(name, ())
    ours = entry(OURS, PROXBASE)
    return Race(name, PROBLEMS[name], peers, lead, layouts, TENTHS.get(name), excused, ours)


RACES = [race(name) for name in PROBLEMS]
