import numpy as np

import proxbase as pb
from oracles import SMOOTH_SEPARABLE
from table.calculus import huber
from table.separable import CENTER, FULL, LABELS, row

COUNTS = np.abs(np.rint(3 * CENTER))


def entrywise(name, loss, y, terms):
    return row(
        f"Entrywise-{name}",
        lambda s: pb.Entrywise(loss, y, FULL),
        lambda x: FULL * terms(x),
        oracles=SMOOTH_SEPARABLE,
        scales=False,
    )


CASES = [
    entrywise("Logistic", pb.losses.Logistic(), LABELS > 0, lambda x: np.logaddexp(0, -LABELS * x)),
    entrywise("Poisson", pb.losses.Poisson(), COUNTS, lambda x: np.exp(x) - COUNTS * x),
    entrywise("Huber", pb.losses.Huber(0.5), CENTER, lambda x: huber(x - CENTER, 0.5)),
]
