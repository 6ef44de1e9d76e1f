"""Find BLAS and LAPACK in the NumPy or the SciPy that is installed."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from proxbase._loader import core

# How NumPy 2's wheels, NumPy 1's, Apple's Accelerate and a system library spell a routine. The
# order matters: Accelerate also exports a legacy LAPACK under the last spelling.
SPELLINGS = (
    "scipy_{}_64_",
    "scipy_{}_",
    "{}_64_",
    "{}$NEWLAPACK$ILP64",
    "{}$NEWLAPACK",
    "{}_",
)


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


def spelling_in(module: object) -> str | None:
    """The first spelling under which a shared library exports every routine."""
    names = ("ilaver", *core.lapack_routines)
    return next((s for s in SPELLINGS if all(hasattr(module, s.format(n)) for n in names)), None)


def from_numpy() -> Library | None:
    """The library that NumPy calls, if it exports the routines. Its threads are then shared."""
    module = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
    spelling = spelling_in(module)
    if spelling is None:
        return None

    def address_of(name: str) -> int:
        return ctypes.cast(module[spelling.format(name)], ctypes.c_void_p).value or 0

    return _library("NumPy's", address_of)


def from_scipy() -> Library:
    """The routines that SciPy offers to Cython, on every platform."""
    blas, lapack = (import_module(f"scipy.linalg.cython_{part}") for part in ("blas", "lapack"))
    capsules = blas.__pyx_capi__ | lapack.__pyx_capi__
    return _library("SciPy's", lambda name: core.capsule_address(capsules[name]))


@cache
def library() -> Library:
    """What the extension module fills its table from, when it first needs a routine."""
    return from_numpy() or from_scipy()
