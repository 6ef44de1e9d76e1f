"""The table of every function. Each module of this folder holds the rows of one family."""

import pkgutil
from importlib import import_module

import pytest

CASES = [
    case
    for module in pkgutil.iter_modules(__path__)
    for case in import_module(f"table.{module.name}").CASES
]


def every(condition=lambda case: True):
    """Runs a test on each row that meets the condition."""
    chosen = [case for case in CASES if condition(case)]
    return pytest.mark.parametrize("case", chosen, ids=[case.id for case in chosen])


def having(*oracles):
    """Runs a test on each row that declares the oracles."""
    return every(lambda case: case.has(*oracles))
