"""The projection onto the exponential cone in high precision, by a search among its rays."""

import mpmath as mp
import numpy as np

# Values of r / s, as far out as rays differ in double precision.
GRID = np.sinh(np.r_[np.linspace(-45, -5, 200), np.linspace(-4.9, 5, 500)])


def project_onto_cone(x):
    """The nearest point lies on the ray that makes the least angle with x, unless x is inside."""
    with mp.workdps(60):
        r, s, t = point = [mp.mpf(float(entry)) for entry in x]
        if s > 0 and t > 0 and r / s <= mp.log(t / s):
            return np.array(x, float)

        def along(rho):
            ray = mp.matrix([rho, 1, mp.exp(rho)])
            return ray / mp.norm(ray)

        def reach(rho):
            return mp.fdot(along(rho), point)

        rays = np.column_stack([GRID, np.ones_like(GRID), np.exp(GRID)])
        reaches = rays @ np.asarray(x, float) / np.linalg.norm(rays, axis=1)
        # Double precision tells only which stretch of the grid holds the best.
        near = np.flatnonzero(reaches >= reaches.max() - 1e-14 * abs(np.asarray(x)).max())
        low, high = map(mp.asinh, GRID[np.clip([near[0] - 1, near[-1] + 1], 0, len(GRID) - 1)])
        for _ in range(100):
            left, right = (11 * low + 10 * high) / 21, (10 * low + 11 * high) / 21
            low, high = (
                (left, high) if reach(mp.sinh(left)) < reach(mp.sinh(right)) else (low, right)
            )
        rho = mp.sinh(low)
        candidates = [max(reach(rho), 0) * along(rho), mp.matrix([min(r, 0), 0, max(t, 0)])]
        return np.array(list(max(candidates, key=mp.norm)), float)


def distance_from_cone(x):
    return np.linalg.norm(x - project_onto_cone(x))
