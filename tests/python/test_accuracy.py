"""The rules that need more than arithmetic, against many-digit roots of their equations."""

import mpmath as mp
import numpy as np
import pytest

import proxbase as pb
from case import DTYPES

pytestmark = pytest.mark.parametrize("dtype", DTYPES)


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(50):
        yield


def scales(dtype):
    reach = 149 if dtype == np.float64 else 14
    return [float(dtype(10.0**e)) for e in (-reach, -5, 0, 3, reach)]


def assert_ulps(actual, expected, scale, ulps):
    error = abs(actual.astype(np.float64) - np.array(expected, dtype=np.float64))
    assert (error <= ulps * float(np.finfo(actual.dtype).eps) * np.array(scale, np.float64)).all()


def test_entropy_is_accurate_for_any_step(dtype):
    rng = np.random.default_rng(0)
    for mu in scales(dtype):
        for q in (mu, 1.0):
            x = np.r_[
                rng.uniform(-30, 12, 60) * mu, np.geomspace(1, 1e12, 20) * min(mu, 1), 1, -1
            ].astype(dtype)
            exact = [
                mu * mp.lambertw(mp.mpf(q) / mu * mp.exp(mp.mpf(float(v)) / mu)).real for v in x
            ]
            # An error of an ulp in x moves z by this much.
            sensitivity = [
                z + abs(float(v)) * z / (z + mu) + np.finfo(dtype).tiny
                for v, z in zip(x, exact, strict=True)
            ]
            assert_ulps(pb.KLDivergence(q).prox(x, mu), exact, sensitivity, 4)


def test_log_barrier_does_not_cancel(dtype):
    for scale in scales(dtype):
        x = (np.r_[-np.geomspace(1e-6, 1e3, 30), np.geomspace(1e-6, 1e3, 30)] * scale).astype(dtype)
        exact = [(v + mp.sqrt(v * v + 4 * mp.mpf(scale) ** 2)) / 2 for v in map(mp.mpf, x.tolist())]
        assert_ulps(pb.NegLog(scale).prox(x, scale), exact, exact, 4)


@pytest.mark.parametrize("q", [0.01, 0.3, 0.5, 2 / 3, 0.9, 0.999])
def test_lq_is_accurate_from_its_threshold_on(dtype, q):
    power = mp.mpf(q)
    for scale in scales(dtype):
        lam = float(dtype(scale ** (1 - q)))
        mu = mp.mpf(lam) * scale
        beta = (2 * mu * (1 - power)) ** (1 / (2 - power))
        threshold = beta * (2 - power) / (2 - 2 * power)
        x = (float(threshold) * (1 + np.geomspace(1e-5, 1e3, 25))).astype(dtype)
        exact = []
        for v in map(mp.mpf, x.tolist()):
            z = v
            for _ in range(15):
                z -= (z + mu * power * z ** (power - 1) - v) / (
                    1 + mu * power * (power - 1) * z ** (power - 2)
                )
            exact.append(z)
        f = pb.NormLq(lam, q)
        assert_ulps(f.prox(x, scale), exact, x, 6)
        assert f.prox(dtype([float(threshold) * (1 - 1e-5)]), scale) == 0


def test_log_penalty_is_accurate_when_eps_dwarfs_x(dtype):
    x = np.geomspace(2e-6, 1, 30).astype(dtype)
    exact = [(v - 10**6 + mp.sqrt((v + 10**6) ** 2 - 4)) / 2 for v in map(mp.mpf, x.tolist())]
    assert_ulps(pb.LogPenalty(1, 1e6).prox(x), exact, x, 4)


def test_logarithms_and_powers_are_accurate_over_the_whole_range(dtype):
    limits = np.finfo(dtype)
    x = np.r_[
        np.geomspace(float(limits.smallest_subnormal), float(limits.max) / 2, 300),
        1 + np.linspace(-0.4, 0.6, 101),
    ].astype(dtype)
    powers = [(pb.NormLq(1, q), lambda v, q=q: v ** mp.mpf(q)) for q in (0.01, 0.7, 0.999)]
    for f, exact in ((pb.NegLog(), lambda v: -mp.log(v)), (pb.LogPenalty(1, 1), mp.log1p), *powers):
        expected = [exact(mp.mpf(float(v))) for v in x]
        assert_ulps(dtype([f(v) for v in x]), expected, [abs(e) + limits.tiny for e in expected], 3)


def test_long_sums_stay_accurate(dtype):
    x = np.full(20_000_000, 0.1, dtype)
    assert pb.NormL1()(x) == pytest.approx(
        float(x[0]) * x.size, rel=32 * float(np.finfo(dtype).eps)
    )
    value, z = pb.NormL1().value_and_prox(x, 0.03)
    assert value == pytest.approx(float(z[0]) * x.size, rel=32 * float(np.finfo(dtype).eps))
    assert pb.NormL2()(x) == pytest.approx(
        float(x[0]) * x.size**0.5, rel=32 * float(np.finfo(dtype).eps)
    )
