"""Time proxbase beside its peers and beside a copy, after checking that they agree."""

import argparse
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import numpy as np

import proxbase as pb
from harness import OURS, measure


def all_rows():
    families = pkgutil.iter_modules([str(Path(__file__).with_name("rows"))])
    return [row for family in families for row in import_module(f"rows.{family.name}").ROWS]


def microseconds(seconds):
    value = seconds * 1e6
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer rows and shorter runs")
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for row names")
    options = parser.parse_args()
    rows = [row for row in all_rows() if re.search(options.filter, row.name)]
    rows = [row for row in rows if row.quick or not options.quick]
    if not rows:
        parser.error(f"no row matches {options.filter!r}")

    pb.show_config()
    threads, misses = pb.get_num_threads(), 0
    print(f"\n{'':46}{'µs':>9}  targets | others' µs")
    for row in rows:
        samples, missing = measure(row, 0.1 if options.quick else 0.6, threads)
        times = {name: np.median(values) for name, values in samples.items()}
        verdicts = [target.judge(times) for target in row.targets if target.of in times]
        misses += sum(not met for _, met, _ in verdicts)
        shown = ", ".join(text + ("" if met else " MISS") for _, met, text in verdicts)
        others = [f"{name} {microseconds(t)}" for name, t in times.items() if name != OURS]
        others += [f"{name} missing" for name in missing]
        print(
            f"{row.name:46}{microseconds(times[OURS]):>9}  {shown} | {', '.join(others)}",
            flush=True,
        )
    print(f"\n{len(rows)} rows, {misses} targets missed")


if __name__ == "__main__":
    main()
