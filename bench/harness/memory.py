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


def can_measure():
    return (PROCESS / "clear_refs").exists() and hasattr(ctypes.CDLL(None), "malloc_trim")


def peak_resident():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", (PROCESS / "status").read_text())[1])


def peak(case, oracle, size):
    """The bytes that building the function and calling it add, and the bytes of its data."""
    row = replace(case, sizes={"1e5": size}).row(oracle, "1e5", np.float64)
    inputs, names = row.prepare()
    names["out"].fill(0)
    ctypes.CDLL(None).malloc_trim(0)
    (PROCESS / "clear_refs").write_text("5")  # resets the peak
    before = peak_resident()
    PythonContender(row.ours, inputs, names, threads=1).seconds(1)
    data = [v.nbytes for name, v in names.items() if isinstance(v, np.ndarray) and name != "out"]
    return peak_resident() - before, sum(data)


def growth(case):
    """The peak as a multiple of the data, at two sizes a factor of ten apart."""
    oracle, size = case.oracles()[0], case.sizes["1e5"]
    larger = tuple(round(e * 10 ** (1 / len(size))) for e in size) if np.ndim(size) else 10 * size
    peak(case, oracle, size)  # maps the code
    (small, small_data), (large, large_data) = (peak(case, oracle, s) for s in (size, larger))
    return {
        "function": case.name,
        "ratios": [small / small_data, large / large_data],
        "met": large / large_data <= (small + BLUR) / small_data,
    }
