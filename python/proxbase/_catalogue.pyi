"""Written by `make stubs` from the binding entries."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._function import Function
from proxbase.losses import ScalarLoss

__all__ = [
    "MCP",
    "SCAD",
    "SLOPE",
    "Berhu",
    "CappedL1",
    "CheckLoss",
    "Conjugate",
    "Constrained",
    "CoxLoss",
    "CubeNormL2",
    "Distance",
    "ElasticNet",
    "Embedded",
    "Entrywise",
    "EpsInsensitiveLoss",
    "FiberSum",
    "FusedLasso",
    "GLMLoss",
    "GroupMCP",
    "GroupNormL2",
    "GroupNormLinf",
    "GroupSCAD",
    "HingeLoss",
    "HuberLoss",
    "IndAffine",
    "IndBallGroupL0",
    "IndBallL0",
    "IndBallL1",
    "IndBallL2",
    "IndBallLinf",
    "IndBallRank",
    "IndBanded",
    "IndBinary",
    "IndBox",
    "IndExpDual",
    "IndExpPrimal",
    "IndHalfspace",
    "IndHyperplane",
    "IndHyperslab",
    "IndIntersection",
    "IndIsotonic",
    "IndNonnegative",
    "IndPSD",
    "IndPattern",
    "IndPolyhedron",
    "IndSOC",
    "IndSimplex",
    "IndSphereL2",
    "IndStiefel",
    "IndToeplitz",
    "IterativeSum",
    "KLDivergence",
    "KronQuadratic",
    "LeastSquaresLoss",
    "LinearFunction",
    "LogDetLoss",
    "LogPenalty",
    "LogisticLoss",
    "MoreauEnvelope",
    "MultinomialLoss",
    "NegEntropy",
    "NegLog",
    "NormL0",
    "NormL1",
    "NormL1Fused",
    "NormL1Nonneg",
    "NormL2",
    "NormLinf",
    "NormLq",
    "NuclearNorm",
    "PlusConstant",
    "PointwiseMinimum",
    "PoissonLoss",
    "Precompose",
    "PrecomposeDiagonal",
    "QuadraticFunction",
    "Regularize",
    "Reshape",
    "Scaled",
    "SeparableSum",
    "SingularValue",
    "SliceSum",
    "SlicedSum",
    "SparseGroupNormL2",
    "Spectral",
    "SqrNormL2",
    "SqrtLeastSquaresLoss",
    "Sum",
    "SumLargest",
    "Tilt",
    "TotalVariation",
    "TotalVariation1D",
    "TotalVariation2D",
    "TracePSD",
    "Translate",
    "ZeroFunction",
]

class Berhu(Function):
    """The reverse Huber penalty, lam Σ wᵢ b(xᵢ), with b(t) = |t| up to M and (t² + M²) / (2M)
    beyond.

    Its prox thresholds small entries like the lasso and scales large ones like ridge
    regression. lam ≥ 0, M > 0.

    Example::

        f = pb.Berhu(1.0, M=1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, M: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def M(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class CappedL1(Function):
    """The capped ℓ1 penalty, lam Σ wᵢ min(|xᵢ|, a).

    Its prox is the global minimizer: soft thresholding, or x itself. lam ≥ 0, a > 0.

    Example::

        f = pb.CappedL1(1.0, a=2)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, a: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def a(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class CheckLoss(Function):
    """The check loss of quantile regression, Σ wᵢ max(tau xᵢ, (tau − 1) xᵢ), of residuals x.

    Its prox is soft thresholding with unequal sides. 0 < tau < 1.

    Example::

        f = pb.CheckLoss(0.25)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, tau: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def tau(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class Conjugate(Function):
    """The convex conjugate, sup ⟨z, x⟩ − f(z) over z, of a convex f with a prox.

    Its prox always exists. Its value is known for norms and cones, the ℓ1, ℓ2 and ℓ∞ balls,
    boxes, simplices, capped simplices, SqrNormL2, ElasticNet with one ridge weight,
    LinearFunction and the hinge and ε-insensitive losses, also inside Scaled, Tilt,
    Translate, MoreauEnvelope, Spectral, SingularValue, Reshape and the sums over parts.
    `value_and_prox` knows it for any f.

    Example::

        f = pb.Conjugate(pb.NormL1())
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function) -> None: ...
    @property
    def f(self) -> Function: ...

class Constrained(Function):
    """f on the set C, and infinite off it, for the pairs whose prox is exact.

    On a box: a convex separable function, MCP, SCAD or NormL0, and if the bounds are numbers,
    TotalVariation1D, FusedLasso or IndIsotonic. On IndNonnegative: a convex sign-invariant
    function or IndBallL0. On a hyperplane, halfspace or simplex: a convex separable function,
    which may itself be on a box. On a simplex: IndBallL0. On an ℓ2 ball: a norm or a cone. On
    a sphere: NormL1, GroupNormL2 or IndBallL0. On an affine set: LeastSquaresLoss or
    QuadraticFunction. Two sets may come in either order, and a box within a box is one box.
    In all of them f may be scaled, tilted or regularized. Either side may be translated with
    a separable f on a box or with an affine set, f alone with a hyperplane, halfspace or
    simplex, and both alike with any set.

    Example::

        f = pb.Constrained(pb.NormL1(0.5), pb.IndHyperplane(1, 0))
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, C: Function) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def C(self) -> Function: ...

class CoxLoss(Function):
    """The negative log partial likelihood of Cox's proportional hazards model, at η = Xβ.

    `event` is 1 where the subject's event came at `time`, and 0 where the subject was
    censored then. `ties` is "efron" or "breslow". X is as for GLMLoss; the model has no use
    for an intercept.

    Example::

        f = pb.CoxLoss([5, 3, 3], [0, 1, 1], [[1, 0], [1, 1], [0, 2]])
        f.gradient([0.5, 2.0])
    """

    def __init__(
        self, /, time: ArrayLike, event: ArrayLike, X: Any, *, ties: str = "efron"
    ) -> None: ...
    @property
    def time(self) -> float | NDArray[np.float64]: ...
    @property
    def event(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def ties(self) -> str: ...

class CubeNormL2(Function):
    """The cube of the Euclidean norm, lam ‖x‖₂³, as in the cubic regularization of Newton's
    method.

    Its prox shortens x to the length t with t + 3 γ lam t² = ‖x‖₂. Its gradient, 3 lam ‖x‖₂
    x, has no Lipschitz constant. lam ≥ 0.

    Example::

        f = pb.CubeNormL2(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0) -> None: ...
    @property
    def lam(self) -> float: ...

class Distance(Function):
    """lam times the Euclidean distance from x to a convex set C.

    Its prox moves x towards its projection by at most γ lam. lam ≥ 0.

    Example::

        f = pb.Distance(pb.IndBallL2(), 0.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, C: Function, lam: float = 1.0) -> None: ...
    @property
    def C(self) -> Function: ...
    @property
    def lam(self) -> float: ...

class ElasticNet(Function):
    """The elastic net, lam1 Σ wᵢ |xᵢ| + (lam2 / 2) Σ vᵢ xᵢ², for the `weights` w and the
    `ridge_weights` v.

    Its prox is soft thresholding divided by 1 + γ lam2 vᵢ. lam1, lam2 ≥ 0; an entry is free
    where both its weights are zero.

    Example::

        f = pb.ElasticNet(1.0, 1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam1: float,
        lam2: float,
        weights: ArrayLike | None = None,
        *,
        ridge_weights: ArrayLike | None = None,
    ) -> None: ...
    @property
    def lam1(self) -> float: ...
    @property
    def lam2(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def ridge_weights(self) -> float | NDArray[np.float64] | None: ...

class Embedded(Function):
    """The function z ↦ f(x), where x is z at the flat indices S and zero elsewhere.

    `restrict` gives one for a loss with a matrix of coefficients. f is smooth and has a
    shape. It has the prox of f if S holds every index.

    Example::

        f = pb.Embedded(pb.LogisticLoss([1], [[1, 2, 3]]), [2, 0])
        f.gradient([0.5, 2.0])
    """

    def __init__(self, /, f: Function, S: ArrayLike) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def S(self) -> NDArray[np.intp]: ...

class Entrywise(Function):
    """Σ wᵢ loss(xᵢ, yᵢ), for any of the scalar losses.

    It is smooth and separable. Its prox solves z + γ w loss′(z, y) = x for each entry, by
    Newton's method inside a bracket.

    Example::

        f = pb.Entrywise(pb.losses.Logistic(), [1, 0, 1])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self, /, loss: ScalarLoss, y: ArrayLike, weights: ArrayLike | None = None
    ) -> None: ...
    @property
    def loss(self) -> ScalarLoss: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class EpsInsensitiveLoss(Function):
    """The loss of support vector regression, Σ wᵢ max(0, |xᵢ| − eps), of residuals x.

    Its prox moves each entry towards [−eps, eps] by at most γ w. eps ≥ 0.

    Example::

        f = pb.EpsInsensitiveLoss(1.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, eps: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def eps(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class FiberSum(Function):
    """The sum of f over the fibers of an array, its vectors along `axis`: the rows of a matrix,
    say.

    Its prox and gradient act fiber by fiber. For a stack of square matrices, `diagonal` is
    another function for the fibers on the diagonal, or None to leave them free, and with
    `symmetric` only the lower triangle is read, and the result is mirrored.

    Example::

        f = pb.FiberSum(pb.IndSimplex())
        f.prox([[1, 2], [3, 3]])
    """

    def __init__(
        self,
        /,
        f: Function,
        *,
        diagonal: Function | None = ...,
        symmetric: bool = False,
        axis: SupportsIndex = -1,
    ) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def diagonal(self) -> Function | None: ...
    @property
    def symmetric(self) -> bool: ...
    @property
    def axis(self) -> int: ...

class FusedLasso(Function):
    """The fused lasso on a vector, lam1 Σ |xᵢ| + lam2 Σ |xᵢ₊₁ − xᵢ|.

    Its prox soft-thresholds that of the total variation. lam1, lam2 ≥ 0.

    Example::

        f = pb.FusedLasso(0.5, 1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam1: float, lam2: float) -> None: ...
    @property
    def lam1(self) -> float: ...
    @property
    def lam2(self) -> float: ...

class GLMLoss(Function):
    """The loss Σ wᵢ loss(ηᵢ, yᵢ) of the linear predictor η = Xβ + offset, for any of `losses`.

    X is dense, sparse or a LinearOperator, and is borrowed. The weights, one for each row,
    are nonnegative. `intercept` adds a last coefficient, as for a column of ones. y may be a
    matrix with a column for each response, as β then has.

    Example::

        f = pb.GLMLoss(pb.losses.SquaredHinge(), [1, -1], [[1, 0], [1, 1]])
        f.gradient([0.5, 2.0])
    """

    def __init__(
        self,
        /,
        loss: ScalarLoss,
        y: ArrayLike,
        X: Any,
        *,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None: ...
    @property
    def loss(self) -> ScalarLoss: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def offset(self) -> float | NDArray[np.float64] | None: ...
    @property
    def intercept(self) -> bool: ...

class GroupMCP(Function):
    """The MCP of level lam wₖ on the Euclidean norm of each group.

    Its prox is the global minimizer at every step. Groups and weights are as in GroupNormL2.
    lam ≥ 0, a > 0.

    Example::

        f = pb.GroupMCP(1.0, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam: float,
        groups: int | Iterable[ArrayLike | slice],
        weights: ArrayLike | None = None,
        *,
        a: float = 3.0,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def a(self) -> float: ...

class GroupNormL2(Function):
    """The group lasso, lam Σₖ wₖ ‖x[Gₖ]‖₂, over disjoint groups of flat indices.

    Its prox shortens each group by γ lam wₖ, or to zero. `groups` is a list of index
    sequences, or a size for consecutive groups; indices in no group are free. The weights
    default to √|Gₖ|. lam ≥ 0.

    Example::

        f = pb.GroupNormL2(1.0, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam: float,
        groups: int | Iterable[ArrayLike | slice],
        weights: ArrayLike | None = None,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class GroupNormLinf(Function):
    """The ℓ1/ℓ∞ penalty, lam Σₖ wₖ max |x[Gₖ]|.

    Its prox clips each group to a level of its own. Groups are as in GroupNormL2; the weights
    default to 1. lam ≥ 0.

    Example::

        f = pb.GroupNormLinf(1.0, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam: float,
        groups: int | Iterable[ArrayLike | slice],
        weights: ArrayLike | None = None,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class GroupSCAD(Function):
    """The SCAD penalty of level lam wₖ on the Euclidean norm of each group.

    Its prox is the global minimizer at every step. Groups and weights are as in GroupNormL2.
    lam ≥ 0, a > 2.

    Example::

        f = pb.GroupSCAD(1.0, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam: float,
        groups: int | Iterable[ArrayLike | slice],
        weights: ArrayLike | None = None,
        *,
        a: float = 3.7,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def a(self) -> float: ...

class HingeLoss(Function):
    """The hinge loss, Σ wᵢ max(0, 1 − yᵢ xᵢ).

    The labels y are nonzero, usually ±1. Without them, x holds the margins.

    Example::

        f = pb.HingeLoss([1, -1, 1])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, y: ArrayLike | None = None, weights: ArrayLike | None = None) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64] | None: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class HuberLoss(Function):
    """The loss of robust regression, Σ wᵢ h(ηᵢ − yᵢ) at η = Xβ + offset.

    h(r) is r² / 2 up to |r| = delta > 0, and linear beyond. The other arguments are those of
    GLMLoss.

    Example::

        f = pb.HuberLoss([3, 0], [[1, 0], [1, 1]], 1.0)
        f.gradient([0.5, 2.0])
    """

    def __init__(
        self,
        /,
        y: ArrayLike,
        X: Any,
        delta: float,
        *,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def delta(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def offset(self) -> float | NDArray[np.float64] | None: ...
    @property
    def intercept(self) -> bool: ...

class IndAffine(Function):
    """The indicator of the solutions of A x = b.

    Its prox is the projection, from a factorization made at construction. A is dense, sparse
    or a LinearOperator; its rows may be dependent if b is in its range. With `mu`, A Aᵀ is mu
    times the identity and nothing is factorized.

    Example::

        f = pb.IndAffine([[1, 1, 1], [1, 0, -1]], [1, 0])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, A: Any, b: ArrayLike, *, mu: float | None = None) -> None: ...
    @property
    def A(self) -> Any: ...
    @property
    def b(self) -> float | NDArray[np.float64]: ...
    @property
    def mu(self) -> float | None: ...

class IndBallGroupL0(Function):
    """The indicator of the arrays with at most s nonzero groups, which is not convex.

    Its prox keeps the s groups of largest Euclidean norm, the earlier of equal ones. With k,
    each group also has at most k nonzero entries. Groups are as in GroupNormL2; indices in
    none are free.

    Example::

        f = pb.IndBallGroupL0(1, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        s: SupportsIndex,
        groups: int | Iterable[ArrayLike | slice],
        *,
        k: SupportsIndex | None = None,
    ) -> None: ...
    @property
    def s(self) -> int: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def k(self) -> int | None: ...

class IndBallL0(Function):
    """The indicator of the arrays with at most s nonzero entries, which is not convex.

    Its prox keeps the s largest in magnitude, the earlier of equal ones, in linear time. With
    `diagonal` false, the diagonal of a matrix is kept and not counted. With `symmetric`, x
    stands for the symmetric matrix of its lower triangle, and s counts the entries of that
    triangle, as it always does on a SymmetricSparseIterate.

    Example::

        f = pb.IndBallL0(2)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self, /, s: SupportsIndex, *, diagonal: bool = True, symmetric: bool = False
    ) -> None: ...
    @property
    def s(self) -> int: ...
    @property
    def diagonal(self) -> bool: ...
    @property
    def symmetric(self) -> bool: ...

class IndBallL1(Function):
    """The indicator of the ℓ1 ball, Σ |xᵢ| ≤ r.

    Its prox soft-thresholds a point outside onto the boundary, in linear time. r ≥ 0.

    Example::

        f = pb.IndBallL1(2.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, r: float = 1.0) -> None: ...
    @property
    def r(self) -> float: ...

class IndBallL2(Function):
    """The indicator of the Euclidean ball, ‖x‖₂ ≤ r.

    Its prox scales a point outside onto the sphere. r ≥ 0.

    Example::

        f = pb.IndBallL2(2.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, r: float = 1.0) -> None: ...
    @property
    def r(self) -> float: ...

class IndBallLinf(Function):
    """The indicator of the ℓ∞ ball, max |xᵢ| ≤ r.

    Its prox clips x to [−r, r]. r ≥ 0.

    Example::

        f = pb.IndBallLinf(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, r: float) -> None: ...
    @property
    def r(self) -> float: ...

class IndBallRank(Function):
    """The indicator of the matrices of rank at most r.

    Its prox keeps the r largest singular values. r ≥ 0.

    With `partial`, only the pairs that are kept are computed, starting from those of the last
    call. That pays when the result has low rank.

    Example::

        f = pb.IndBallRank(1)
        f.prox([[2, 1], [1, 2]])
    """

    def __init__(self, /, r: SupportsIndex, *, partial: bool = False) -> None: ...
    @property
    def r(self) -> int: ...
    @property
    def partial(self) -> bool: ...

class IndBanded(Function):
    """The indicator of the banded matrices of a given shape.

    Its prox zeroes the entries more than kl below the diagonal or ku above it. k is (kl, ku)
    or one width for both; shape is (m, n), or p for a square matrix.

    Example::

        f = pb.IndBanded((0, 1), 2)
        f.prox([[1, 2], [3, 4]])
    """

    def __init__(self, /, k: int | tuple[int, int], shape: int | Sequence[int]) -> None: ...
    @property
    def k(self) -> int | tuple[int, int]: ...

class IndBinary(Function):
    """The indicator of the arrays whose every entry is `lower` or `upper`, which is not convex.

    Its prox rounds to the nearer, and a tie to `lower`. lower ≤ upper.

    Example::

        f = pb.IndBinary(-1, 1)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lower: ArrayLike = 0.0, upper: ArrayLike = 1.0) -> None: ...
    @property
    def lower(self) -> float | NDArray[np.float64]: ...
    @property
    def upper(self) -> float | NDArray[np.float64]: ...

class IndBox(Function):
    """The indicator of the box lower ≤ x ≤ upper.

    Its prox clips x. The bounds are numbers or arrays, and may be infinite.

    Example::

        f = pb.IndBox(0, [1, 2, 3])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lower: ArrayLike, upper: ArrayLike) -> None: ...
    @property
    def lower(self) -> float | NDArray[np.float64]: ...
    @property
    def upper(self) -> float | NDArray[np.float64]: ...

class IndExpDual(Function):
    """The indicator of the dual of the exponential cone, the closure of the (u, v, w) with u < 0
    and −u exp(v / u − 1) ≤ w.

    It is the conjugate of IndExpPrimal at −x, so its projection is x plus that of −x onto
    that cone. FiberSum gives a product of cones.

    Example::

        f = pb.IndExpDual()
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /) -> None: ...

class IndExpPrimal(Function):
    """The indicator of the exponential cone, the closure of the (r, s, t) with s > 0 and s exp(r
    / s) ≤ t.

    Its prox is the projection, from one scalar equation. FiberSum gives a product of cones.

    Example::

        f = pb.IndExpPrimal()
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /) -> None: ...

class IndHalfspace(Function):
    """The indicator of the halfspace ⟨a, x⟩ ≤ b.

    Its prox moves a point outside along a. a is not zero; a number stands for an array full
    of it.

    Example::

        f = pb.IndHalfspace([1, 0, 1], 1)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, a: ArrayLike, b: float) -> None: ...
    @property
    def a(self) -> float | NDArray[np.float64]: ...
    @property
    def b(self) -> float: ...

class IndHyperplane(Function):
    """The indicator of the hyperplane ⟨a, x⟩ = b.

    Its prox moves x along a. a is not zero; a number stands for an array full of it.

    Example::

        f = pb.IndHyperplane(1, 0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, a: ArrayLike, b: float) -> None: ...
    @property
    def a(self) -> float | NDArray[np.float64]: ...
    @property
    def b(self) -> float: ...

class IndHyperslab(Function):
    """The indicator of the slab lower ≤ ⟨a, x⟩ ≤ upper.

    Its prox moves a point outside along a. a is as in IndHyperplane; a bound may be infinite.

    Example::

        f = pb.IndHyperslab(1, 0, 2)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, a: ArrayLike, lower: float, upper: float) -> None: ...
    @property
    def a(self) -> float | NDArray[np.float64]: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...

class IndIntersection(Function):
    """The indicator of the intersection of sets, projected onto by Dykstra's algorithm,
    accelerated.

    The result lies in the last set, and within the tolerance of the others. `tol`, `maxiter`
    and `warmstart` are as in IterativeSum. With a nonconvex set the iteration is only a
    heuristic.

    Example::

        f = pb.IndIntersection(pb.IndBox(0, 1), pb.IndBallL2(1))
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        *sets: Function | Sequence[Function],
        tol: float = 1e-10,
        maxiter: SupportsIndex = 10000,
        warmstart: bool = True,
    ) -> None: ...
    @property
    def sets(self) -> tuple[Function, ...]: ...
    @property
    def tol(self) -> float: ...
    @property
    def maxiter(self) -> int: ...
    @property
    def warmstart(self) -> bool: ...

class IndIsotonic(Function):
    """The indicator of the nondecreasing vectors, or with `decreasing` of the nonincreasing
    ones.

    Its prox is isotonic regression, in linear time; a step per entry weights it by 1/γ.

    Example::

        f = pb.IndIsotonic(decreasing=False)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, *, decreasing: bool = False) -> None: ...
    @property
    def decreasing(self) -> bool: ...

class IndNonnegative(Function):
    """The indicator of x ≥ 0.

    Its prox is max(x, 0).

    Example::

        f = pb.IndNonnegative()
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /) -> None: ...

class IndPSD(Function):
    """The indicator of the positive semidefinite matrices, or of those of rank at most `rank`.

    Its prox keeps the positive eigenvalues of (X + Xᵀ)/2, or the `rank` largest of them.

    With `partial`, only the pairs that are kept are computed, starting from those of the last
    call. That pays when the result has low rank.

    Example::

        f = pb.IndPSD()
        f.prox([[1, 2], [2, 1]])
    """

    def __init__(self, /, *, rank: SupportsIndex | None = None, partial: bool = False) -> None: ...
    @property
    def rank(self) -> int | None: ...
    @property
    def partial(self) -> bool: ...

class IndPattern(Function):
    """The indicator of the arrays that are zero wherever P is.

    Its prox zeroes those entries. x must have the shape of P.

    Example::

        f = pb.IndPattern([True, False, True])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, P: ArrayLike) -> None: ...
    @property
    def P(self) -> NDArray[np.bool_]: ...

class IndPolyhedron(Function):
    """The indicator of the polyhedron lower ≤ A x ≤ upper.

    Its prox is the exact projection, by an active-set method that starts from the faces of
    the last one. A is dense or sparse, and its rows may be dependent. The bounds are numbers
    or vectors; they may be infinite, and equal ones make an equation.

    Example::

        f = pb.IndPolyhedron([[1, 1, 0], [0, 1, -1]], [0, -1], 1)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, A: Any, lower: ArrayLike, upper: ArrayLike) -> None: ...
    @property
    def A(self) -> Any: ...
    @property
    def lower(self) -> float | NDArray[np.float64]: ...
    @property
    def upper(self) -> float | NDArray[np.float64]: ...

class IndSOC(Function):
    """The indicator of the second-order cone, ‖x[1:]‖₂ ≤ x[0].

    Its prox is the projection. x is a vector; FiberSum gives a product of cones.

    Example::

        f = pb.IndSOC()
        f.prox([1, 3, 4])
    """

    def __init__(self, /) -> None: ...

class IndSimplex(Function):
    """The indicator of the simplex, x ≥ 0 with Σ xᵢ = r, or with Σ xᵢ ≤ r if `equality` is
    false.

    Its prox is max(x − τ, 0) for one level τ, found in linear time; an entry of −inf becomes
    0. r ≥ 0.

    Example::

        f = pb.IndSimplex(2.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, r: float = 1.0, *, equality: bool = True) -> None: ...
    @property
    def r(self) -> float: ...
    @property
    def equality(self) -> bool: ...

class IndSphereL2(Function):
    """The indicator of the Euclidean sphere, ‖x‖₂ = r, which is not convex.

    Its prox scales x to length r; zero goes to r times the first unit vector. r > 0.

    Example::

        f = pb.IndSphereL2(2.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, r: float = 1.0) -> None: ...
    @property
    def r(self) -> float: ...

class IndStiefel(Function):
    """The indicator of the matrices with orthonormal columns, which is not convex.

    Its prox is the polar factor: it sets every singular value to 1. x has no more columns
    than rows.

    Example::

        f = pb.IndStiefel()
        f.prox([[3, 1], [0, 2], [1, 1]])
    """

    def __init__(self, /) -> None: ...

class IndToeplitz(Function):
    """The indicator of the Toeplitz matrices, which are constant along each diagonal.

    Its prox replaces each diagonal by its mean. With `symmetric` the matrix is square, and
    opposite diagonals share their mean.

    Example::

        f = pb.IndToeplitz(symmetric=False)
        f.prox([[1, 2], [3, 4]])
    """

    def __init__(self, /, *, symmetric: bool = False) -> None: ...
    @property
    def symmetric(self) -> bool: ...

class IterativeSum(Function):
    """The sum of convex functions of one x, with a prox computed from theirs by Dykstra's
    algorithm.

    It stops when the point and every correction move by less than `tol` times the norm of the
    point, or after `maxiter` rounds, with a ConvergenceWarning. With `warmstart` a call
    starts from the last. Terms of GroupNormL2 give overlapping groups.

    Example::

        f = pb.IterativeSum(pb.GroupNormL2(1, [[0, 1]]), pb.GroupNormL2(1, [[1, 2]]))
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        *fs: Function | Sequence[Function],
        tol: float = 1e-10,
        maxiter: SupportsIndex = 10000,
        warmstart: bool = True,
    ) -> None: ...
    @property
    def fs(self) -> tuple[Function, ...]: ...
    @property
    def tol(self) -> float: ...
    @property
    def maxiter(self) -> int: ...
    @property
    def warmstart(self) -> bool: ...

class KLDivergence(Function):
    """The Kullback–Leibler divergence, lam Σ (xᵢ log(xᵢ / qᵢ) − xᵢ + qᵢ) on x ≥ 0 and infinite
    elsewhere.

    Its prox comes from Wright's omega function and is accurate for any step. q > 0, lam > 0.

    Example::

        f = pb.KLDivergence([1, 2, 3])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, q: ArrayLike, *, lam: float = 1.0) -> None: ...
    @property
    def q(self) -> float | NDArray[np.float64]: ...
    @property
    def lam(self) -> float: ...

class KronQuadratic(Function):
    """The quadratic ⟨Θ, A Θ B⟩ / 2 + ⟨C, Θ⟩ of a p × q matrix Θ, or of that matrix flattened.

    A and B are symmetric positive semidefinite, and the Hessian A ⊗ B is never formed. At a
    SymmetricSparseIterate the gradient is the one over symmetric matrices: its symmetric
    part.

    Example::

        f = pb.KronQuadratic([[2, 1], [1, 2]], [[3]])
        f.gradient([[1.0], [2.0]])
    """

    def __init__(self, /, A: Any, B: Any, C: ArrayLike | None = None) -> None: ...
    @property
    def A(self) -> Any: ...
    @property
    def B(self) -> Any: ...
    @property
    def C(self) -> float | NDArray[np.float64] | None: ...

class LeastSquaresLoss(Function):
    """The least-squares loss, Σ wᵢ |yᵢ − ηᵢ|² / 2 at η = Xβ + offset.

    y is a vector, or a matrix with a column for each response, as β then has. X is dense,
    sparse or a LinearOperator, and is borrowed. `intercept` adds a last coefficient, as for a
    column of ones. If y or X is complex, so is β.

    The first prox copies X, and decomposes a dense one for all steps. A sparse X is factored
    for the last step. With a LinearOperator the prox iterates, from the last call's result.

    Example::

        f = pb.LeastSquaresLoss([1, 2], [[1, 0, 1], [0, 1, 1]])
        f.gradient([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        y: ArrayLike,
        X: Any,
        *,
        intercept: bool = False,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> None: ...
    @property
    def y(self) -> float | complex | NDArray[Any]: ...
    @property
    def X(self) -> Any: ...
    @property
    def intercept(self) -> bool: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def offset(self) -> float | NDArray[np.float64] | None: ...

class LinearFunction(Function):
    """The affine function ⟨c, x⟩ + d.

    Its prox is x − γc. The constant d belongs to the term of the first entry.

    Example::

        f = pb.LinearFunction([1, 0, -1])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, c: ArrayLike, d: float = 0.0) -> None: ...
    @property
    def c(self) -> float | NDArray[np.float64]: ...
    @property
    def d(self) -> float: ...

class LogDetLoss(Function):
    """The loss of the graphical lasso, weight (tr(SX) − log det X), for positive definite X.

    S is symmetric and weight > 0. At any other X the value is infinite, `value_and_gradient`
    gives a gradient of NaN, and `gradient` raises an error. The prox takes any square matrix.

    Example::

        f = pb.LogDetLoss([[2, 1], [1, 2]])
        f.prox([[2, 1], [1, 2]])
    """

    def __init__(self, /, S: ArrayLike, weight: float = 1.0) -> None: ...
    @property
    def S(self) -> float | NDArray[np.float64]: ...
    @property
    def weight(self) -> float: ...

class LogPenalty(Function):
    """The log penalty, lam Σ wᵢ log(1 + |xᵢ| / eps).

    Its prox is the global minimizer: zero, or the larger root of a quadratic. lam ≥ 0, eps >
    0.

    Example::

        f = pb.LogPenalty(1.0, eps=0.1)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, eps: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def eps(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class LogisticLoss(Function):
    """The loss of logistic regression, Σ wᵢ (log(1 + exp(ηᵢ)) − yᵢ ηᵢ) at η = Xβ + offset.

    The labels y are 0 and 1, or proportions. The other arguments are those of GLMLoss.

    Example::

        f = pb.LogisticLoss([1, 0], [[1, 0], [1, 1]])
        f.gradient([0.5, 2.0])
    """

    def __init__(
        self,
        /,
        y: ArrayLike,
        X: Any,
        *,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def offset(self) -> float | NDArray[np.float64] | None: ...
    @property
    def intercept(self) -> bool: ...

class MCP(Function):
    """The minimax concave penalty: with l = lam wᵢ, l |t| − t² / (2a) up to |t| = a l, and
    constant beyond.

    Its prox is the global minimizer at every step: firm thresholding for γ < a. lam ≥ 0, a >
    0.

    Example::

        f = pb.MCP(1.0, a=3)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, a: float = 3.0, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def a(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class MoreauEnvelope(Function):
    """The smoothing of a convex f, min f(z) + ‖z − x‖² / (2 mu) over z.

    Its gradient, (x − prox of f at the step mu) / mu, is Lipschitz with constant 1 / mu, and
    its prox comes from that of f at the step mu + γ. mu > 0.

    Example::

        f = pb.MoreauEnvelope(pb.NormL1(), 1.0)
        f.gradient([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, mu: float) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def mu(self) -> float: ...

class MultinomialLoss(Function):
    """The loss of multinomial regression, Σ wᵢ (logsumexp(ηᵢ) − η[i, yᵢ]) at η = Xβ.

    The labels y are 0 to K − 1, and β has a column for each class. `intercept` adds a last
    row. X and the weights are as for GLMLoss.

    Example::

        f = pb.MultinomialLoss([0, 2, 1], [[1], [2], [0]])
        f.gradient([[0.5, 0.0, 2.0]])
    """

    def __init__(
        self, /, y: ArrayLike, X: Any, *, weights: ArrayLike | None = None, intercept: bool = False
    ) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def intercept(self) -> bool: ...

class NegEntropy(Function):
    """The negative entropy, lam Σ xᵢ log xᵢ on x ≥ 0 and infinite elsewhere.

    Its prox comes from Wright's omega function and is accurate for any step. lam > 0.

    Example::

        f = pb.NegEntropy(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0) -> None: ...
    @property
    def lam(self) -> float: ...

class NegLog(Function):
    """The log barrier, −lam Σ wᵢ log xᵢ on x > 0 and infinite elsewhere.

    Its prox is the positive root of z² − xz − γ lam w. lam > 0; an entry of zero weight must
    still be nonnegative.

    Example::

        f = pb.NegLog(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class NormL0(Function):
    """The ℓ0 penalty, lam times the number of nonzero entries.

    Its prox is hard thresholding: it keeps the entries above √(2γ lam) in magnitude. lam ≥ 0.

    Example::

        f = pb.NormL0(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0) -> None: ...
    @property
    def lam(self) -> float: ...

class NormL1(Function):
    """The weighted ℓ1 norm, lam Σ wᵢ |xᵢ|.

    Its prox is soft thresholding. lam ≥ 0; a zero weight leaves an entry free, as for an
    intercept, and an infinite one pins it at zero.

    Example::

        f = pb.NormL1(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class NormL1Fused(Function):
    """The lasso that fuses all pairs of entries of a vector, lam1 Σ |xₖ| + lam2 Σₖ<ₗ |xₖ − xₗ|.

    On a tuple (a, b) of two arrays of one shape it fuses each aᵢ with bᵢ. Its prox is exact.
    lam1, lam2 ≥ 0.

    Example::

        f = pb.NormL1Fused(0.5, 0.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam1: float, lam2: float) -> None: ...
    @property
    def lam1(self) -> float: ...
    @property
    def lam2(self) -> float: ...

class NormL1Nonneg(Function):
    """The penalty of the nonnegative lasso, lam Σ wᵢ xᵢ on x ≥ 0 and infinite elsewhere.

    Its prox is max(x − γ lam w, 0). lam ≥ 0; an entry of zero weight must still be
    nonnegative.

    Example::

        f = pb.NormL1Nonneg(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class NormL2(Function):
    """The Euclidean norm, lam ‖x‖₂; for a matrix, the Frobenius norm.

    Its prox shortens x by γ lam, or to zero. lam ≥ 0.

    Example::

        f = pb.NormL2(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0) -> None: ...
    @property
    def lam(self) -> float: ...

class NormLinf(Function):
    """The ℓ∞ norm, lam max |xᵢ|.

    Its prox clips the largest magnitudes to one level, in linear time. lam ≥ 0.

    Example::

        f = pb.NormLinf(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0) -> None: ...
    @property
    def lam(self) -> float: ...

class NormLq(Function):
    """The ℓq penalty, lam Σ wᵢ |xᵢ|^q.

    Its prox is the global minimizer. lam ≥ 0, 0 < q < 1. The slope at zero is infinite, so
    `kkt_violation` is −∞ and there are no LLA weights.

    Example::

        f = pb.NormLq(1.0, q=0.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, q: float, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def q(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class NuclearNorm(Function):
    """The nuclear norm, lam times the sum of the singular values.

    Its prox soft-thresholds the singular values. lam ≥ 0.

    With `partial`, only the pairs that are kept are computed, starting from those of the last
    call. That pays when the result has low rank.

    Example::

        f = pb.NuclearNorm(1.0)
        f.prox([[3, 0], [0, 0.5]])
    """

    def __init__(self, /, lam: float = 1.0, *, partial: bool = False) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def partial(self) -> bool: ...

class PlusConstant(Function):
    """f(x) + d, which is what `restrict` gives when the entries fixed at zero add to the value.

    It has the prox and the gradient of f. d is infinite if those zeros are outside the
    domain.

    Example::

        f = pb.PlusConstant(pb.NormL1(), 2.0)
        f([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, d: float) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def d(self) -> float: ...

class PointwiseMinimum(Function):
    """The least of some functions of one x, which is not convex; of sets, their union.

    If all have a prox, its prox is the best of theirs. Of equally good ones the shortest
    wins, and then the first.

    Example::

        f = pb.PointwiseMinimum(pb.IndBox(0, 1), pb.IndBox(2, 3))
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, *fs: Function | Sequence[Function]) -> None: ...
    @property
    def fs(self) -> tuple[Function, ...]: ...

class PoissonLoss(Function):
    """The loss of Poisson regression, Σ wᵢ (exp(ηᵢ) − yᵢ ηᵢ) at η = Xβ + offset.

    Its gradient has no Lipschitz constant, so use a line search. The counts y are
    nonnegative. The other arguments are those of GLMLoss.

    Example::

        f = pb.PoissonLoss([3, 0], [[1, 0], [1, 1]])
        f.gradient([0.5, 2.0])
    """

    def __init__(
        self,
        /,
        y: ArrayLike,
        X: Any,
        *,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...
    @property
    def offset(self) -> float | NDArray[np.float64] | None: ...
    @property
    def intercept(self) -> bool: ...

class Precompose(Function):
    """f(A x), for a dense or sparse matrix A or a LinearOperator, real or complex, or for
    Differences.

    Its gradient is Aᵀ∇f(A x), and with a smooth f it has the oracles of a regression loss. It
    has a prox only with `mu`, which says that A Aᵀ is mu times the identity. x is a vector,
    or a matrix if f is known to take one. It may be either if f is written in Python and
    declares no shape. With Differences(shape), x has that shape.

    Example::

        f = pb.Precompose(pb.NormL1(), [[1, 1, 0], [1, -1, 0]], mu=2)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, A: Any, mu: float | None = None) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def A(self) -> Any: ...
    @property
    def mu(self) -> float | None: ...

class PrecomposeDiagonal(Function):
    """f(a ⊙ x + b), for a number a or a separable f.

    Its prox is that of f at a ⊙ x + b with the step γ a², mapped back. No entry of a is zero.

    Example::

        f = pb.PrecomposeDiagonal(pb.NormL1(), [1, 2, -1], 1)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, a: ArrayLike, b: ArrayLike = 0.0) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def a(self) -> float | NDArray[np.float64]: ...
    @property
    def b(self) -> float | NDArray[np.float64]: ...

class QuadraticFunction(Function):
    """The quadratic xᵀA x / 2 + bᵀx + c, for a symmetric positive semidefinite A.

    A is dense, sparse or a LinearOperator. The first prox, which a LinearOperator does not
    have, decomposes a dense A for all steps. A sparse A is factored for the last step, and
    stays sparse.

    Example::

        f = pb.QuadraticFunction([[2, 1], [1, 2]], [1, 0])
        f.prox([3.0, -0.5])
    """

    def __init__(self, /, A: Any, b: ArrayLike | None = None, c: float = 0.0) -> None: ...
    @property
    def A(self) -> Any: ...
    @property
    def b(self) -> float | NDArray[np.float64] | None: ...
    @property
    def c(self) -> float: ...

class Regularize(Function):
    """f(x) + (rho / 2) ‖x − center‖².

    Its prox is that of f at (x + γ rho center) / (1 + γ rho), with the step γ / (1 + γ rho).
    rho ≥ 0; the center is 0 when left out, and may be complex.

    Example::

        f = pb.Regularize(pb.NormL2(), 0.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, rho: float, center: ArrayLike | None = None) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def rho(self) -> float: ...
    @property
    def center(self) -> float | complex | NDArray[Any] | None: ...

class Reshape(Function):
    """f of a flat vector, read in C order as an array of the given shape.

    It lets a function of matrices into a solver that works on vectors, and copies nothing.

    Example::

        f = pb.Reshape(pb.NuclearNorm(), (2, 2))
        f.prox([3, 0, 0, 2])
    """

    def __init__(self, /, f: Function, shape: int | Sequence[int]) -> None: ...
    @property
    def f(self) -> Function: ...

class SCAD(Function):
    """The smoothly clipped absolute deviation: with l = lam wᵢ, l |t| up to |t| = l, then a
    parabola that levels off at |t| = a l, and (a + 1) l² / 2 beyond.

    Its prox is the global minimizer at every step. lam ≥ 0, a > 2.

    Example::

        f = pb.SCAD(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float, a: float = 3.7, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def a(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class SLOPE(Function):
    """The sorted ℓ1 norm, Σ lamᵢ |x|₍ᵢ₎, with the magnitudes in decreasing order.

    Its prox gives entries of similar size one magnitude. lam is a nonincreasing, nonnegative
    sequence as long as x.

    Example::

        f = pb.SLOPE([1.0, 0.5, 0.25])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: ArrayLike) -> None: ...
    @property
    def lam(self) -> float | NDArray[np.float64]: ...

class Scaled(Function):
    """alpha · f(x), also written `alpha * f`; `f / n` is that for alpha = 1 / n.

    Its prox is that of f at the step γ alpha. It has every oracle that f has. alpha > 0.

    Example::

        f = pb.Scaled(pb.NormL1(), 0.5)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, alpha: float) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def alpha(self) -> float: ...

class SeparableSum(Function):
    """Σ fₖ(xₖ) for a tuple x of arrays, one for each function.

    Its prox and gradient act array by array, and are tuples too.

    Example::

        f = pb.SeparableSum(pb.NormL1(), pb.NormL2())
        f.prox(([3, -0.5], [3, 4]))
    """

    def __init__(self, /, *fs: Function | Sequence[Function]) -> None: ...
    @property
    def fs(self) -> tuple[Function, ...]: ...

class SingularValue(Function):
    """f of the singular values of a matrix.

    Its prox applies that of f to the singular values. f must have a prox and must not depend
    on the order of its entries. Unless f is separable and convex, or sums the largest
    entries, its prox must keep them nonnegative.

    Example::

        f = pb.SingularValue(pb.MCP(1.0))
        f.prox([[4, 0], [0, 0.5]])
    """

    def __init__(self, /, f: Function) -> None: ...
    @property
    def f(self) -> Function: ...

class SliceSum(Function):
    """Σ fₖ(xₖ) for the slices xₖ of an array along `axis`, one for each function.

    Its prox and gradient act slice by slice. axis=0 takes a stack of matrices of shape (K, m,
    n).

    Example::

        f = pb.SliceSum(pb.NormL1(), pb.NormL2(), axis=0)
        f.prox([[3, -0.5], [3, 4]])
    """

    def __init__(self, /, *fs: Function | Sequence[Function], axis: SupportsIndex = -1) -> None: ...
    @property
    def fs(self) -> tuple[Function, ...]: ...
    @property
    def axis(self) -> int: ...

class SlicedSum(Function):
    """Σ fₖ(x[indicesₖ]) for a list of pairs (f, indices), over disjoint sets of flat indices.

    Each function sees a vector, which Reshape can make a matrix of. The other entries are
    free. It is separable if all its functions are. If some are group penalties instead, so is
    it: its groups are theirs, term by term, and each entry of a separable term is a group of
    its own.

    Example::

        f = pb.SlicedSum([(pb.NormL1(), [0]), (pb.IndNonnegative(), [1])])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, terms: Iterable[tuple[Function, ArrayLike | slice]]) -> None: ...
    @property
    def terms(self) -> list[tuple[Function, NDArray[np.intp]]]: ...

class SparseGroupNormL2(Function):
    """The sparse group lasso, Σₖ (lam1 ‖x[Gₖ]‖₁ + lam2 wₖ ‖x[Gₖ]‖₂).

    Its prox soft-thresholds the entries and then the groups. Groups and weights are as in
    GroupNormL2; indices in no group are free of both terms. lam1, lam2 ≥ 0.

    Example::

        f = pb.SparseGroupNormL2(0.5, 1.0, [[0, 1], [2]])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam1: float,
        lam2: float,
        groups: int | Iterable[ArrayLike | slice],
        weights: ArrayLike | None = None,
    ) -> None: ...
    @property
    def lam1(self) -> float: ...
    @property
    def lam2(self) -> float: ...
    @property
    def groups(self) -> int | list[NDArray[np.intp]]: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class Spectral(Function):
    """f of the eigenvalues of a symmetric matrix, and infinite at any other matrix.

    Its prox applies that of f to the eigenvalues of (X + Xᵀ)/2. f must have a prox and must
    not depend on the order of its entries.

    Example::

        f = pb.Spectral(pb.IndBox(0, 1))
        f.prox([[1, 2], [2, 1]])
    """

    def __init__(self, /, f: Function) -> None: ...
    @property
    def f(self) -> Function: ...

class SqrNormL2(Function):
    """The ridge penalty, (lam / 2) Σ wᵢ |xᵢ − centerᵢ|².

    Its prox is (x + γ lam w center) / (1 + γ lam w). lam, w ≥ 0. The center is 0 when left
    out, and may be complex.

    Example::

        f = pb.SqrNormL2(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(
        self,
        /,
        lam: float = 1.0,
        center: ArrayLike | None = None,
        *,
        weights: ArrayLike | None = None,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def center(self) -> float | complex | NDArray[Any] | None: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class SqrtLeastSquaresLoss(Function):
    """The loss of the square-root lasso, ‖y − Xβ‖₂, whose best level does not depend on the
    noise.

    It is smooth except where Xβ = y, and there its gradient is taken to be zero. So it has no
    Lipschitz constant. X and `intercept` are as for GLMLoss.

    Example::

        f = pb.SqrtLeastSquaresLoss([3, 0], [[1, 0], [1, 1]])
        f.gradient([0.5, 2.0])
    """

    def __init__(self, /, y: ArrayLike, X: Any, *, intercept: bool = False) -> None: ...
    @property
    def y(self) -> float | NDArray[np.float64]: ...
    @property
    def X(self) -> Any: ...
    @property
    def intercept(self) -> bool: ...

class Sum(Function):
    """The sum of functions of one x, also written `f + g`.

    It has a value, and a gradient if every term has, but no prox: see IterativeSum for that.

    Example::

        f = pb.Sum(pb.SqrNormL2(), pb.LinearFunction(1))
        f.gradient([3.0, -0.5, 2.0])
    """

    def __init__(self, /, *fs: Function | Sequence[Function]) -> None: ...
    @property
    def fs(self) -> tuple[Function, ...]: ...

class SumLargest(Function):
    """lam times the sum of the k largest entries, with their signs; of all, if there are fewer.

    Its prox lowers the largest entries, each by at most γ lam and by k γ lam together. k, lam
    ≥ 0.

    Example::

        f = pb.SumLargest(2)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, k: SupportsIndex, lam: float = 1.0) -> None: ...
    @property
    def k(self) -> int: ...
    @property
    def lam(self) -> float: ...

class Tilt(Function):
    """f(x) + ⟨c, x⟩ + d.

    Its prox is that of f at x − γc, and its gradient that of f plus c. For a complex c or x,
    the product is Re⟨c, x⟩.

    Example::

        f = pb.Tilt(pb.NormL1(), [1, 0, -1])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, c: ArrayLike, d: float = 0.0) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def c(self) -> float | complex | NDArray[Any]: ...
    @property
    def d(self) -> float: ...

class TotalVariation(Function):
    """The total variation of an array of any rank: lam times the sum, over the pixels, of the
    Euclidean length of the forward differences, or unless `isotropic` of their magnitudes.

    No difference crosses the border, or runs along `channel_axis`. If isotropic, the channels
    share one length at each pixel. x may be complex.

    Its prox iterates, from the last call's result, until the duality gap is at most `tol`
    times the objective, or for `maxiter` rounds, with a ConvergenceWarning. lam ≥ 0.

    Example::

        f = pb.TotalVariation(0.25)
        f.prox([[3, 1], [0, 2]])
    """

    def __init__(
        self,
        /,
        lam: float = 1.0,
        *,
        isotropic: bool = True,
        channel_axis: SupportsIndex | None = None,
        tol: float = 1e-06,
        maxiter: SupportsIndex = 10000,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def isotropic(self) -> bool: ...
    @property
    def channel_axis(self) -> int | None: ...
    @property
    def tol(self) -> float: ...
    @property
    def maxiter(self) -> int: ...

class TotalVariation1D(Function):
    """The total variation of a vector, lam Σ wᵢ |xᵢ₊₁ − xᵢ|, with a weight for each difference.

    Its prox is piecewise constant, exact, and takes linear time on any input. lam ≥ 0; a zero
    weight lets a difference go free, and an infinite one fuses its entries.

    Example::

        f = pb.TotalVariation1D(1.0)
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, lam: float = 1.0, weights: ArrayLike | None = None) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def weights(self) -> float | NDArray[np.float64] | None: ...

class TotalVariation2D(Function):
    """The total variation of an image: lam times the sum, over the pixels, of the forward
    differences' magnitudes, or with `isotropic` of their Euclidean length. None crosses the
    border.

    It is TotalVariation for a matrix, and anisotropic by default.

    Example::

        f = pb.TotalVariation2D(0.25)
        f.prox([[3, 1], [0, 2]])
    """

    def __init__(
        self,
        /,
        lam: float = 1.0,
        *,
        isotropic: bool = False,
        tol: float = 1e-06,
        maxiter: SupportsIndex = 10000,
    ) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def isotropic(self) -> bool: ...
    @property
    def tol(self) -> float: ...
    @property
    def maxiter(self) -> int: ...

class TracePSD(Function):
    """lam tr(X) on the positive semidefinite matrices, and infinite elsewhere.

    Its prox lowers the eigenvalues of (X + Xᵀ)/2 by γ lam and clips them at zero. lam ≥ 0.

    With `partial`, only the pairs that are kept are computed, starting from those of the last
    call. That pays when the result has low rank.

    Example::

        f = pb.TracePSD(1.0)
        f.prox([[1, 2], [2, 1]])
    """

    def __init__(self, /, lam: float = 1.0, *, partial: bool = False) -> None: ...
    @property
    def lam(self) -> float: ...
    @property
    def partial(self) -> bool: ...

class Translate(Function):
    """f(x − b).

    Its prox is b plus that of f at x − b. b may be complex.

    Example::

        f = pb.Translate(pb.NormL1(), [1, 2, 3])
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /, f: Function, b: ArrayLike) -> None: ...
    @property
    def f(self) -> Function: ...
    @property
    def b(self) -> float | complex | NDArray[Any]: ...

class ZeroFunction(Function):
    """The zero function: the penalty of a problem that has none.

    Its prox is the identity.

    Example::

        f = pb.ZeroFunction()
        f.prox([3.0, -0.5, 2.0])
    """

    def __init__(self, /) -> None: ...
