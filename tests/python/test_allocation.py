"""No call with `out` allocates once the function has seen the shape and dtype."""

import ctypes
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import layouts
import proxbase as pb
from case import DTYPES
from table import CASES


def allocates(call, x, out):
    counter = ctypes.CDLL(None).allocations
    call(x, out=out)
    before = counter()
    call(x, out=out)
    return counter() > before


def solver_calls(case):
    """The calls of active-set and Newton solvers that a row has, each with its point and output."""
    f, x = case.make(), case.point()
    chosen = np.array([0, x.size - 1])
    oracles = {
        "gradient": f.gradient,
        "predictor": f.predictor,
        "lla_weights": f.lla_weights,
        "gradient_entries": lambda z, out=None: f.gradient_entries(z, chosen, out=out),
        "hessian_vec": lambda z, out=None: f.hessian_vec(z, x, out=out),
        "prox": f.prox,
    }
    for name, call in oracles.items():
        if case.has(name):
            for point in (x, pb.SparseIterate(x), pb.AtomIterate(x, 1)):
                yield f"{name} at {type(point).__name__}", call, point, call(point)


def report():
    """Prints the calls that allocate, after one that must: it builds a function."""
    large = np.ones(1_000_000)
    if allocates(lambda x, out: pb.NormL1(1, x), large, None):
        print("counting")
    pb.set_num_threads(2)
    if allocates(pb.NegEntropy().prox, large, large):
        print("the threads")
    for case in CASES:
        for name, *call in solver_calls(case):
            if allocates(*call):
                print(case.id, name)
        for name, call in case.array_oracles().items():
            for dtype in DTYPES:
                for hold in layouts.ADDRESSABLE:
                    x = case.point(dtype)
                    if allocates(call, hold(x), hold(x)) or allocates(call, hold(x), x):
                        print(case.id, name, dtype.__name__, hold.__name__)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="counts calls of glibc's malloc")
def test_no_second_call_allocates(tmp_path):
    counter = tmp_path / "counter.so"
    source = Path(__file__).with_name("count_allocations.cpp")
    subprocess.run(["c++", "-O1", "-shared", "-fPIC", source, "-o", counter], check=True)
    environment = os.environ | {"LD_PRELOAD": str(counter), "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True
    )
    assert result.stdout.splitlines() == ["counting"], result.stderr
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    report()
