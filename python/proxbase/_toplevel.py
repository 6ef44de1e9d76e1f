"""The functions of the package that belong to no class."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase import _lapack, _loader
from proxbase._arrays import as_real
from proxbase._classes import CLASSES
from proxbase._function import Function
from proxbase._loader import core

__version__ = core.version


def shrink(v: ArrayLike, t: ArrayLike) -> Any:
    """Soft thresholding, sign(v) max(|v| − t, 0), of a number or an array.

    t ≥ 0 is a number or an array that broadcasts to v. In a loop, NormL1's prox is faster.
    """
    values, thresholds = as_real(v, "shrink", "v"), as_real(t, "shrink", "t")
    try:
        result = CLASSES["NormL1"](1.0, thresholds).prox(values)  # type: ignore[call-arg]
    except ValueError as error:
        message = str(error).replace("NormL1: weights", "shrink: t").replace("to x", "to v")
        raise ValueError(message) from None
    return result[()]


def gradient_mapping(f: Function, g: Function, x: ArrayLike, gamma: ArrayLike) -> NDArray[Any]:
    """(x − g.prox(x − gamma ∇f(x), gamma)) / gamma: zero where x is stationary for f + g."""
    return core.gradient_mapping(f, g, x, gamma)  # type: ignore[no-any-return]


def set_num_threads(n: int) -> None:
    """Set how many threads share a large array. Results do not depend on it."""
    core.set_num_threads(n)


def get_num_threads() -> int:
    """The number that was set; by default this process's processors, at most OMP_NUM_THREADS."""
    return int(core.get_num_threads())


def get_include() -> str:
    """The folder of the C++ headers, for a compiler's include path."""
    return str(Path(__file__).with_name("include"))


def show_config() -> None:
    """Print the version, the instruction set, the BLAS and the number of threads."""
    print(f"proxbase {__version__} on NumPy {np.__version__}")
    print(f"instruction set: {_loader.isa} ({core.vector_instructions})")
    print(f"available: {', '.join(_loader.available())}")
    print(f"BLAS: {_lapack.library().description}")
    print(f"threads: {get_num_threads()}")
