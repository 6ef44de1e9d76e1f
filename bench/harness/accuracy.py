"""Races of whole solvers, each at the loosest setting that brings it to the same accuracy."""

import json
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

import proxbase as pb
from harness.goals import OURS, Verdict, fastest, lead
from harness.measure import VERY_SLOW, Result, on_one_core, summary, take_turns

# Of the objective at every level, above the best that is known, relative to that at the start.
ACCURACY = 1e-6
# A peer that takes so many times as long as the fastest one is neither tuned further nor rerun.
HOPELESS = 3
MOST_SECONDS = 60


def decades(last):
    return [10.0**-k for k in range(1, last + 1)]


@dataclass(frozen=True)
class Solver:
    # Takes the problem and a setting.
    solve: Callable
    # The settings, from the loosest.
    ladder: Sequence = tuple(decades(10))


PROXBASE = Solver(lambda problem, tol: problem.solve(tol), decades(12))


@dataclass
class Entrant:
    solver: Solver
    problem: object
    # The seconds and the objectives at each setting that has been tried.
    tried: list = field(default_factory=list)
    rung: int = 0
    warm: bool = False

    def seconds(self, calls):
        """Of the processor, which other programs disturb less than they do the clock's."""
        if not self.warm:
            # The first call may import a package, or run a compiler.
            self.solver.solve(self.problem, self.solver.ladder[0])
            self.warm = True
        start = time.process_time()
        for _ in range(calls):
            self.solution = self.solver.solve(self.problem, self.solver.ladder[self.rung])
        return time.process_time() - start

    def attempt(self, rung):
        self.rung = rung
        return self.seconds(1), self.problem.objective(self.solution).tolist()

    def climb(self, goal, cap):
        """Stops at the first accurate setting and returns None, or says why there is none."""
        for rung in range(len(self.solver.ladder)):
            if rung == len(self.tried):
                self.tried.append(self.attempt(rung))
            seconds, objectives = self.tried[rung]
            if np.all(objectives <= goal):
                self.rung = rung
                return None
            if seconds > cap:
                return f"not accurate after {seconds:.1f} s"
        return "not accurate at its tightest"


@dataclass(frozen=True)
class Race:
    name: str
    problem: Callable
    # The first, at its tightest, is the reference that every other run may improve on.
    peers: dict[str, Solver]
    lead: float = 2
    # Other ways to store X, which proxbase is also timed on.
    layouts: tuple = ()
    # The race at a tenth of the size.
    after: str | None = None
    # The peers that are left out, and why.
    excused: dict = field(default_factory=dict)
    ours: Solver = PROXBASE

    def tune(self, entrants, record, slack, result):
        """Drops those that cannot run, or are not accurate in time, and returns the goal."""
        best = np.array(record["best"])
        while True:
            quickest, result.missing = MOST_SECONDS / HOPELESS, {}
            for name, entrant in entrants.items():
                cap = max(1, HOPELESS * quickest) if name in self.peers else MOST_SECONDS
                try:
                    excuse = entrant.climb(best + slack, cap)
                except ModuleNotFoundError:
                    excuse = "not installed"
                if excuse:
                    result.missing[name] = excuse
                elif name in self.peers:
                    quickest = min(quickest, entrant.tried[entrant.rung][0])
            lowest = np.fmin.reduce([best, *(v for e in entrants.values() for _, v in e.tried)])
            if np.array_equal(lowest, best):
                break
            best = lowest
        record["best"] = best.tolist()
        for name in self.peers.keys() - result.missing.keys():
            seconds = entrants[name].tried[entrants[name].rung][0]
            if seconds > max(VERY_SLOW, HOPELESS * quickest):
                result.missing[name] = f"{seconds:.1f} s when tuned"
        for name in result.missing:
            del entrants[name]
        return best + slack

    def entrants(self, problem, record):
        """Only the peers' attempts are remembered, since proxbase is what changes."""
        found = {OURS: Entrant(self.ours, problem)}
        found |= {name: Entrant(self.ours, problem.stored_as(name)) for name in self.layouts}
        for name, peer in self.peers.items():
            found[name] = Entrant(peer, problem, record.setdefault(name, []))
        if "best" not in record:
            record["best"] = found[next(iter(self.peers))].attempt(-1)[1]
        return found

    def measure(self, bench, cache):
        """`cache` is a JSON file of the attempts, which spares later runs the search."""
        result = bench.results[self.name] = Result(self.name, None)
        records = json.loads(cache.read_text()) if cache.exists() else {}
        pb.set_num_threads(1)
        with bench.blas.limit(limits=1), on_one_core(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a loose setting is judged by its objective alone
            problem = self.problem()
            scale = problem.objective(problem.start())
            # Other data give another key.
            mark = problem.objective(problem.start() / 2 + 1e-4).sum()
            record = records.setdefault(f"{self.name} {mark:.9g}", {})
            entrants = self.entrants(problem, record)
            goal = self.tune(entrants, record, ACCURACY * scale, result)
            cache.parent.mkdir(parents=True, exist_ok=True)
            cache.write_text(json.dumps(records))
            # The attempts of proxbase are from this run, so the accurate one is a sample too.
            known = {n: e.tried[e.rung][0] for n, e in entrants.items() if n not in self.peers}
            known = {name: seconds for name, seconds in known.items() if seconds > VERY_SLOW}
            for name, samples in take_turns(entrants, 50 * bench.seconds, known).items():
                entrant = entrants[name]
                excess = np.max((entrant.problem.objective(entrant.solution) - goal) / scale)
                if excess <= 0:
                    result.timings[name] = summary(samples)
                    result.timings[name]["setting"] = entrant.solver.ladder[entrant.rung]
                else:
                    result.disagreeing[name] = float(excess + ACCURACY)
        result.missing |= self.excused
        result.verdicts = self.judge(result.times, bench.results.get(self.after))
        return result

    def judge(self, times, smaller):
        own = {OURS, *self.layouts}
        if not own <= times.keys():
            return {"python": [Verdict(False, "lead", 0, "an accurate solver", self.lead)]}
        verdicts = {}
        if rival := fastest(times, self.peers.keys()):
            verdicts["python"] = [lead(times, rival, self.lead)]
        if self.layouts:
            ratio = max(map(times.get, own)) / min(map(times.get, own))
            verdicts["layouts"] = [Verdict(ratio <= 2, "cost", ratio, "the best layout", 2)]
        if rival and smaller and smaller.verdicts.get("python"):
            # To grow no faster than the peers is to keep the lead.
            ratio = smaller.verdicts["python"][0].ratio / verdicts["python"][0].ratio
            verdicts["growth"] = [Verdict(ratio <= 1, "cost", ratio, "the peers' growth", 1)]
        return verdicts
