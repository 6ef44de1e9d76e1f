"""Why rows lose to a peer: by a pattern of their names, what they are and the reason."""

# Their peers need not read x, so they take no part in a mean.
UNREAD = r"ZeroFunction"

CAUSES = {
    UNREAD: ("`ZeroFunction`", "It reads x to report a NaN, and its peers do not."),
    r"^C\+\+ .*(Loss|Quadratic|IndAffine|Precompose\()": (
        "Small matrices, from C++",
        "A call passes through the matrix's storage and a workspace, and float32 is widened.",
    ),
    r"^C\+\+": (
        "Other small calls, from C++",
        "The checks take 3 to 6 ns, and a wrapper makes a pass for each of its parameters. "
        "Julia's peers check little and compile to one loop.",
    ),
    r"^Sum\(": (
        "The gradient of a `Sum`",
        "Each term takes a pass, and adding them another. The peer is the sum simplified by hand.",
    ),
    r"Ind(Pattern|Banded|Nonnegative).* value": (
        "Values of patterns and orthants",
        "They test each entry against a tolerance and for a NaN. The peer makes one comparison.",
    ),
    r"(SLOPE|NormL1Fused).* value": (
        "Values that sort, in float32",
        "Dealing keys into buckets costs the same in either precision. NumPy's sort fits twice "
        "as many float32 keys in a register.",
    ),
    r"^FiberSum.*columns of 10": (
        "Cheap functions of columns of 10",
        "A bundle reads ten rows at once and waits for its sums. NumPy streams a row at a time.",
    ),
    r"(Loss|Quadratic|IndAffine).*float32": (
        "Small or narrow float32 matrices",
        "The predictor, the responses and the loss are in double precision; the peer's are not.",
    ),
    r"IndBallL1.*sorted": (
        "The ℓ1 ball of a sorted vector",
        "Its sample holds both ends, so the bound that it suggests is too high, and the search "
        "starts again.",
    ),
    r"^(Norm|SqrNorm|Linear|IndHyper|IndHalf|IndBall)": (
        "Streams of memory",
        "Both sides make the same one or two passes, at the speed of the cache or of memory.",
    ),
}
