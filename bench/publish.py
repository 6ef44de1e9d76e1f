"""Write a full run's results into the tables of docs/performance.md, and draw its chart."""

import argparse
import json
import math
import re
from collections import defaultdict
from pathlib import Path

from harness.chart import draw
from harness.goals import BASE, OPERATORS, OURS, Published, Verdict, fastest, peers_in
from harness.grid import SIZES
from harness.report import microseconds, spread
from harness.row import all_rows, families
from races import DENSE, SPARSE, TENTHS

ROOT = Path(__file__).parents[1]
PRECISIONS = ("float64", "float32")
PATHS = "(lasso|elastic net|logistic|group lasso) path"


def table(header, lines):
    """Columns after the first are aligned right."""
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def times(row):
    return {name: timing["median"] for name, timing in row["timings"].items()}


def verdicts(row, about):
    return [Verdict(**verdict) for verdict in row["verdicts"].get(about, ())]


def marked(text, verdict):
    return text if verdict.met else f"**{text} ✗**"


def brief(verdict):
    unit = "×" if verdict.kind == "lead" else " c"
    digits = 0 if verdict.ratio >= 10 else 1 if verdict.ratio >= 3 else 2
    return marked(f"{verdict.ratio:.{digits}f}{unit}", verdict)


def in_full(row, about):
    return "; ".join(marked(str(verdict), verdict) for verdict in verdicts(row, about))


def our_time(row):
    return [microseconds(row["timings"][OURS]["median"]), spread(row["timings"][OURS])]


def best_peer(row):
    peer = fastest(times(row), peers_in(times(row)))
    return f"{microseconds(times(row)[peer])} {peer}" if peer else ""


def tally(rows):
    goals = {
        "python": "From Python: the row's target, or else the general goal",
        "cpp": "From C++ against Julia, up to 10³ entries",
        "avx2": "The AVX2 module is no slower than the fastest peer",
        "published": "Twice the lead that ProximalBase.jl 0.5 published, or the floor",
    }
    lines = []
    for about, goal in goals.items():
        met = [all(v.met for v in found) for row in rows if (found := verdicts(row, about))]
        lines.append([goal, str(len(met)), str(sum(met)), f"**{len(met) - sum(met)}**"])
    return table(["Goal", "Rows", "Met", "Missed"], lines)


def by_function(rows, about, sizes):
    """A line for each function and oracle, and a column for each size and precision."""
    cells = defaultdict(dict)
    for row in rows:
        if row["cell"] and (found := verdicts(row, about)):
            function, oracle, *column = row["cell"]
            cells[function, oracle][tuple(column)] = brief(found[0])
    columns = [(size, precision) for precision in PRECISIONS for size in sizes]
    lines = [
        [f"`{function}` {oracle}", *(found.get(column, "") for column in columns)]
        for (function, oracle), found in cells.items()
    ]
    return table(["", *(f"{size}, f{precision[-2:]}" for size, precision in columns)], lines)


def one_by_one(rows):
    lines = [
        [
            row["name"],
            *our_time(row),
            best_peer(row),
            "; ".join(filter(None, (in_full(row, "python"), in_full(row, "cpp")))),
        ]
        for row in rows
    ]
    return table(["", "µs", "IQR", "Fastest peer, µs", "Result (goal)"], lines)


def against_published(rows):
    lines = []
    for row in rows:
        for verdict in verdicts(row, "published"):
            lead = times(row)[OPERATORS] / times(row)[OURS]
            targets = all_rows()[row["name"]].targets
            goal = next(target.factor for target in targets if isinstance(target, Published))
            original = times(row).get(BASE)
            over_original = f"{original / times(row)[OURS]:.1f}×" if original else ""
            outcome = "met" if verdict.kind == "lead" else "at the floor"
            outcome = outcome if verdict.met else "**missed ✗**"
            lines.append([row["name"], f"{goal:.2f}×", f"{lead:.1f}×", outcome, over_original])
    return table(["", "0.5, published", "proxbase, here", "Twice that", "proxbase over 0.3"], lines)


def avx2_losses(rows):
    lost = [(row, v) for row in rows for v in verdicts(row, "avx2") if not v.met]
    return table(["", "AVX2 module"], [[row["name"], marked(str(v), v)] for row, v in lost])


def peaks(memory):
    """Those that hold a noticeable share of their data, or that grow too fast."""
    lines = [
        [
            f"`{entry['function']}`" + " **✗**" * (not entry["met"]),
            *(f"{r:.1f}" for r in entry["ratios"]),
        ]
        for entry in memory
        if entry["ratios"][1] >= 0.5 or not entry["met"]
    ]
    return table(["Peak, in multiples of the data", "10⁵ entries", "10⁶ entries"], lines)


def milliseconds(seconds):
    return microseconds(seconds / 1e3)


def race_line(row):
    found = times(row)
    layouts = {name: found.pop(name) for name in DENSE + SPARSE if name in found}
    ours = [milliseconds(found.pop(OURS)) if OURS in found else ""]
    ours += [f"{name} {milliseconds(seconds)}" for name, seconds in layouts.items()]
    peers = [f"{name} {milliseconds(found[name])}" for name in sorted(found, key=found.get)]
    peers += [f"{name}: {why}" for name, why in row["missing"].items()]
    results = "; ".join(in_full(row, about) for about in row["verdicts"])
    return [row["name"], ", ".join(ours), results, ", ".join(peers)]


def race_sections(record):
    paths = [
        row for row in record["rows"] if re.match(PATHS, row["name"]) and row["name"] not in TENTHS
    ]
    leads = [verdict.ratio for row in paths for verdict in verdicts(row, "python")]
    mean = math.prod(leads) ** (1 / len(leads))
    verdict = Verdict(mean >= 3, "lead", mean, "the fastest peer", 3)
    lines = map(race_line, record["rows"])
    return {
        "races": f"Geometric mean of the {len(leads)} paths of the first four kinds: "
        + f"{marked(str(verdict), verdict)}.\n\n"
        + table(["", "proxbase, ms", "Result (goal)", "Peers, ms"], lines)
        + f"\n\n{setting_line(record)}"
    }


def setting_line(record):
    setting = record["setting"]
    return f"{setting['processor']}; {'; '.join(setting['proxbase'][:2])}. {versions(record)}"


def versions(record):
    return ", ".join(map(" ".join, record["setting"]["versions"].items())) + "."


def sections(record):
    rows = record["rows"]
    headline = [
        row for row in rows if row["cell"] and row["cell"][1:] == ["prox", "1e5", "float64"]
    ]
    single = [row for row in rows if not row["cell"]]
    whole = {row.name for row in families()["solvers"].ROWS}
    solvers = [row for row in single if row["name"] in whole]
    return {
        "versions": versions(record),
        "tally": tally(rows),
        "solvers": one_by_one(solvers),
        "published": against_published(rows),
        "headline": one_by_one(headline),
        "functions": by_function(rows, "python", SIZES),
        "cpp": by_function(rows, "cpp", ("10", "1e3")),
        "others": one_by_one([row for row in single if row not in solvers]),
        "avx2": avx2_losses(rows),
        "memory": peaks(record["memory"]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", nargs="?", type=Path, default=ROOT / "build/bench.json")
    parser.add_argument(
        "--into", metavar="TABLE", help="write a filtered run into this table alone"
    )
    options = parser.parse_args()
    record = json.loads(options.json.read_text(encoding="utf-8"))
    page = ROOT / "docs/performance.md"
    text = page.read_text(encoding="utf-8")
    is_full = not options.into and record["rows"][0]["name"] in all_rows()
    if options.into:
        tables = {options.into: f"{one_by_one(record['rows'])}\n\n{setting_line(record)}"}
    else:
        tables = (sections if is_full else race_sections)(record)
    for name, content in tables.items():
        block = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
        text = re.sub(block, rf"\g<1>\n{content}\n\n\2", text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")
    if is_full:
        draw({row["name"]: times(row) for row in record["rows"]}, ROOT / "docs/performance.svg")


if __name__ == "__main__":
    main()
