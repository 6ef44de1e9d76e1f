"""Print the stub of the classes that the extension module registers."""

import subprocess
import sys

from proxbase._classes import CLASSES

HEADER = '''"""Written by `make stubs` from the binding entries."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._function import Function
from proxbase.losses import ScalarLoss
'''


def optional(annotation, field):
    return f"{annotation} | None" if field.default == "None" else annotation


def class_stub(cls):
    parameters = ["self", "/"]
    for field in cls._fields:
        parameter = field.parameter()
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parameters):
            parameters.append("*")
        star = "*" if parameter.kind is parameter.VAR_POSITIONAL else ""
        default = "" if field.default is None else f" = {field.default}"
        parameters.append(f"{star}{field.name}: {optional(field.accepts, field)}{default}")
    yield f"class {cls.__name__}(Function):"
    yield f"    def __init__({', '.join(parameters)}) -> None: ..."
    for field in cls._fields:
        if field.name == "shape":
            continue
        yield "    @property"
        yield f"    def {field.name}(self) -> {optional(field.returns, field)}: ..."


def stub():
    lines = [line for name in sorted(CLASSES) for line in class_stub(CLASSES[name])]
    text = "\n".join([HEADER, f"__all__ = {sorted(CLASSES)}", *lines])
    for command in (["check", "--fix-only", "--quiet"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--stdin-filename", "python/proxbase/_.pyi"]
        text = subprocess.run(ruff, input=text, capture_output=True, text=True, check=True).stdout
    return text


if __name__ == "__main__":
    print(stub(), end="")
