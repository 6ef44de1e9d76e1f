"""The problems of the solver benchmark: their data, our call, and their objective in NumPy.

    problem = PROBLEMS["lasso path, correlated 500×4000"]()
    problem.objective(problem.solve(tol=1e-6))  # one value for each level

The real data are read from the ISLP, scikit-learn and scikit-image packages.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata

import numpy as np
import scipy.sparse as sp
from scipy.ndimage import uniform_filter
from scipy.sparse.linalg import LinearOperator
from scipy.special import expit, logsumexp, ndtri

import proxbase as pb

GROUP, MCP_A, TAU = 5, 3, 0.75


def standardized(X):
    """In F order, which every peer prefers."""
    return np.asfortranarray((X - X.mean(0)) / X.std(0))


def islp(file):
    return metadata.distribution("ISLP").locate_file(f"ISLP/data/{file}")


def nci60():
    """One gene against the rest, in the cell lines of Ross et al. (2000)."""
    genes = standardized(np.load(islp("NCI60data.npy")))
    return genes[:, 1:], genes[:, 0]


def khan():
    """One type of tumour against the rest, in the gene expressions of Khan et al. (2001)."""
    X, y = (np.loadtxt(islp(f"Khan_{v}train.csv"), delimiter=",", skiprows=1) for v in "xy")
    return standardized(X), 1.0 * (y == 2)


def caravan():
    """Who bought a policy, in Sentient Machine Research's data for the CoIL Challenge 2000."""
    table = np.loadtxt(islp("Caravan.csv"), str, delimiter=",", skiprows=1, quotechar='"')
    return standardized(table[:, :-1].astype(float)), 1.0 * (table[:, -1] == "Yes")


def digits():
    """Alpaydin and Kaynak's handwritten digits, without the pixels that are always blank."""
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return standardized(X[:, X.any(0)]), y


def respond(X, rng, response, active, run=1, tasks=()):
    """A response to `active` random runs of columns."""
    beta = np.zeros((X.shape[1] // run, run, *tasks))
    beta[rng.choice(len(beta), active, replace=False)] = rng.standard_normal(beta[:active].shape)
    eta = X @ beta.reshape(-1, *tasks)
    eta /= eta.std()
    if response == "labels":
        return X, 1.0 * (rng.random(eta.shape) < expit(3 * eta))
    if response == "classes":
        return X, np.argmax(3 * eta + rng.gumbel(size=eta.shape), axis=1)
    if response == "times":
        time, censoring = rng.exponential(np.exp(-eta)), rng.exponential(2, len(eta))
        return X, np.c_[np.minimum(time, censoring), time < censoring]
    if response == "counts":
        return X, 1.0 * rng.poisson(np.exp(eta))
    y = eta + rng.standard_normal(eta.shape) / 3
    return X, y - y.mean(0)


def gaussian(n, p, rho=0.0, response="real", active=40, **options):
    """Columns i and j have the correlation rho^|i - j|."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((p, n)).T
    for j in range(1, p):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    return respond(standardized(X), rng, response, active, **options)


def words(n, p, response="real", **options):
    """Counts in documents of 100 words, whose frequencies fall like Zipf's."""
    rng = np.random.default_rng(0)
    frequency = 1 / (np.arange(p) + 20)
    drawn = rng.choice(p, 100 * n, p=frequency / frequency.sum())
    at = np.array([np.arange(100 * n) // 100, drawn], np.int32)
    X = sp.csc_matrix((np.ones(100 * n), tuple(at)), (n, p))
    return X, respond(X[:, :1000], rng, response, 40, **options)[1]


@dataclass(frozen=True)
class Loss:
    build: Callable
    value: Callable
    # The prediction at a predictor of zero.
    null: float = 0.0
    # The derivatives at a predictor of zero, if they are not the prediction less y.
    slopes: Callable | None = None
    # The columns of the coefficients.
    columns: Callable = lambda y: y.shape[1:]


@dataclass(frozen=True)
class Penalty:
    # Both take the level first.
    build: Callable
    value: Callable
    # The smallest level at which zero is a solution, from the gradient there.
    largest: Callable = lambda g: abs(g).max()


def group_norms(x):
    return np.linalg.norm(x.reshape(-1, GROUP), axis=1)


def mcp(lam, x):
    t = np.minimum(abs(x), MCP_A * lam)
    return np.sum(lam * t - t**2 / (2 * MCP_A))


def slope_weights(p):
    """Benjamini and Hochberg's, for a false discovery rate of 0.1."""
    return ndtri(1 - 0.05 * np.arange(1, p + 1) / p)


def descending(x):
    return np.sort(abs(x))[::-1]


def partial_likelihood(eta, y):
    """For times without ties, and whether each is an event."""
    order = np.argsort(-y[:, 0])
    return y[order, 1] * (np.logaddexp.accumulate(eta[order]) - eta[order])


def cox(y, X, intercept):
    return pb.CoxLoss(*y.T, X)


LOSSES = {
    "squares": Loss(pb.LeastSquaresLoss, lambda eta, y: (eta - y) ** 2 / 2),
    "logistic": Loss(pb.LogisticLoss, lambda eta, y: np.logaddexp(0, eta) - y * eta, 0.5),
    "poisson": Loss(pb.PoissonLoss, lambda eta, y: np.exp(eta) - y * eta, 1.0),
    "multinomial": Loss(
        pb.MultinomialLoss,
        lambda eta, y: logsumexp(eta, axis=1) - eta[np.arange(len(y)), y],
        slopes=lambda y: 1 / (y.max() + 1) - np.eye(y.max() + 1)[y],
        columns=lambda y: (y.max() + 1,),
    ),
    "cox": Loss(
        cox,
        partial_likelihood,
        slopes=lambda y: (at_risk := y[:, :1] >= y[:, 0]) @ (y[:, 1] / at_risk.sum(0)) - y[:, 1],
        columns=lambda y: (),
    ),
    "check": Loss(
        lambda y, X, intercept: pb.Precompose(pb.Translate(pb.CheckLoss(1 - TAU), y), X),
        lambda eta, y: np.maximum(TAU * (y - eta), (TAU - 1) * (y - eta)),
    ),
    "hinge": Loss(
        lambda y, X, intercept: pb.Precompose(pb.HingeLoss(2 * y - 1), X),
        lambda eta, y: np.maximum(0, 1 - (2 * y - 1) * eta),
    ),
}
PENALTIES = {
    "l1": Penalty(pb.NormL1, lambda lam, x: lam * abs(x).sum()),
    "l2": Penalty(pb.SqrNormL2, lambda lam, x: lam * x @ x / 2),
    "enet": Penalty(
        lambda lam: pb.ElasticNet(lam, lam), lambda lam, x: lam * (abs(x).sum() + x @ x / 2)
    ),
    "group": Penalty(
        lambda lam: pb.GroupNormL2(lam, GROUP),
        lambda lam, x: lam * GROUP**0.5 * group_norms(x).sum(),
        lambda g: group_norms(g).max() / GROUP**0.5,
    ),
    "rows": Penalty(
        lambda lam: pb.FiberSum(pb.NormL2(lam)),
        lambda lam, x: lam * np.linalg.norm(x, axis=1).sum(),
        lambda g: np.linalg.norm(g, axis=1).max(),
    ),
    "mcp": Penalty(lambda lam: pb.MCP(lam, MCP_A), mcp),
    # Its level is a vector of weights, as `Regression.level` gives it.
    "slope": Penalty(
        pb.SLOPE,
        lambda lam, x: lam @ descending(x),
        lambda g: (descending(g).cumsum() / slope_weights(len(g)).cumsum()).max(),
    ),
}


@dataclass(frozen=True)
class Regression:
    """A sum of losses and a penalty. Solutions have the levels first, and an intercept last."""

    X: np.ndarray | sp.spmatrix
    y: np.ndarray
    loss: str
    penalty: str
    levels: np.ndarray
    intercept: bool = False

    def level(self, lam):
        return lam * slope_weights(self.X.shape[1]) if self.penalty == "slope" else lam

    def solve(self, tol=None, **options):
        loss = LOSSES[self.loss].build(self.y, self.X, intercept=self.intercept)
        penalty = PENALTIES[self.penalty].build
        if len(self.levels) > 1:
            return pb.minimize_path(loss, penalty, self.levels, tol=tol, **options).x
        return pb.minimize(loss, penalty(self.level(self.levels[0])), tol=tol, **options).x[None]

    def start(self):
        columns = LOSSES[self.loss].columns(self.y)
        return np.zeros((len(self.levels), self.X.shape[1] + self.intercept, *columns))

    def objective(self, xs):
        p = self.X.shape[1]
        loss, penalty = LOSSES[self.loss].value, PENALTIES[self.penalty].value
        return np.array(
            [
                loss(self.X @ x[:p] + x[p:].sum(0), self.y).sum() + penalty(self.level(lam), x[:p])
                for lam, x in zip(self.levels, np.asarray(xs, float), strict=True)
            ]
        )

    def stored_as(self, layout):
        """The same problem with X in "C" or "F" order, as "CSR" or "CSC", or in "float32"."""
        if layout == "float32":
            return replace(self, X=self.X.astype(np.float32))
        if layout in ("CSR", "CSC"):
            return replace(self, X=sp.csc_matrix(self.X).asformat(layout.lower()))
        return replace(self, X=np.asarray(self.X, order=layout))


def regression(data, loss="squares", penalty="l1", share=None, intercept=False, ratio=None):
    """One fit at a `share` of the largest level, or else a path of 100 levels down to `ratio`."""
    X, y = data()
    if penalty == "mcp":
        X = X / np.sqrt(len(X))  # MCP's parameter is meant for columns of unit length
    slopes = LOSSES[loss].slopes or (lambda y: (y.mean(0) if intercept else LOSSES[loss].null) - y)
    gradient = X.T @ slopes(y)
    ratio = ratio or (1e-2 if X.shape[1] > len(y) else 1e-4)
    shares = [share] if share else np.geomspace(1, ratio, 100)
    levels = PENALTIES[penalty].largest(gradient) * np.array(shares)
    return Regression(X, y, loss, penalty, levels, intercept)


def at_level(data, loss, penalty, level):
    return Regression(*data(), loss, penalty, np.array([level]))


class GraphicalLasso:
    """From 2p draws of a Gaussian whose precision matrix has about six neighbours a row."""

    level = 0.1

    def __init__(self, p):
        rng = np.random.default_rng(0)
        edges = np.triu(rng.choice([-1.0, 0, 1], (p, p), p=[3 / p, 1 - 6 / p, 3 / p]), 1)
        edges += edges.T
        precision = edges + (0.5 - np.linalg.eigvalsh(edges)[0]) * np.eye(p)
        draws = np.linalg.solve(np.linalg.cholesky(precision).T, rng.standard_normal((p, 2 * p)))
        self.S = np.corrcoef(draws)

    def solve(self, tol=None, **options):
        penalty = pb.NormL1(self.level, 1 - np.eye(len(self.S)))
        return pb.minimize(pb.LogDetLoss(self.S), penalty, tol=tol, **options).x

    def start(self):
        return np.eye(len(self.S))

    def objective(self, x):
        spectrum = np.linalg.eigvalsh(x)
        barrier = -np.log(spectrum).sum() if spectrum[0] > 0 else np.inf
        return np.array([np.vdot(self.S, x) + barrier + self.level * (abs(x).sum() - x.trace())])


class Deblurring:
    """Lav Varshney's photograph of a cameraman, under a 5×5 box blur and noise. x is flat."""

    level, side = 0.01, 512

    def __init__(self):
        from skimage.data import camera

        side, size = self.side, self.side**2

        def blur(x):
            return uniform_filter(x.reshape(side, side), 5, mode="constant").ravel()

        self.blur = LinearOperator((size, size), blur, blur, dtype=float)
        self.y = blur(camera() / 255) + 0.02 * np.random.default_rng(0).standard_normal(size)
        step, same = sp.eye(side - 1, side, 1) - sp.eye(side - 1, side), sp.eye(side)
        self.D = sp.vstack([sp.kron(step, same, "csr"), sp.kron(same, step, "csr")], "csr")

    def solve(self, tol=None, **options):
        shape = self.side, self.side
        variation = pb.Reshape(pb.Precompose(pb.NormL1(self.level), pb.Differences(shape)), shape)
        loss = pb.LeastSquaresLoss(self.y, self.blur)
        return pb.minimize(loss, variation, pb.IndBox(0, 1), tol=tol, **options).x

    def start(self):
        return np.zeros_like(self.y)

    def objective(self, x):
        value = np.sum((self.blur @ x - self.y) ** 2) / 2 + self.level * abs(self.D @ x).sum()
        return np.array([value if 0 <= x.min() <= x.max() <= 1 else np.inf])


CORRELATED, TALL = partial(gaussian, 500, 4000, 0.6), partial(gaussian, 20_000, 200, 0.6)
WORDS, RUNS = partial(words, 6000, 30_000), {"active": 10, "run": GROUP}
LABELS = {"response": "labels"}
CLASSES = partial(gaussian, 1000, 2000, 0.6, "classes", tasks=(5,))
TIMES = partial(gaussian, 1000, 2000, 0.6, "times")


def lazy(data, *arguments, **options):
    return partial(regression, data, *arguments, **options)


PROBLEMS = {
    "lasso path, genes 64×6829": lazy(nci60),
    "lasso path, correlated 500×4000": lazy(CORRELATED),
    "lasso path, tall 20000×200": lazy(TALL),
    "lasso path, sparse 6000×30000": lazy(WORDS),
    "elastic net path, genes 64×6829": lazy(nci60, penalty="enet"),
    "elastic net path, correlated 500×4000": lazy(CORRELATED, penalty="enet"),
    "elastic net path, tall 20000×200": lazy(TALL, penalty="enet"),
    "elastic net path, sparse 6000×30000": lazy(WORDS, penalty="enet"),
    "logistic path, genes 63×2308": lazy(khan, "logistic"),
    "logistic path, correlated 500×4000": lazy(partial(CORRELATED, **LABELS), "logistic"),
    # Further down, some answers separate the classes, and the fastest peer takes half a minute.
    "logistic path, survey 5822×85": lazy(caravan, "logistic", intercept=True, ratio=1e-3),
    "logistic path, sparse 6000×30000": lazy(partial(WORDS, **LABELS), "logistic"),
    "group lasso path, genes 64×6825": lazy(
        lambda: (nci60()[0][:, 4:], nci60()[1]), penalty="group"
    ),
    "group lasso path, correlated 500×4000": lazy(partial(CORRELATED, **RUNS), penalty="group"),
    "group lasso path, tall 20000×200": lazy(partial(TALL, **RUNS), penalty="group"),
    "group lasso path, sparse 6000×30000": lazy(partial(WORDS, run=GROUP), penalty="group"),
    "lasso fit, large level 500×4000": lazy(CORRELATED, share=0.2),
    "lasso fit, small level 500×4000": lazy(CORRELATED, share=0.01),
    "logistic fit, large level 500×4000": lazy(
        partial(CORRELATED, **LABELS), "logistic", share=0.3
    ),
    "logistic fit, small level 500×4000": lazy(
        partial(CORRELATED, **LABELS), "logistic", share=0.02
    ),
    "Poisson fit, 2000×1000": lazy(
        partial(gaussian, 2000, 1000, 0.6, "counts"), "poisson", share=0.05, intercept=True
    ),
    "multi-task lasso fit, 300×3000, 20 tasks": lazy(
        partial(gaussian, 300, 3000, 0.6, tasks=(20,)), penalty="rows", share=0.1
    ),
    "multinomial fit, 1000×2000, 5 classes": lazy(CLASSES, "multinomial", share=0.1),
    "multinomial path, 1000×2000, 5 classes": lazy(CLASSES, "multinomial", ratio=0.05),
    "multinomial path, digits 1797×61": lazy(digits, "multinomial", ratio=0.01),
    "Cox fit, 1000×2000": lazy(TIMES, "cox", share=0.1),
    "Cox path, 1000×2000": lazy(TIMES, "cox", ratio=0.05),
    "Cox fit, tall 20000×200": lazy(partial(TALL, response="times"), "cox", share=0.02),
    "MCP fit, 500×4000": lazy(partial(gaussian, 500, 4000, active=20), penalty="mcp", share=0.1),
    "SLOPE fit, 500×4000": lazy(CORRELATED, penalty="slope", share=0.05),
    "graphical lasso fit, 200×200": partial(GraphicalLasso, 200),
    "graphical lasso fit, 1000×1000": partial(GraphicalLasso, 1000),
    "deblurring fit, 512×512": Deblurring,
    "quantile regression fit, 2000×50": partial(
        at_level, partial(gaussian, 2000, 50, 0.6, active=10), "check", "l1", 10.0
    ),
    "linear SVM fit, 5000×100": partial(
        at_level, partial(gaussian, 5000, 100, 0.6, **LABELS), "hinge", "l2", 10.0
    ),
    "lasso path, correlated 500×40000": lazy(partial(gaussian, 500, 40_000, 0.6)),
    "lasso path, tall 200000×200": lazy(partial(gaussian, 200_000, 200, 0.6)),
    "lasso path, sparse 60000×300000": lazy(partial(words, 60_000, 300_000)),
}
