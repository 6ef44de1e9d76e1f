"""Building blocks of proximal, coordinate-descent and active-set solvers.

Every loss, penalty and set is a `Function`: call it for its value, and ask it for its `prox` or
its `gradient`.
"""

from proxbase import _catalogue, interop, losses
from proxbase._catalogue import *  # noqa: F403
from proxbase._function import ConvergenceWarning, Function, SeparableFunction
from proxbase._iterates import AtomIterate, SparseIterate, SymmetricSparseIterate, matvec
from proxbase._toplevel import (
    __version__,
    get_include,
    get_num_threads,
    gradient_mapping,
    set_num_threads,
    show_config,
    shrink,
)

__all__ = [
    "AtomIterate",
    "ConvergenceWarning",
    "Function",
    "SeparableFunction",
    "SparseIterate",
    "SymmetricSparseIterate",
    "__version__",
    "get_include",
    "get_num_threads",
    "gradient_mapping",
    "interop",
    "losses",
    "matvec",
    "set_num_threads",
    "show_config",
    "shrink",
]
__all__ += _catalogue.__all__
