"""The adapters, inside the real solvers of PyProximal, copt and PyTorch."""

import pickle
import warnings

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb
from proxbase.interop import to_copt, to_pyproximal, to_torch

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # their own deprecations
    copt, pylops, pyproximal, torch = map(
        pytest.importorskip, ("copt", "pylops", "pyproximal", "torch")
    )

pytestmark = [
    pytest.mark.adapters,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]
rng = np.random.default_rng(12)
X, Y = rng.standard_normal((20, 8)), rng.standard_normal(20)
LOSS = pb.LeastSquaresLoss(Y, X)


def optimum(penalty):
    beta = cp.Variable(8)
    cp.Problem(cp.Minimize(cp.sum_squares(X @ beta - Y) / 2 + penalty(beta))).solve(cp.CLARABEL)
    return beta.value


def test_pyproximal():
    solvers, start, step = pyproximal.optimization, np.zeros(8), 1 / LOSS.lipschitz()
    f, g = to_pyproximal(LOSS), to_pyproximal(pb.NormL1(2))
    assert isinstance(g, pyproximal.ProxOperator)
    lasso = optimum(lambda beta: 2 * cp.norm1(beta))
    assert_allclose(
        solvers.primal.ProximalGradient(f, g, start, tau=step, niter=500), lasso, atol=1e-5
    )
    assert_allclose(solvers.primal.ADMM(f, g, start, tau=0.1, niter=500)[1], lasso, atol=1e-5)
    D = pylops.MatrixMult(np.diff(np.eye(8), axis=0))
    fused = solvers.primaldual.PrimalDual(f, g, D, start, tau=0.1, mu=2.4, niter=1000)
    assert_allclose(fused, optimum(lambda beta: 2 * cp.tv(beta)), atol=1e-5)
    assert to_pyproximal(pb.IndBanded(0, 2)).prox(np.ones(4), 1.0).tolist() == [1, 0, 0, 1]


def test_copt():
    f, g, h = map(to_copt, (LOSS, pb.NormL1(2), pb.TotalVariation1D(1)))
    result = copt.minimize_proximal_gradient(f.f_grad, np.zeros(8), g.prox, jac=True, tol=1e-7)
    assert_allclose(result.x, optimum(lambda beta: 2 * cp.norm1(beta)), atol=1e-5)
    result = copt.minimize_three_split(
        f.f_grad,
        np.zeros(8),
        g.prox,
        h.prox,
        tol=1e-9,
        step_size=1 / f.lipschitz,
        line_search=False,
    )
    assert_allclose(result.x, optimum(lambda beta: 2 * cp.norm1(beta) + cp.tv(beta)), atol=1e-5)


STEPS = rng.uniform(0.5, 2, (3, 4))


@pytest.mark.parametrize(
    ("f", "gamma"),
    [
        (pb.SCAD(0.3), 0.7),
        (pb.NuclearNorm(), 0.7),
        (pb.FiberSum(pb.SLOPE([1, 0.5, 0.2, 0.1])), 0.7),
        (pb.IndSimplex(3), STEPS),
        (2 * pb.GroupNormL2(0.2, 3), STEPS[0]),
        (pb.GroupMCP(0.3, [[7, 0, 2], [4, 11]]), STEPS[0, :2]),
        (pb.NormL1(0.4), STEPS[0]),
    ],
    ids=lambda item: type(item).__name__,
)
def test_torch(f, gamma):
    prox = to_torch(f)
    x = torch.tensor(np.random.default_rng(1).standard_normal((3, 4)), requires_grad=True)
    assert_allclose(prox(x, gamma).detach(), f.prox(x.detach().numpy(), gamma))
    steps = torch.tensor(gamma, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(prox, (x, steps), check_forward_ad=True)
    jacobians = torch.autograd.functional.jacobian(prox, (x, steps))
    for transform in (torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(transform(prox, (0, 1))(x, steps), jacobians)
    singles = [tensor.detach().float().requires_grad_() for tensor in (x, steps)]
    prox(*singles).sum().backward()
    for single, jacobian in zip(singles, jacobians, strict=True):
        torch.testing.assert_close(single.grad, jacobian.sum((0, 1)).float())


def test_torch_under_vmap():
    prox, steps = to_torch(pb.NormL2()), torch.tensor([0.5, 1, 9], dtype=torch.float64)
    x = torch.tensor(X[:4, :3], requires_grad=True)

    def by_hand(v, gamma):
        return v * (1 - gamma / v.norm()).relu()

    def results(function):
        def loss(v, gamma):
            return function(v, gamma).square().sum()

        batched = torch.vmap(function, (1, 0))(x, steps)
        return (
            batched,
            torch.autograd.grad(batched.sum(), x),
            torch.vmap(torch.vmap(function, (None, 0)), (0, None))(x, steps),
            torch.vmap(torch.func.grad(loss, (0, 1)), (0, None))(x, steps[0]),
        )

    torch.testing.assert_close(results(prox), results(by_hand))
    assert torch.vmap(prox)(x[:0]).shape == (0, 3)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        torch.func.hessian(lambda v: prox(v, 0.5).sum())(x[0])


def test_a_masked_score_has_no_part_in_the_gradient_of_the_step():
    gamma = torch.ones(3, requires_grad=True)
    to_torch(pb.IndSimplex())(torch.tensor([-np.inf, 1, 1]), gamma)[1].backward()
    assert gamma.grad.tolist() == [0, -0.25, 0.25]


def test_backtracking_in_single_precision_keeps_its_step():
    f, g = to_pyproximal(LOSS), to_pyproximal(pb.NormL1(2))
    start = np.zeros(8, np.float32)
    beta = pyproximal.optimization.primal.ProximalGradient(f, g, start, tau=None, niter=300)
    assert beta.dtype == f(start).dtype == np.float32
    assert_allclose(beta, optimum(lambda beta: 2 * cp.norm1(beta)), atol=1e-3)


def test_adapters_pickle():
    for adapt, call in (
        (to_pyproximal, lambda g: g.prox(np.array([3.0]), 1.0)),
        (to_copt, lambda g: g.prox([3.0])),
        (to_torch, lambda g: g(torch.tensor([3.0]))),
    ):
        assert call(pickle.loads(pickle.dumps(adapt(pb.IndBox(0, 2))))).tolist() == [2]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precisions_come_back_as_they_came(dtype):
    x = torch.tensor([3, 0.5], dtype=dtype, requires_grad=True)
    z = to_torch(pb.NormL1())(x, torch.ones(2, dtype=dtype))
    z.sum().backward()
    assert (z.dtype, z.tolist(), x.grad.dtype, x.grad.tolist()) == (dtype, [2, 0], dtype, [1, 0])
