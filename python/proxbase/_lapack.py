"""Find BLAS and LAPACK in the NumPy or the SciPy that is installed."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from proxbase._loader import core

# How NumPy 2's wheels, NumPy 1's, Apple's Accelerate and a system library spell a routine.
SPELLINGS = ("scipy_{}_64_", "scipy_{}_", "{}_64_", "{}$NEWLAPACK$ILP64", "{}_")


@dataclass(frozen=True)
class Library:
    description: str
    # Those of `core.lapack_routines`.
    addresses: list[int]
    integer_bytes: int


def _library(source: str, address_of: Callable[[str], int]) -> Library:
    # ilaver writes three integers; how much of each slot it overwrites shows their width.
    slots = [(ctypes.c_int32 * 2)(-1, -1) for _ in range(3)]
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(address_of("ilaver"))(*slots)
    width = 4 if slots[0][1] == -1 else 8
    version = ".".join(str(max(slot)) for slot in slots)
    description = f"{source} (LAPACK {version}, {8 * width}-bit integers)"
    return Library(description, [address_of(name) for name in core.lapack_routines], width)


def from_numpy() -> Library | None:
    """The library that NumPy calls, if it exports the routines. Its threads are then shared."""
    module = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
    names = ("ilaver", *core.lapack_routines)
    for spelling in SPELLINGS:
        if all(hasattr(module, spelling.format(name)) for name in names):
            found = {n: ctypes.cast(module[spelling.format(n)], ctypes.c_void_p) for n in names}
            return _library("NumPy's", {n: p.value or 0 for n, p in found.items()}.__getitem__)
    return None


def from_scipy() -> Library:
    """The routines that SciPy offers to Cython, on every platform."""
    blas, lapack = (import_module(f"scipy.linalg.cython_{part}") for part in ("blas", "lapack"))
    capsules = blas.__pyx_capi__ | lapack.__pyx_capi__
    return _library("SciPy's", lambda name: core.capsule_address(capsules[name]))


@cache
def library() -> Library:
    """What the extension module fills its table from, when it first needs a routine."""
    return from_numpy() or from_scipy()
