"""Write a full run's results into docs/performance.md, its chart and its data file."""

import argparse
import csv
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from causes import CAUSES, UNREAD
from harness.chart import draw
from harness.goals import BASE, COPY, CPP, DRAW, FLOOR, OPERATORS, OURS, Verdict, fastest, rivals
from harness.report import ABOUT, microseconds, spread
from harness.row import all_rows, families
from races import DENSE, SPARSE, TENTHS

DOCS = Path(__file__).parents[1] / "docs"
PATHS = "(lasso|elastic net|logistic|group lasso) path"
FAMILIES = {
    "separable": "Separable functions",
    "vectors": "Norms, sets, groups and ordered penalties",
    "steps": "A step for each entry",
    "cones_and_unions": "Cones and unions",
    "calculus": "Wrappers and sums",
    "smooth": "Losses and quadratics",
    "sparse": "Sparse matrices",
    "spectral": "Spectral functions",
    "complex": "Complex arrays",
    "images": "Images",
    "solvers": "Solvers written in Python",
}


@dataclass(frozen=True)
class Lead:
    """The time of a row's fastest peer over ours."""

    name: str
    size: str | None
    ratio: float

    @property
    def is_tiny(self):
        return self.size in ("10", "1e3")


def table(header, lines, aligned="--:"):
    """The columns after the first are `aligned`, by default to the right."""
    rule = ["---"] + [aligned] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def times(row):
    return {name: timing["median"] for name, timing in row["timings"].items()}


def verdicts(row, about):
    return [Verdict(**verdict) for verdict in row["verdicts"].get(about, ())]


def marked(text, verdict):
    return text if verdict.met else f"**{text} ✗**"


def in_full(row, about):
    return "; ".join(marked(str(verdict), verdict) for verdict in verdicts(row, about))


def contest(row, ours):
    """The fastest of the peers that meet this contender, and our lead over it."""
    found = times(row)
    peer = fastest(found, rivals(found) if ours == OURS else {OPERATORS, BASE})
    return (peer, found[peer] / found[ours]) if peer and ours in found else (None, None)


def leads(rows, ours=OURS):
    ratios = ((row, contest(row, ours)[1]) for row in rows)
    prefix = "C++ " * (ours == CPP)
    return [
        Lead(prefix + row["name"], row["cell"] and row["cell"][2], ratio)
        for row, ratio in ratios
        if ratio
    ]


def times_over(ratio):
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 3 else 2}f}×"


def worst(found):
    least = min(found, key=lambda lead: lead.ratio)
    return f"{times_over(least.ratio)}, `{least.name.removeprefix('C++ ')}`"


def by_family(rows):
    rows = [row for row in rows if not re.match(UNREAD, row["name"])]

    def of(family):
        names = {row.name for row in families()[family].ROWS}
        return [lead for lead in leads(rows) if lead.name in names]

    groups = {
        title: [lead for lead in of(family) if not lead.is_tiny]
        for family, title in FAMILIES.items()
    }
    groups["**All of the above**"] = [lead for found in groups.values() for lead in found]
    groups["Short fibers"] = of("spellings")
    groups["Up to 10³ entries, from Python"] = [lead for lead in leads(rows) if lead.is_tiny]
    for size, title in (("10", "10"), ("1e3", "10³")):
        in_cpp = [lead for lead in leads(rows, CPP) if lead.size == size]
        groups[f"{title} entries, from C++ against Julia"] = in_cpp
    lines = [
        [title, str(len(found)), times_over(geometric_mean(v.ratio for v in found)), worst(found)]
        for title, found in groups.items()
        if found
    ]
    return table(["", "Rows", "Lead", "Worst row"], lines)


def losses(rows):
    """A line for each cause, and one for each row that has none."""
    by_cause = defaultdict(list)
    for lead in leads(rows) + leads(rows, CPP):
        if lead.ratio < DRAW:
            known = (cause for pattern, cause in CAUSES.items() if re.search(pattern, lead.name))
            by_cause[next(known, (f"`{lead.name}`", ""))].append(lead)
    lines = [[what, str(len(found)), worst(found), why] for (what, why), found in by_cause.items()]
    return table(["", "Rows", "Worst row", "Why"], lines, aligned="---")


def data_line(row, memory):
    found = times(row)
    (peer, lead), (julia, cpp_lead) = contest(row, OURS), contest(row, CPP)
    is_headline = row["cell"] and row["cell"][1:] == ["prox", "1e5", "float64"]

    def time(name):
        return f"{found[name] * 1e6:.4g}" if name in found else ""

    return {
        "row": row["name"],
        "proxbase µs": time(OURS),
        "IQR": spread(row["timings"][OURS]),
        "copy µs": time(COPY),
        "floor µs": time(FLOOR),
        "fastest peer": peer,
        "peer µs": time(peer),
        "lead": lead and f"{lead:.3g}",
        "C++ µs": time(CPP),
        "Julia µs": time(julia),
        "C++ lead": cpp_lead and f"{cpp_lead:.3g}",
        "one call": "yes" * all_rows()[row["name"]].one_call,
        "peak memory": (is_headline and memory.get(row["cell"][0])) or "",
        "goals": "; ".join(
            f"{ABOUT.get(about, '')}{verdict}" + " ✗" * (not verdict.met)
            for about in row["verdicts"]
            for verdict in verdicts(row, about)
        ),
    }


def write_data(record, path):
    memory = {entry["function"]: f"{entry['ratios'][1]:.1f}" for entry in record["memory"]}
    lines = [data_line(row, memory) for row in record["rows"]]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, lines[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)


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
    ratios = [verdict.ratio for row in paths for verdict in verdicts(row, "python")]
    mean = geometric_mean(ratios)
    verdict = Verdict(mean >= 3, "lead", mean, "the fastest peer", 3)
    lines = map(race_line, record["rows"])
    return {
        "races": f"Geometric mean of the {len(ratios)} paths of the first four kinds: "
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
    return {"families": by_family(rows), "losses": losses(rows), "setting": setting_line(record)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", nargs="?", type=Path, default=DOCS.parent / "build/bench.json")
    options = parser.parse_args()
    record = json.loads(options.json.read_text(encoding="utf-8"))
    page = DOCS / "performance.md"
    text = page.read_text(encoding="utf-8")
    of_oracles = record["rows"][0]["name"] in all_rows()
    tables = (sections if of_oracles else race_sections)(record)
    for name, content in tables.items():
        block = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
        text = re.sub(block, rf"\g<1>\n{content}\n\n\2", text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")
    if of_oracles:
        draw({row["name"]: times(row) for row in record["rows"]}, DOCS / "performance.svg")
        write_data(record, DOCS / "performance.csv")


if __name__ == "__main__":
    main()
