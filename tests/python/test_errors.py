"""Bad arguments get an error that names the class, the argument and what was given."""

import numpy as np
import pytest

import proxbase as pb

X = np.ones((2, 3))
REFUSALS = {
    ValueError: [
        ("NormL1(-1)", "NormL1: lam must be finite and nonnegative, got -1"),
        ("NormL1(np.nan)", "lam must be finite"),
        ("NormL1(1, [1, -2])", "weights must be nonnegative, got -2"),
        ("NormL1(1, [[1], [1, 2]])", "weights must be a rectangular array"),
        ("NormL1(1, [1, 2])(X)", r"weights of shape \(2,\) must broadcast to x, of shape \(2, 3\)"),
        ("NormL1(1, X).prox(X[0])", "must broadcast to x"),
        ("NormL1(1, X[:1]).prox_entry(1, 0)", "pass the shape of x"),
        ("NormL1().restrict([1, 1])", "distinct indices, but 1 occurs twice"),
        ("NormL1(1, X).restrict([True, False])", "must broadcast to x"),
        (
            "NormL1().prox(X, out=np.lib.stride_tricks.as_strided(X, strides=(0, 8)))",
            "a place for each",
        ),
        ("NormL1()(np.ones((1,) * 17))", "at most 16 axes"),
        ("NormL1()([np.ma.masked_less([1, 2], 2)])", "no masked entries"),
        ("SCAD(1, 2)", "a must be finite and above 2, got 2"),
        ("MCP(1, 0)", "a must be finite and positive"),
        ("NormLq(1, 1)", "q must be strictly between 0 and 1"),
        ("CheckLoss(0)", "tau must be strictly between"),
        ("Berhu(1, 0)", "M must be finite and positive"),
        ("HingeLoss([0, 1])", "y must be finite and nonzero"),
        ("KLDivergence([1, 0])", "q must be finite and positive"),
        ("NegLog(0)", "lam must be finite and positive"),
        ("IndBox([0, 2], 1)", "the box is empty"),
        ("IndBox(np.inf, np.inf)", "lower must be a number below"),
        ("IndBox([0, 0], [1, 1, 1])", r"upper of shape \(3,\) must broadcast with lower"),
        ("IndBallLinf(-1)", "r must be nonnegative"),
        ("IndBanded(-1, 3)", "k must not be negative"),
        ("IndBanded(1, 3)(X)", r"x must have shape \(3, 3\), got \(2, 3\)"),
        ("IndPattern([np.nan])", "P must not hold NaN"),
        ("GroupNormL2(1, [[0, 1], [1, 2]])", "disjoint, but the index 1 occurs twice"),
        ("GroupNormL2(1, 0)", "groups must be a positive size"),
        ("GroupNormL2(1, 4)(X)", "groups of size 4 do not divide the 6 entries"),
        ("GroupNormL2(1, [[0], [1]], [1])", "one entry for each of the 2 groups"),
        ("GroupNormL2(1, 2, [1, 1])(X)", "one entry for each of the 3 groups"),
        ("GroupNormL2(1, 3).prox(X, X)", "one step per group"),
        ("GroupNormL2(1, [slice(2, None)])", "a slice in groups needs"),
        ("GroupNormL2(1, [0, 0, 1])", "groups needs a vector of indices"),
        ("SLOPE([1, 2])", "lam must not increase, got 1 and then 2 at index 1"),
        ("SLOPE([1, -1])", "lam must be finite and nonnegative"),
        ("TotalVariation1D()(X)", "FiberSum"),
        ("IndBallL2(-1)", "r must be finite and nonnegative"),
        ("IndSphereL2(0)", "r must be finite and positive"),
        ("IndSimplex().prox([])", "the set is empty"),
        ("IndHyperplane([0, 0], 1)", "a must not be zero"),
        ("IndBallL0(-1)", "s must not be negative"),
        ("IndBallL0(1, symmetric=True)(X)", "square matrix"),
        ("IndToeplitz()(X[0])", "x must be a matrix"),
        ("shrink([1], -1)", "shrink: t must be nonnegative"),
        ("set_num_threads(0)", "n must be between 1 and"),
        (
            "SlicedSum([(NormL1(), [0, 1]), (NormL2(), [1])])",
            "disjoint, but the index 1 occurs twice",
        ),
        ("Reshape(IndPSD(), (2, 3))", "square"),
        ("Reshape(NormL1(), (2, 3))([1])", r"shape \(6,\)"),
        ("IndStiefel().prox([[1, 2]])", "more columns than rows"),
        ("IndHyperslab(1, 2, 1)", "the set is empty"),
        ("IndBinary(1, 0)", "lower must not exceed upper"),
        ("Entrywise(losses.Logistic(), [-1, 1])", "Entrywise: y must be"),
        ("TotalVariation1D(1, [1, 2])([1, 2])", r"shape \(3,\)"),
        ("TotalVariation2D()([1, 2])", "x must be a matrix"),
    ],
    TypeError: [
        ("NormL1('1')", "lam must hold real numbers"),
        ("NormL1([1, 2])", "lam must be one number"),
        ("NormL1(1j)", "lam must hold real numbers, got dtype complex128"),
        ("NormL1(None)", "lam must be given a value"),
        ("NormL1(level=1)", "unexpected keyword argument 'level'"),
        ("MCP()", "missing a required argument: 'lam'"),
        ("NormL1().prox()", "needs the argument x"),
        ("NormL1().prox(X, 1, X)", "at most 2 positional"),
        ("NormL1().prox(X, step=1)", "no argument named step"),
        ("NormL1().prox_entry(1, 0.5)", "i must be an integer, got float"),
        ("NormL1().prox_coordinate([1.0], 0)", "x must be a NumPy array"),
        ("NormL1().restrict([0.5])", "S must hold integer indices"),
        ("NormL1().__init__(2)", "initialized twice"),
        ("IndBallL0(1.5)", "s must be an integer"),
        ("IndSimplex(equality='no')", "equality must be True or False"),
        ("gradient_mapping(1, NormL1(), X, 1)", "f must be a proxbase Function"),
        ("SlicedSum([NormL1()])", r"pairs \(f, indices\)"),
        ("Distance(IndSphereL2())", "a convex set"),
    ],
    IndexError: [
        ("GroupNormL2(1, [[-1]])", "groups holds the index -1"),
        ("GroupNormL2(1, [[6]])(X)", "groups holds the index 6, but x has 6 entries"),
        ("GroupMCP(1, 2, [1, 2]).lla_weight(1, 2)", "none for group 2"),
        ("NormL1(1, X).restrict([6])", "S must be below 6"),
        ("SlicedSum([(NormL1(), [5])])([1])", "the index 5"),
    ],
    NotImplementedError: [
        ("NormLq(1, 0.5).lla_weights(X)", "finite slope at zero"),
        ("NormL2().kkt_violation(X)", "a separable function or a group penalty"),
        ("NormL2().restrict([0])", "no restrict"),
        ("TotalVariation2D().prox_jvp([[1]], [[1]])", "known derivative"),
    ],
}


@pytest.mark.parametrize(
    ("error", "call", "message"),
    [(error, *row) for error, rows in REFUSALS.items() for row in rows],
)
def test_refusal(error, call, message):
    with pytest.raises(error, match=message):
        eval(call, {"np": np, "X": X} | vars(pb))
