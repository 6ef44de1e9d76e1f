"""Small inputs of the kinds that break libraries like this one."""

import numpy as np
import pytest

import proxbase as pb

PROXES = {
    "step dropped": (pb.NormLinf(1), [3, 1, -2], 2, [1.5, 1, -1.5]),
    "inside the ℓ2 ball": (pb.IndBallL2(1), [0.3, -0.4], 1, [0.3, -0.4]),
    "inside the ℓ1 ball": (pb.IndBallL1(1), [0.3, -0.4], 1, [0.3, -0.4]),
    "center of the ℓ2 ball": (pb.IndBallL2(1), [0, 0], 1, [0, 0]),
    "center of the ℓ1 ball": (pb.IndBallL1(1), [0, 0], 1, [0, 0]),
    "center of the sphere": (pb.IndSphereL2(2), [0, 0], 1, [2, 0]),
    "ties and signs through a sort": (pb.SLOPE([3, 1, 0.5]), [-4, 1, 4], 0.5, [-3, 0.75, 3]),
    "local, not global, minimum": (pb.LogPenalty(1, 0.1), [2.5, 3], 1, [0, 2.6342719282327]),
    "step at convexity": (pb.MCP(1, 3), [2.9, 3.1], 3, [0, 3.1]),
    "step past convexity": (pb.MCP(1, 3), [3.2, 3.6], 4, [0, 3.6]),
    "tie of NormL0": (pb.NormL0(2), [2, -2], 1, [0, 0]),
    "tie of NormLq": (pb.NormLq(1, 0.5), [1.5, -1.5], 1, [0, 0]),
    "tie of MCP": (pb.MCP(1, 1), [2], 4, [0]),
    "tie of SCAD": (pb.SCAD(1, 3), [3.5], 3, [0.5]),
    "tie of CappedL1": (pb.CappedL1(1, 2), [2.5], 1, [1.5]),
    "tie of groups": (pb.IndBallGroupL0(1, 2), [0, 1, -1, 0], 1, [0, 1, 0, 0]),
    "tie within a group": (pb.IndBallGroupL0(1, [[2, 1, 0]], k=1), [1, 1, 1], 1, [1, 0, 0]),
    "integer input": (pb.TotalVariation1D(1), [0, 3], 0.5, [0.5, 2.5]),
    "radius lost in rounding": (pb.IndSimplex(1), np.float32([2e8, 2e8]), 1, [0.5, 0.5]),
    "offset lost in rounding": (pb.IndHyperplane(1, 1), np.float32([2e8, 2e8]), 1, [0.5, 0.5]),
    "along the normal": (pb.IndHyperplane(3, 0), [0.1], 1, [0]),
    "masked by −inf": (pb.IndSimplex(1), [-np.inf, 0.3, 0.1], 1, [0, 0.6, 0.4]),
    "radius zero": (pb.IndSimplex(0), [1, 2], 1, [0, 0]),
    "level zero": (pb.NormLinf(0), [1, -2], 1, [1, -2]),
    "0 / 0": (pb.GroupNormL2(1, [[0, 1], [2, 3]], [0, 1]), [0, 0, 3, 4], 1, [0, 0, 2.4, 3.2]),
    "no groups": (pb.GroupNormL2(1, []), [3, 4], 1, [3, 4]),
    "squares overflow": (pb.IndBallL2(1), [3e200, 4e200], 1, [0.6, 0.8]),
    "squares underflow": (pb.IndSphereL2(1), [3e-200, 4e-200], 1, [0.6, 0.8]),
    "one entry to pool": (pb.IndIsotonic(), [7], 1, [7]),
    "one entry to fuse": (pb.TotalVariation1D(1), [7], 1, [7]),
    "pull dwarfs the data": (pb.NormL1Fused(0, 1e30), [1, 2, 6], 1, [3, 3, 3]),
    "step times level overflows": (pb.SqrNormL2(1e200, 1), [3], 1e200, [1]),
    "ratio to the reference overflows": (pb.NegEntropy(), [1e308], 1, [1e308]),
    "step as a one-element array": (pb.NormL1(1), [3], np.float32([0.5]), [2.5]),
}


@pytest.mark.parametrize(("f", "x", "gamma", "expected"), PROXES.values(), ids=PROXES)
def test_prox(f, x, gamma, expected):
    np.testing.assert_allclose(f.prox(x, gamma), expected, rtol=1e-13, atol=0)


def test_value_uses_the_weights():
    assert pb.NormL1(2, [1, 0, 3])([1, -5, -2]) == 14
    assert pb.NormL1(2, [1, 0, 3])([1, np.inf, -2]) == 14


def test_the_sum_of_no_largest_entries_and_of_negative_ones():
    assert (pb.SumLargest(0)([1, 2]), pb.SumLargest(2, 3)([1, -5, -2])) == (0, -3)


def test_a_box_is_met_to_the_size_of_the_bound():
    values = [pb.IndBox(0, 1)([v]) for v in (-1e-12, 1 + 1e-12, 1 + 1e-6)]
    assert values == [np.inf, 0, np.inf]


def test_the_slope_of_an_envelope_does_not_cancel():
    huber = pb.MoreauEnvelope(pb.NormL1(0.3), 1)
    assert huber.gradient([1e17, -1e9, 0.25]).tolist() == [0.3, -0.3, 0.25]


def test_a_refused_fiber_leaves_the_others_unwritten():
    x = np.array([[3.0, 1], [np.inf, 1]])
    with pytest.raises(ValueError, match="finite"):
        pb.FiberSum(pb.Constrained(pb.NormL1(), pb.IndHyperplane(1, 0))).prox(x, out=x)
    assert x[0].tolist() == [3, 1]


def test_a_field_of_a_packed_record_leaves_the_other_intact():
    records = np.array([(1, 3.0), (2, -2.0)], [("tag", "i2"), ("value", "f8")])
    pb.NormL1(1).prox(records["value"], out=records["value"])
    assert records.tolist() == [(1, 2.0), (2, -1.0)]


@pytest.mark.parametrize(
    "f",
    [
        *[
            pb.NormL1(),
            pb.NormL1(1, []),
            pb.NegEntropy(),
            pb.IndBox(0, 1),
            pb.NormL2(),
            pb.NormLinf(),
            pb.GroupNormL2(1, 3),
        ],
        *[
            pb.GroupNormLinf(1, 3),
            pb.IndBallL1(),
            pb.IndBallL2(),
            pb.IndSimplex(equality=False),
            pb.IndHyperplane(1, 0),
        ],
        *[
            pb.IndBallL0(2),
            pb.IndBallGroupL0(1, 2),
            pb.TotalVariation1D(),
            pb.FusedLasso(1, 1),
            pb.NormL1Fused(1, 1),
        ],
        *[pb.SLOPE([]), pb.IndIsotonic(), pb.IndToeplitz(), pb.IndBanded(1, (0, 3))],
    ],
    ids=repr,
)
def test_empty_arrays(f):
    x = np.zeros((0, 3) if isinstance(f, pb.IndToeplitz | pb.IndBanded) else 0)
    value, z = f.value_and_prox(x)
    assert (f(x), value, z.shape) == (0, 0, x.shape)
