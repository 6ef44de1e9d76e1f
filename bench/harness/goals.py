"""What a row's times should show. Every goal is a ratio within one run."""

from dataclasses import dataclass

OURS, CPP = "proxbase", "proxbase C++"
COPY, CPP_COPY, FLOOR = "copy", "copy C++", "floor"
OPERATORS, BASE = "ProximalOperators.jl", "ProximalBase.jl"
# Other calls of proxbase that a row may be compared with. They are no peers.
SPELLINGS = {"plain", "other axis"}
OWN = {OURS, CPP, "prox", "one thread", "dense", "unwrapped"} | SPELLINGS

LEAD, NEAR_FLOOR = 2, 1.25
# A lead from here up is a draw, given how much times vary.
DRAW = 0.9


@dataclass(frozen=True)
class Verdict:
    met: bool
    # "lead": the rival's time over ours. "cost": ours over the rival's.
    kind: str
    ratio: float
    rival: str
    wanted: float

    def __str__(self):
        if self.kind == "lead":
            return f"{self.ratio:.2f}× as fast as {self.rival} (≥ {self.wanted:g})"
        return f"{self.ratio:.2f}× {self.rival} (≤ {self.wanted:g})"


def lead(times, rival, wanted, ours=OURS):
    ratio = times[rival] / times[ours]
    return Verdict(ratio >= wanted, "lead", ratio, rival, wanted)


def cost(times, rival, wanted, ours=OURS):
    ratio = times[ours] / times[rival]
    return Verdict(ratio <= wanted, "cost", ratio, rival, wanted)


def peers_in(times):
    return times.keys() - OWN - {COPY, CPP_COPY, FLOOR}


def fastest(times, among):
    return min(among & times.keys(), key=times.get, default=None)


def lead_or_floor(times, rival, wanted, floor=FLOOR, ours=OURS):
    """Met by either; shown as the lead unless only the floor meets it, or there is no rival."""
    near = cost(times, floor, NEAR_FLOOR, ours)
    if rival is None:
        return near
    ahead = lead(times, rival, wanted, ours)
    return near if near.met and not ahead.met else ahead


@dataclass(frozen=True)
class AtMost:
    """Our time is at most `factor` times that of a contender."""

    factor: float
    of: str = COPY

    def judge(self, times):
        return cost(times, self.of, self.factor) if self.of in times else None


@dataclass(frozen=True)
class Faster:
    """We are at least `factor` times as fast as a contender, or as the fastest peer."""

    factor: float
    than: str | None = None

    def judge(self, times):
        rival = self.than or fastest(times, rivals(times))
        return lead(times, rival, self.factor) if rival in times else None


@dataclass(frozen=True)
class NearBestSpelling:
    """Our time is at most twice that of the quickest other way to ask proxbase for the same."""

    def judge(self, times):
        return cost(times, fastest(times, SPELLINGS), 2)


@dataclass(frozen=True)
class Published:
    """Twice the speed-up over ProximalOperators.jl that ProximalBase.jl 0.5 published."""

    factor: float

    def judge(self, times):
        return lead_or_floor(times, OPERATORS, LEAD * self.factor) if OPERATORS in times else None


def rivals(times):
    """The peers of a call from Python. Where C++ ran, it is C++ that meets Julia."""
    return peers_in(times) - ({OPERATORS, BASE} if CPP in times else set())


def judge(targets, times, one_call=False):
    """The verdicts on a row, by what they are about.

    Where both sides make `one_call` of a library, or one pass over memory, a draw is the floor.
    """
    own = [target.judge(times) for target in targets if not isinstance(target, Published)]
    wanted = DRAW if one_call else LEAD
    rival = fastest(times, rivals(times))
    verdicts = {"python": list(filter(None, own)) or [lead_or_floor(times, rival, wanted)]}
    if CPP in times and (julia := fastest(times, {OPERATORS, BASE})):
        verdicts["cpp"] = [lead_or_floor(times, julia, wanted, CPP_COPY, CPP)]
    for target in targets:
        if isinstance(target, Published) and (verdict := target.judge(times)):
            verdicts["published"] = [verdict]
    return verdicts
