"""A folder of headers includes only itself, lower layers, and its own layer without a cycle."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include" / "proxbase"
INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"(.+?)"|<(proxbase/.+?)>)', re.MULTILINE)
# Stands for the folder of the headers at the top, such as proxbase.hpp and sets.hpp.
UMBRELLAS = "."
# From the lowest to the highest.
LAYERS = [
    {"simd"},
    {"core"},
    {"iterates", "complex", "linalg", "algorithms"},
    {"separable", "norms", "groups", "sets", "ordered", "images", "smooth", "spectral"},
    {"calculus"},
    {"solvers"},
    {"testing", UMBRELLAS},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}


def folder(header):
    return header.parts[0] if len(header.parts) > 1 else UMBRELLAS


def includes():
    """Each header with each one that it includes, as paths below include/proxbase."""
    for path in sorted(HEADERS.rglob("*.hpp")):
        for quoted, angled in INCLUDE.findall(path.read_text(encoding="utf-8")):
            name = quoted or angled
            start = HEADERS.parent if name.startswith("proxbase/") else path.parent
            yield path.relative_to(HEADERS), (start / name).resolve().relative_to(HEADERS)


def assert_no_include(is_wrong):
    wrong = [f"{a} includes {b}" for a, b in includes() if is_wrong(a, b)]
    assert not wrong, "\n".join(wrong)


def test_every_folder_has_a_layer():
    assert {path.name for path in HEADERS.iterdir() if path.is_dir()} <= LEVELS.keys()


def test_no_header_includes_a_higher_layer():
    assert_no_include(lambda a, b: LEVELS[folder(a)] < LEVELS[folder(b)])


def test_the_folders_of_a_layer_form_no_cycle():
    graph = TopologicalSorter()
    for a, b in ((folder(a), folder(b)) for a, b in includes()):
        if a != b and LEVELS[a] == LEVELS[b]:
            graph.add(a, b)
    graph.prepare()  # raises a CycleError that lists the folders


def test_a_detail_folder_is_included_only_by_its_owner():
    def is_foreign(header, included):
        owners = [parent.parent for parent in included.parents if parent.name == "detail"]
        return not all(header.is_relative_to(owner) for owner in owners)

    assert_no_include(is_foreign)
