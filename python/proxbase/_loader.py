"""Pick the extension module for this processor."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

INSTRUCTION_SETS = ("baseline", "v3", "v4")


def available() -> list[str]:
    """The instruction sets that were built and that this machine can run, the best last."""
    runnable = INSTRUCTION_SETS[: import_module("proxbase._probe").highest_level + 1]
    return [isa for isa in runnable if find_spec(f"proxbase._core_{isa}")]


def _choose() -> str:
    choices = available()
    if not choices:
        raise ImportError(
            "proxbase was built only for instruction sets that this processor lacks; build it with "
            "`pip install . -C cmake.define.PROXBASE_ISAS=baseline`, or with no such option"
        )
    isa = os.environ.get("PROXBASE_ISA") or choices[-1]
    if isa not in choices:
        raise ImportError(f"PROXBASE_ISA must be one of {choices} on this machine, got {isa!r}")
    return isa


isa = _choose()
core: Any = import_module(f"proxbase._core_{isa}")
