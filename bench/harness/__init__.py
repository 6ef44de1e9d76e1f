"""What the files of bench/rows are written with."""

from harness.goals import AtMost, Faster, NearBestSpelling, Published
from harness.grid import SQUARES, Case, grid
from harness.row import Call, Floor, Julia, Row, normal, prox

__all__ = [
    "SQUARES",
    "AtMost",
    "Call",
    "Case",
    "Faster",
    "Floor",
    "Julia",
    "NearBestSpelling",
    "Published",
    "Row",
    "grid",
    "normal",
    "prox",
]
