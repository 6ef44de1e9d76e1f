"""The oracles that a function may have, and the sets of them that the families have.

A test declares these and never asks for them, so that an oracle cannot vanish with its tests.
"""

import numpy as np

# A value, a prox and its derivative: what most functions have.
PROXIMABLE = frozenset({"value", "prox", "prox_jvp"})
ITERATION = PROXIMABLE - {"prox_jvp"}
SMOOTH = frozenset({"value", "gradient", "hessian_vec"})
# It takes complex arrays by their magnitudes or singular values; or as real pairs.
COMPLEX = frozenset({"complex"})
PAIRS = frozenset({"pairs"})
STEPS = frozenset({"entry_steps"})
LLA = frozenset({"lla_weights"})

COORDINATES = frozenset({"prox_coordinate", "kkt_violation", "restrict"})
SEPARABLE = PROXIMABLE | COORDINATES | STEPS | {"entries"}
GROUPED = PROXIMABLE | COORDINATES | COMPLEX | {"group_steps"}
QUADRATIC = SMOOTH | {"gradient_entries", "restrict"}
REGRESSION = QUADRATIC | {"predictor"}

NORM = PROXIMABLE | COMPLEX
METRIC = PROXIMABLE | STEPS
EVEN = SEPARABLE | COMPLEX
FOLDED = EVEN | LLA
SMOOTH_SEPARABLE = SEPARABLE | QUADRATIC

ALL = FOLDED | GROUPED | REGRESSION | PAIRS


def succeeds(call, refusal=NotImplementedError):
    try:
        call()
    except refusal:
        return False
    return True


def offered(f, x, groups=None):
    """The oracles that f answers at x, to be compared with those declared and for nothing else.

    Without the number of `groups` that f would have, it tries every number.
    """
    calls = {
        "value": [lambda: f(x)],
        "prox": [lambda: f.prox(x), lambda: f.value_and_prox(x)],
        "gradient": [lambda: f.gradient(x), lambda: f.value_and_gradient(x), f.lipschitz],
        "entries": [lambda: f.prox_entry(1.0, 0, shape=x.shape)],
        "prox_coordinate": [lambda: f.prox_coordinate(x.copy(), 0)],
        "kkt_violation": [lambda: f.kkt_violation(x), lambda: f.kkt_violation(x, 0)],
        "lla_weights": [lambda: f.lla_weights(x), lambda: f.lla_weight(1.0, 0, shape=x.shape)],
        "restrict": [lambda: f.restrict([0], shape=x.shape)],
        "gradient_entries": [lambda: f.gradient_entries(x, [0])],
        "hessian_vec": [lambda: f.hessian_vec(x, x)],
        "predictor": [lambda: f.predictor(x)],
        "prox_jvp": [lambda: f.prox_jvp(x, x)],
    }
    found = set()
    for name, forms in calls.items():
        answers = {succeeds(call) for call in forms}
        assert len(answers) == 1, f"only some forms of {name} are offered"
        found |= {name} if answers.pop() else set()
    traits = [f.is_proximable, f.is_smooth, f.is_separable]
    assert traits == [name in found for name in ("prox", "gradient", "entries")]

    def takes(steps):
        return "prox" in found and succeeds(lambda: f.prox(x, steps), ValueError)

    # The type of x is judged first, even by a function that has neither a prox nor a value.
    oracle = f.prox if "prox" in found else f
    if succeeds(lambda: succeeds(lambda: oracle(x + 0j)), TypeError):
        found.add("complex")
    if takes(np.linspace(0.5, 1, x.size).reshape(x.shape)):
        found.add("entry_steps")
    elif any(takes(np.linspace(0.5, 1, n)) for n in ([groups] if groups else range(2, x.size))):
        found.add("group_steps")
    return found
