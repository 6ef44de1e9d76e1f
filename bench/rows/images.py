"""The total variation of an image, solved to the same objective by each contender."""

import numpy as np

from harness import Call, Faster, Row


def noisy_blocks(rng):
    return np.kron(rng.random((16, 16)), np.ones((32, 32))) + 0.1 * rng.standard_normal((512, 512))


# Each contender stops at the first setting of a ladder that comes within 0.1% of the optimum.
EQUAL_OBJECTIVE = """
def objective(z):
    return f(z) + np.sum((z - x) ** 2) / 2
goal = 1.001 * objective(pb.TotalVariation2D(0.1, isotropic=f.isotropic, tol=1e-5).prox(x))
def least(solve, ladder=np.unique(np.geomspace(2, 2048, 31).astype(int)).tolist()):
    return next(effort for effort in ladder if objective(solve(x, effort)) <= goal)
"""
COPT = """
from copt.tv_prox import prox_tv2d
def solve(x, k): return prox_tv2d(x.ravel(), 0.1, 512, 512, k, 0).reshape(x.shape)
"""
SKIMAGE = """
from skimage.restoration import denoise_tv_chambolle
def solve(x, k): return denoise_tv_chambolle(x, 0.1, 0, k)
"""
PYPROXIMAL = """
from pyproximal import TV
def solve(x, k): return TV(x.shape, 0.1, k, 0).prox(x.ravel(), 1).reshape(x.shape)
"""
IMAGE_PEERS = {False: {"copt": COPT}, True: {"scikit-image": SKIMAGE, "PyProximal": PYPROXIMAL}}


def image(isotropic):
    def tuned(define, ladder=""):
        quiet = "import warnings; warnings.filterwarnings('ignore', 'prox_tv2d')"
        return Call(
            "solve(x, effort)",
            f"{quiet}\n{define}\neffort = least(solve{ladder})",
            "objective(result)",
        )

    # A new function each time, so that it starts cold like the peers.
    function = f"pb.TotalVariation2D(0.1, isotropic={isotropic}, tol=tol)"
    ours = f"def solve(x, tol): return {function}.prox(x)"
    return Row(
        f"TotalVariation2D 512 × 512 {'isotropic' if isotropic else 'anisotropic'}",
        lambda rng: [noisy_blocks(rng)],
        tuned(ours, ", 0.02 * 0.6 ** np.arange(12)"),
        {name: tuned(define) for name, define in IMAGE_PEERS[isotropic].items()},
        (Faster(3),),
        f"f = pb.TotalVariation2D(0.1, isotropic={isotropic})\n{EQUAL_OBJECTIVE}",
        sequence=True,
        tolerance=1e-3,
        quick=False,
    )


ROWS = [image(isotropic=False), image(isotropic=True)]
