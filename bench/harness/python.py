"""Contenders in Python: in this process, or in one that loads another instruction set."""

import multiprocessing
import os
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

import proxbase as pb
from harness.row import all_rows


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


class OtherModule:
    """proxbase with PROXBASE_ISA set. It draws the same inputs from the same seeds."""

    current = None

    def __init__(self, isa):
        spawn = multiprocessing.get_context("spawn")
        self.process = ProcessPoolExecutor(1, spawn)
        with mock.patch.dict(os.environ, PROXBASE_ISA=isa):
            self.process.submit(self.start).result()

    @staticmethod
    def start():
        all_rows()
        threadpool_limits(1)

    @classmethod
    def enter(cls, name):
        row = all_rows()[name]
        cls.current = PythonContender(row.ours, *row.prepare(), threads=1)

    @classmethod
    def run(cls, method, *arguments):
        return getattr(cls.current, method)(*arguments)

    def contender(self, row):
        self.process.submit(self.enter, row.name).result()
        return self

    def seconds(self, calls):
        return self.process.submit(self.run, "seconds", calls).result()

    def result(self):
        return self.process.submit(self.run, "result").result()

    def allocated(self):
        return self.process.submit(self.run, "allocated").result()

    def close(self):
        self.process.shutdown()
