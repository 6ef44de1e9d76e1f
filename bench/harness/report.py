"""The results as lines for the terminal, and as JSON."""

import json
import platform
import re
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from importlib import metadata
from io import StringIO
from pathlib import Path

import proxbase as pb
from harness.goals import COPY, FLOOR, OURS

PYTHON_PEERS = ("numpy", "scipy", "pyproximal", "skglm", "copt", "condat-tv", "scikit-image")
SOLVER_PEERS = ("scikit-learn", "adelie", "celer", "sortedl1", "gglasso")
ABOUT = {"cpp": "C++ ", "published": "against 0.5: "}
HEADER = f"{'':56}{'µs':>9} {'IQR':>4}  goals | others' µs [bytes allocated]"


def microseconds(seconds):
    value = seconds * 1e6
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(timing):
    low, high = timing["quartiles"]
    return f"{(high - low) / timing['median']:.0%}" if timing["samples"] > 2 else "–"


def other(name, timing):
    # A Python call costs a few hundred bytes of objects, whatever it computes.
    allocates = (timing["allocated"] or 0) > 1000
    return f"{name} {microseconds(timing['median'])}" + f" [{timing['allocated']}]" * allocates


def line(result):
    ours = result.timings.get(OURS)
    goals = [
        f"{ABOUT.get(about, '')}{verdict}" + " MISS" * (not verdict.met)
        for about, verdicts in result.verdicts.items()
        for verdict in verdicts
    ]
    hidden = {OURS, FLOOR} if result.timings.get(FLOOR) is result.timings.get(COPY) else {OURS}
    others = [other(name, t) for name, t in result.timings.items() if name not in hidden]
    others += [f"{name} missing ({why})" for name, why in result.missing.items()]
    others += [f"{name} DISAGREES by {gap:.1e}" for name, gap in result.disagreeing.items()]
    figures = f"{microseconds(ours['median']):>9} {spread(ours):>4}" if ours else ""
    return f"{result.name:56}{figures:14}  {', '.join(goals)} | {', '.join(others)}"


def misses(result):
    return any(not verdict.met for verdicts in result.verdicts.values() for verdict in verdicts)


def processor():
    with suppress(OSError, TypeError):
        return re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    return platform.processor()


def setting(bench):
    """What ran, and on what."""
    with redirect_stdout(StringIO()) as configuration:
        pb.show_config()
    versions = {"Python": platform.python_version()}
    for peer in PYTHON_PEERS + SOLVER_PEERS:
        with suppress(metadata.PackageNotFoundError):
            versions[peer] = metadata.version(peer)
    versions |= bench.julia.versions if bench.julia else {}
    absent = [
        name
        for name in (*PYTHON_PEERS, "ProximalOperators.jl", "ProximalBase.jl")
        if name not in versions
    ]
    absent += ["proxbase in C++"] * (not bench.cpp)
    return {
        "processor": processor(),
        "proxbase": configuration.getvalue().splitlines(),
        "versions": versions,
        "missing": absent,
    }


def save(path, setting, results, memory):
    path.parent.mkdir(parents=True, exist_ok=True)
    record = {"setting": setting, "rows": list(map(asdict, results)), "memory": memory}
    path.write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")
