"""A contender that is an expression in Python."""

import time
import tracemalloc
from itertools import cycle, islice

import numpy as np

import proxbase as pb


class PythonContender:
    def __init__(self, call, inputs, shared, threads):
        self.call, self.inputs, self.threads = call, inputs, call.threads or threads
        self.turns = cycle(inputs)
        self.names = shared | {"rng": np.random.default_rng(1)}
        exec(call.setup, self.names)
        loop = f"def loop(inputs, out):\n for x in inputs: result = {call.code}\n return result"
        exec(loop, self.names)

    def seconds(self, calls):
        """The time of so many calls, on the next inputs in turn."""
        pb.set_num_threads(self.threads)
        batch = list(islice(self.turns, calls))
        start = time.perf_counter()
        self.names["result"] = self.names["loop"](batch, self.names["out"])
        return time.perf_counter() - start

    def result(self):
        """That of the last call, or None if it is not comparable."""
        return self.call.compare and np.array(eval(self.call.compare, self.names))

    def allocated(self):
        """The peak of one call, in bytes of Python's and NumPy's heaps."""
        x, out, loop = [next(self.turns)], self.names["out"], self.names["loop"]
        tracemalloc.start()
        loop(x, out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak
