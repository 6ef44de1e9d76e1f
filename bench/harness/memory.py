"""How the peak of resident memory grows with the data. It needs Linux and glibc."""

import ctypes
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.python import PythonContender

PROCESS = Path("/proc/self")
# Pages, the allocator's padding and Python's own objects blur a peak by about this much.
BLUR = 2**18
PR_SET_THP_DISABLE = 41


def can_measure():
    return (PROCESS / "clear_refs").exists() and hasattr(ctypes.CDLL(None), "malloc_trim")


def peak_resident():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", (PROCESS / "status").read_text())[1])


def peak(case, oracle, size):
    """The bytes that building the function and calling it add, and the bytes of its data."""
    row = replace(case, sizes={"1e5": size}).row(oracle, "1e5", np.float64)
    inputs, names = row.prepare()
    names["out"].fill(0)
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)  # or memory is counted in steps of 2 MB
    libc.malloc_trim(0)
    (PROCESS / "clear_refs").write_text("5")  # resets the peak
    before = peak_resident()
    PythonContender(row.ours, inputs, names, threads=1).seconds(1)
    data = [v.nbytes for name, v in names.items() if isinstance(v, np.ndarray) and name != "out"]
    return peak_resident() - before, sum(data)


def tenfold(size):
    """A shape grows along its long axes."""
    if np.ndim(size) == 0:
        return 10 * size
    factor = 10 ** (1 / sum(extent > 10 for extent in size))
    return tuple(round(extent * factor) if extent > 10 else extent for extent in size)


def growth(case):
    """The peak as a multiple of the data, at two sizes a factor of ten apart."""
    oracle, size = case.oracles()[0], case.sizes["1e5"]
    larger = tenfold(size)
    peak(case, oracle, larger)  # maps the code, and the buffers of BLAS
    (small, small_data), (large, large_data) = (peak(case, oracle, s) for s in (size, larger))
    return {
        "function": case.name,
        "ratios": [small / small_data, large / large_data],
        "met": large / large_data <= (small + BLUR) / small_data,
    }
