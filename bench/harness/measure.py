"""Runs a row: checks that its contenders agree, then times them in turns."""

import os
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

import proxbase as pb
from harness.goals import (
    BASE,
    COPY,
    CPP,
    CPP_COPY,
    FLOOR,
    OPERATORS,
    OURS,
    fastest,
    judge,
    peers_in,
)
from harness.python import PythonContender
from harness.row import Floor
from harness.workers import CppWorker, JuliaWorker, UnavailableError

SAMPLE_SECONDS = 1e-3
SLOW, VERY_SLOW = 0.01, 0.3
# The threads of OpenBLAS spin for a while after a call, and would take a core from the next turn.
REST = 0.25
# A contender that has used up so many seconds needs only so many samples.
ENOUGH = ((0, 7), (0.03, 3), (VERY_SLOW, 1))


@dataclass
class Result:
    name: str
    cell: tuple | None
    # By contender: the median of seconds a call, its quartiles, the samples and the bytes a call.
    timings: dict = field(default_factory=dict)
    first_calls: dict = field(default_factory=dict)
    missing: dict = field(default_factory=dict)
    disagreeing: dict = field(default_factory=dict)
    verdicts: dict = field(default_factory=dict)

    @property
    def times(self):
        return {name: timing["median"] for name, timing in self.timings.items()}


@contextmanager
def on_one_core():
    """The cores of a shared host differ in speed by the second, so contenders use the same one.

    Processes that start meanwhile stay there. Only Linux offers this.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def difference(result, expected):
    """The largest, relative to the largest entry or to 1. NaN if either has one."""
    result = result.reshape(expected.shape)
    if np.array_equal(result, expected):
        return 0.0
    gap = result - expected
    return float(max(gap.max(), -gap.min()) / max(expected.max(), -expected.min(), 1))


def calibrate(contender):
    """How many calls fill a sample, and the time of one. This also warms the contender up."""
    calls = 1
    while (seconds := contender.seconds(calls)) < SAMPLE_SECONDS / 2:
        calls = max(2 * calls, min(100 * calls, int(calls * SAMPLE_SECONDS / (seconds + 1e-9))))
    return calls, seconds / calls


def take_turns(contenders, seconds, known, rest=0.0):
    """Samples in seconds a call. Turns let a busy spell of the machine slow all alike."""
    calls, samples, brief = {}, {}, set()
    for name, contender in contenders.items():
        calls[name], each = (1, known[name]) if name in known else calibrate(contender)
        # The call that was checked has warmed a slow contender up, so this one counts.
        samples[name] = [each] if each > SLOW else []
        if each < SLOW / 2:
            brief.add(name)
    deadline = time.perf_counter() + seconds

    def is_due(name):
        spent = calls[name] * sum(samples[name])
        enough = any(spent >= after and len(samples[name]) >= count for after, count in ENOUGH)
        return not enough or (time.perf_counter() < deadline and spent < seconds)

    while due := list(filter(is_due, contenders)):
        for name in due:
            if rest:
                time.sleep(rest)
            # A process that has waited for its turn wakes to cold caches, which a brief call feels.
            if name in brief:
                contenders[name].seconds(calls[name])
            samples[name].append(contenders[name].seconds(calls[name]) / calls[name])
    return samples


def summary(samples):
    low, median, high = np.percentile(samples, [25, 50, 75]).tolist()
    return {"median": median, "quartiles": [low, high], "samples": len(samples), "allocated": None}


@dataclass
class Bench:
    seconds: float
    julia: JuliaWorker | None = None
    cpp: CppWorker | None = None
    default_threads: int = field(default_factory=pb.get_num_threads)
    blas: ThreadpoolController = field(default_factory=ThreadpoolController)
    results: dict = field(default_factory=dict)

    def entrants(self, row, inputs, names):
        """A function that makes each contender, ours first."""
        calls = {OURS: row.ours, COPY: Floor.COPY.call} | row.peers
        if row.floor is not Floor.COPY:
            calls[FLOOR] = row.floor.call
        threads = row.threads or self.default_threads
        makers = {
            name: partial(PythonContender, call, inputs, names, threads)
            for name, call in calls.items()
        }
        if self.julia and row.julia:
            for package in self.julia.constructors(row.julia):
                makers[package] = partial(self.julia.contender, package, row, inputs, names)
        if self.cpp and row.cpp and makers.keys() & {OPERATORS, BASE}:
            for name in (CPP, CPP_COPY):
                makers[name] = partial(self.cpp.contender, name, row, inputs, names)
        if earlier := self.results.get(row.after):
            slower = peers_in(makers) - {fastest(earlier.times, peers_in(earlier.times))}
            makers = {name: make for name, make in makers.items() if name not in slower}
        return makers

    def agreeing(self, row, result):
        """The contenders whose first call gives our result. The others are noted in `result`."""
        contenders = {}
        inputs, names = row.prepare()
        for name, make in self.entrants(row, inputs, names).items():
            try:
                contender = make()
                names["out"].fill(np.nan)  # or a peer could pass with another's result
                result.first_calls[name] = contender.seconds(1)
            except (ModuleNotFoundError, UnavailableError) as error:
                result.missing[name] = str(error)
                continue
            computed = contender.result()
            if name == OURS:
                expected = computed
            elif (
                computed is not None
                and not (gap := difference(computed, expected)) <= row.tolerance
            ):
                result.disagreeing[name] = gap
                continue
            contenders[name] = contender
        return contenders

    def measure(self, row):
        result = self.results[row.name] = Result(row.name, row.cell)
        with (
            self.blas.limit(limits=row.threads),
            on_one_core() if row.threads == 1 else nullcontext(),
        ):
            contenders = self.agreeing(row, result)
            # A slow peer that a smaller row has compiled is not run a second time.
            first = result.first_calls
            known = {p: first[p] for p in peers_in(first) if row.after and first[p] > VERY_SLOW}
            # Rows with a target of their own are the ones that are quoted.
            seconds = self.seconds * (4 if row.targets else 1)
            samples = take_turns(contenders, seconds, known, REST * (row.threads != 1))
            for name, each in samples.items():
                timing = result.timings[name] = summary(each)
                if timing["median"] < SLOW / 4:
                    timing["allocated"] = contenders[name].allocated()
        result.timings.setdefault(FLOOR, result.timings[COPY])
        result.verdicts = judge(row.targets, result.times, row.one_call)
        return result
