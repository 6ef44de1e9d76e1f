"""The prox of complex arrays."""

from harness import Call, Faster, Row, prox

N = 100_000


def complex_normal(shape):
    return lambda rng: rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def of_complex(function, shape, numpy):
    def as_pairs(call):
        return Call(f"({call.code}).view(float)", call.setup)

    return Row(
        f"{function} complex",
        complex_normal(shape),
        as_pairs(prox(function)),
        {"NumPy": as_pairs(Call(numpy))},
        (Faster(2),),
    )


ROWS = [
    of_complex("NormL1(1)", N, "np.multiply(x, np.maximum(1 - 1 / np.abs(x), 0), out=out)"),
    of_complex("NormL2(1)", N, "np.multiply(x, 1 - 1 / np.sqrt(np.vdot(x, x).real), out=out)"),
    of_complex(
        "NuclearNorm(15)",
        (200, 100),
        "(s := np.linalg.svd(x, False))[0] * np.maximum(s[1] - 15, 0) @ s[2]",
    ),
]
