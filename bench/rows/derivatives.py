"""The derivative of a prox, against the prox itself."""

from harness import AtMost, Call, Row, normal

N = 100_000


def derivative(function, shape=N):
    setup = f"f = pb.{function}; v = rng.standard_normal(x.shape)"
    alone = Call("f.prox(x, 1.0, out=out)", setup, compare=None)
    return Row(
        f"{function} prox_jvp",
        normal(shape),
        Call("f.prox_jvp(x, v, 1.0, out=out)", setup),
        {"prox": alone},
        (AtMost(2, "prox"),),
        quick=False,
    )


ROWS = [
    *map(
        derivative,
        [
            "NormL1()",
            "SCAD(0.5)",
            "NegEntropy()",
            "NormL2(10)",
            "GroupNormL2(1, 10)",
            "IndSimplex()",
            "NormLinf()",
        ],
    ),
    *map(derivative, ["TotalVariation1D()", "IndIsotonic()", "SLOPE(np.linspace(2, 0.1, x.size))"]),
    derivative("NuclearNorm(10)", (200, 100)),
]
