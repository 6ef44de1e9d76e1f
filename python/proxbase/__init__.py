"""Building blocks of proximal, coordinate-descent and active-set solvers.

Every loss, penalty and set is a `Function`: call it for its value, and ask it for its `prox` or
its `gradient`. `minimize` solves any sum of them.
"""

from proxbase import _catalogue, interop, losses
from proxbase._catalogue import *  # noqa: F403
from proxbase._differences import Differences
from proxbase._function import ConvergenceWarning, Function, SeparableFunction
from proxbase._iterates import AtomIterate, SparseIterate, SymmetricSparseIterate, matvec
from proxbase._solvers import (
    CoordinateDescent,
    MinimizeResult,
    PathResult,
    minimize,
    minimize_path,
)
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
    "CoordinateDescent",
    "Differences",
    "Function",
    "MinimizeResult",
    "PathResult",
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
    "minimize",
    "minimize_path",
    "set_num_threads",
    "show_config",
    "shrink",
]
__all__ += _catalogue.__all__
