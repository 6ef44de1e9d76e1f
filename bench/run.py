"""Time proxbase beside its peers and beside a copy, after checking that they agree."""

import argparse
import ctypes
import os
import re
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the threads are limited
from tqdm import tqdm

from harness import memory, report
from harness.measure import Bench, on_one_core
from harness.row import all_rows, families
from harness.workers import CppWorker, JuliaWorker
from races import RACES

BUILD = Path(__file__).parents[1] / "build"
ATTEMPTS = BUILD / "solver_attempts.json"
MALLOC = {"MALLOC_TRIM_THRESHOLD_": (-1, 2**30), "MALLOC_MMAP_THRESHOLD_": (-3, 2**25)}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="", help="a regular expression for the names of rows")
    add("--quick", action="store_true", help="only the headline rows, in under a minute")
    add("--solvers", action="store_true", help="race the solvers instead of timing the oracles")
    add("--julia", metavar="PATH", help="the julia program; without it, its packages are missing")
    add("--julia-project", metavar="DIR", help="the Julia environment that has the packages")
    add(
        "--cpp",
        metavar="PATH",
        type=Path,
        default=BUILD / "bench/bench/cpp/proxbase_bench",
        help="the program that `make bench-cpp` builds",
    )
    add("--json", metavar="PATH", type=Path, help="where the results go, if not into build/")
    options = parser.parse_args()
    options.json = options.json or BUILD / ("solvers.json" if options.solvers else "bench.json")
    rows = [row for row in all_rows().values() if row.quick or not options.quick]
    options.rows = [
        row for row in (RACES if options.solvers else rows) if re.search(options.filter, row.name)
    ]
    if not options.rows:
        parser.error(f"no row matches {options.filter!r}")
    return options


def keep_freed_memory():
    """Or glibc returns each large temporary of a peer to the system, and faults it in again."""
    for name, (option, size) in MALLOC.items():
        os.environ[name] = str(size)
        with suppress(AttributeError, OSError, TypeError):
            ctypes.CDLL(None).mallopt(option, size)


def start(options, stack):
    keep_freed_memory()
    bench = Bench(seconds=0.02 if options.quick else 0.03)
    if options.solvers:
        return bench
    with on_one_core():
        if options.julia:
            bench.julia = stack.enter_context(
                closing(JuliaWorker(options.julia, options.julia_project))
            )
        if options.cpp.exists():
            bench.cpp = stack.enter_context(closing(CppWorker([options.cpp])))
    return bench


def measure_memory(rows):
    if not memory.can_measure():
        return []
    names = {row.cell[0] for row in rows if row.cell}
    cases = [case for family in families().values() for case in getattr(family, "CASES", ())]
    cases = [case for case in cases if case.name in names]
    found = [memory.growth(case) for case in tqdm(cases, "memory", leave=False, disable=None)]
    steep = [entry["function"] for entry in found if not entry["met"]]
    print(f"peak memory grows faster than the data in {len(steep)} of {len(found)}", *steep)
    return found


def main():
    options = parse_options()
    with ExitStack() as stack:
        bench = start(options, stack)
        setting = report.setting(bench)
        print(*setting["proxbase"], setting["processor"], sep="\n")
        print(", ".join(f"{name} {version}" for name, version in setting["versions"].items()))
        print(f"missing: {', '.join(setting['missing']) or 'nothing'}\n\n{report.HEADER}")
        for row in tqdm(options.rows, unit="row", leave=False, disable=None):
            result = row.measure(bench, ATTEMPTS) if options.solvers else bench.measure(row)
            tqdm.write(report.line(result))
            sys.stdout.flush()
    results = bench.results.values()
    print(f"\n{len(results)} rows, {sum(map(report.misses, results))} with a goal missed")
    with bench.blas.limit(limits=1):
        in_full = not (options.quick or options.filter or options.solvers)
        peaks = measure_memory(options.rows) if in_full else []
    report.save(options.json, setting, results, peaks)
    if wrong := [result.name for result in results if result.disagreeing]:
        print(f"results disagree in: {', '.join(wrong)}")
        # A peer's own rounding shows on so many float32 entries.
        sys.exit(not all(name.endswith("1e7 float32") for name in wrong))


if __name__ == "__main__":
    main()
