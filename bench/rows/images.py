"""The total variation of an image, solved to the same objective by each contender."""

import numpy as np

from harness import Call, Faster, Row


def noisy_blocks(count, size):
    def draw(rng):
        blocks = np.kron(rng.random(count), np.ones(size))
        return blocks + 0.1 * rng.standard_normal(blocks.shape)

    return draw


# Each contender stops at the first setting of a ladder that comes within 0.1% of the optimum.
EQUAL_OBJECTIVE = """
f = make()
def objective(z):
    return f(z) + np.sum((z - x) ** 2) / 2
goal = 1.001 * objective(make(tol=1e-5).prox(x))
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
# Chambolle's projection, the method of scikit-image, with one length for the three channels.
CHAMBOLLE = """
def solve(x, k):
    p, g, z = np.zeros((2, *x.shape)), np.zeros((2, *x.shape)), x
    for _ in range(k):
        g[0, :-1], g[1, :, :-1] = np.diff(z, axis=0), np.diff(z, axis=1)
        p += g / 4
        p /= 1 + 2.5 * np.sqrt(np.einsum("aijc,aijc->ij", g, g))[..., None]
        z = x + p[0] + p[1]
        z[1:] -= p[0, :-1]
        z[:, 1:] -= p[1, :, :-1]
    return z
"""
IMAGE_PEERS = {False: {"copt": COPT}, True: {"scikit-image": SKIMAGE, "PyProximal": PYPROXIMAL}}


TOLERANCES = ", 0.02 * 0.6 ** np.arange(12)"


def tuned(define, ladder=""):
    quiet = "import warnings; warnings.filterwarnings('ignore', 'prox_tv2d')"
    return Call(
        "solve(x, effort)",
        f"{quiet}\n{define}\neffort = least(solve{ladder})",
        "objective(result)",
    )


def denoising(name, draw, function, peers):
    return Row(
        name,
        lambda rng: [draw(rng)],
        # A new function each time, so that it starts cold like the peers.
        tuned("def solve(x, tol): return make(tol).prox(x)", TOLERANCES),
        {peer: tuned(define) for peer, define in peers.items()},
        (Faster(3),),
        f"def make(tol=1e-6): return {function}\n{EQUAL_OBJECTIVE}",
        sequence=True,
        tolerance=1e-3,
        quick=False,
    )


def image(isotropic):
    return denoising(
        f"TotalVariation2D 512 × 512 {'isotropic' if isotropic else 'anisotropic'}",
        noisy_blocks((16, 16), (32, 32)),
        f"pb.TotalVariation2D(0.1, isotropic={isotropic}, tol=tol)",
        IMAGE_PEERS[isotropic],
    )


ROWS = [
    image(isotropic=False),
    image(isotropic=True),
    # scikit-image denoises each channel by itself, so that is the objective that the two can share.
    denoising(
        "TotalVariation 512 × 512 × 3, each channel",
        noisy_blocks((16, 16, 3), (32, 32, 1)),
        "pb.SliceSum([pb.TotalVariation(0.1, tol=tol)] * 3)",
        {"scikit-image": SKIMAGE.replace("0, k)", "0, k, channel_axis=-1)")},
    ),
    denoising(
        "TotalVariation 512 × 512 × 3, shared edges",
        noisy_blocks((16, 16, 3), (32, 32, 1)),
        "pb.TotalVariation(0.1, channel_axis=-1, tol=tol)",
        {"NumPy": CHAMBOLLE},
    ),
    denoising(
        "TotalVariation 128³",
        noisy_blocks((8, 8, 8), (16, 16, 16)),
        "pb.TotalVariation(0.1, tol=tol)",
        {"scikit-image": SKIMAGE},
    ),
]
