"""Write the stubs of the compiled classes, with their docstrings, to the folder that is given.

The stub of the registered classes is made whole. The others keep their signatures, which are
written by hand.
"""

import ast
import inspect
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

from proxbase._classes import CLASSES

PACKAGE = Path(__file__).resolve().parents[1] / "python" / "proxbase"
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


def catalogue():
    lines = [line for name in sorted(CLASSES) for line in class_stub(CLASSES[name])]
    return "\n".join([HEADER, f"__all__ = {sorted(CLASSES)}", *lines])


def method_docstring(method, name):
    """Without the signature that pybind11 puts first."""
    text = method.__doc__ or ""
    return text.partition("\n\n")[2] if text.startswith(f"{name}(") else text


def wrapped(text):
    """The paragraphs at a width that fits in the class, and the example as it is."""
    prose, heading, example = text.partition("\n\nExample::")
    width = 100 - 2 * len('"""') - 4 * (1 if heading else 2)
    paragraphs = (textwrap.fill(p, width, break_on_hyphens=False) for p in prose.split("\n\n"))
    return "\n\n".join(paragraphs) + heading + example


def document(node, text):
    if text := wrapped(text):
        kept = [statement for statement in node.body if not isinstance(statement, ast.Expr)]
        node.body = [ast.Expr(ast.Constant(text + "\n" if "\n" in text else text)), *kept]


def documented(source, module):
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and hasattr(module, node.name):
            cls = getattr(module, node.name)
            document(node, inspect.cleandoc(cls.__doc__ or ""))
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name != "__init__":
                    document(method, method_docstring(getattr(cls, method.name), method.name))
    return ast.unparse(tree)


def formatted(text):
    for command in (["check", "--fix-only", "--quiet"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--stdin-filename", PACKAGE / "_.pyi"]
        text = subprocess.check_output(ruff, input=text, encoding="utf-8")
    return text


sources = {path.stem: path.read_text(encoding="utf-8") for path in PACKAGE.glob("*.pyi")}
for name, source in (sources | {"_catalogue": catalogue()}).items():
    stub = formatted(documented(source, import_module(f"proxbase.{name}")))
    Path(sys.argv[1], f"{name}.pyi").write_text(stub, encoding="utf-8")
