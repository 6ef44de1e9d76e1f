"""Times statements against each other on the same inputs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

import proxbase as pb

OURS = "proxbase"
COPY = "copy"


@dataclass(frozen=True)
class Call:
    """An expression of `x` and `out`, and the code that prepares it, as for `timeit`."""

    code: str
    setup: str = ""
    # Run before the check alone, to bring a peer's `result` into the form of ours.
    compare: str | None = "result"
    threads: int | None = None


@dataclass(frozen=True)
class AtMost:
    """Our time is at most `factor` times that of a contender."""

    factor: float
    of: str = COPY

    def judge(self, times):
        ratio = times[OURS] / times[self.of]
        return ratio, ratio <= self.factor, f"{ratio:.2f}× {self.of} (≤ {self.factor:g})"


@dataclass(frozen=True)
class Faster:
    """We are at least `factor` times as fast as a contender, or as the fastest peer."""

    factor: float
    than: str | None = None

    @property
    def of(self):
        return self.than or OURS

    def judge(self, times):
        rival = self.than or min(times.keys() - {OURS, COPY} or {OURS}, key=times.get)
        ratio = times[rival] / times[OURS]
        return ratio, ratio >= self.factor, f"{ratio:.2f}× faster than {rival} (≥ {self.factor:g})"


@dataclass(frozen=True)
class Row:
    name: str
    # Draws one input from a random generator, or with `sequence`, the list of all in their order.
    draw: Callable
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)
    targets: tuple = ()
    # Code that every contender's setup may build on. It sees np, pb, rng and the first input x.
    setup: str = ""
    sequence: bool = False
    # The largest difference from a peer's result, relative to its largest entry.
    tolerance: float = 1e-9
    # For proxbase and for BLAS; None leaves both at their defaults.
    threads: int | None = 1
    quick: bool = True


def normal(shape, dtype=np.float64):
    return lambda rng: rng.standard_normal(shape, dtype)


def prox(function, gamma="1.0", method="prox"):
    return Call(f"f.{method}(x, {gamma}, out=out)", f"f = pb.{function}")


def draw_inputs(row):
    """Enough inputs that no branch predictor can learn them."""
    rng = np.random.default_rng(2)
    first = row.draw(rng)
    if row.sequence:
        return first
    count = int(np.clip(400_000 // max(1, np.size(first)), 2, 512))
    return [first] + [row.draw(rng) for _ in range(count - 1)]


class Contender:
    def __init__(self, call, shared, inputs, threads):
        self.call, self.inputs, self.threads = call, inputs, call.threads or threads
        self.names = shared | {"rng": np.random.default_rng(1)}
        exec(call.setup, self.names)
        loop = f"def loop(inputs, out):\n for x in inputs: result = {call.code}\n return result"
        exec(loop, self.names)
        self.samples = []

    def run(self, inputs):
        pb.set_num_threads(self.threads)
        start = time.perf_counter()
        result = self.names["loop"](inputs, self.names["out"])
        return (time.perf_counter() - start) / len(inputs), result

    def result(self):
        self.names["result"] = self.run(self.inputs[:1])[1]
        return np.array(eval(self.call.compare, self.names), dtype=np.float64)

    def calibrate(self, seconds):
        each = self.run(self.inputs)[0]
        self.batch = self.inputs * max(1, int(seconds / (each * len(self.inputs))))

    def sample(self):
        self.samples.append(self.run(self.batch)[0])


def check_agreement(row, contenders):
    expected = contenders[OURS].result()
    for name, contender in contenders.items():
        if name != OURS and contender.call.compare:
            error = np.abs(contender.result().reshape(expected.shape) - expected).max(initial=0)
            if not error <= row.tolerance * np.abs(expected).max(initial=1):
                raise AssertionError(f"{row.name}: {name} differs from proxbase by {error:.2e}")


def measure(row, seconds, default_threads):
    """The samples, in seconds a call, of each contender, and the names of the missing peers."""
    inputs = draw_inputs(row)
    shared = {"np": np, "pb": pb, "rng": np.random.default_rng(1), "x": inputs[0]}
    shared["out"] = np.empty_like(inputs[0])
    calls = {OURS: row.ours, COPY: Call("copyto(out, x)", "copyto = np.copyto", None)} | row.peers
    contenders, missing = {}, []
    exec(row.setup, shared)
    for name, call in calls.items():
        try:
            contenders[name] = Contender(call, shared, inputs, row.threads or default_threads)
        except ModuleNotFoundError:
            missing.append(name)
    with threadpool_limits(row.threads):
        check_agreement(row, contenders)
        for contender in contenders.values():
            contender.calibrate(0.002)
        # Contenders take turns, so that a busy spell of the machine slows them alike.
        deadline = time.perf_counter() + seconds
        while len(contenders[OURS].samples) < 5 or time.perf_counter() < deadline:
            for contender in contenders.values():
                contender.sample()
    return {name: contender.samples for name, contender in contenders.items()}, missing
