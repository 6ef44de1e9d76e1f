"""Contenders in Julia and C++. Each language is one process, which answers over its pipes.

A request is a line of tab-separated words, and so is its answer, which starts with "ok" or "error".
The bytes of an array follow its line, in column-major order.

    array NAME DTYPE EXTENT...     stores an array
    inputs DTYPE COUNT EXTENT...   stores the inputs, one after another
    prepare WHO ORACLE FUNCTION    builds a contender
    seconds WHO CALLS              → the time of so many calls, on the next inputs in turn
    result WHO                     → a number of bytes, and the last result in the inputs' precision
    allocated WHO                  → the bytes that one call allocates
"""

import ast
import os
import re
import subprocess
from pathlib import Path

import numpy as np

from harness.goals import BASE, CPP, CPP_COPY, OPERATORS


class UnavailableError(Exception):
    """A contender cannot run a row."""


class Worker:
    def __init__(self, command, **options):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.loaded = (None, None)

    def ask(self, *words, arrays=()):
        self.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        for array in arrays:
            self.process.stdin.write(np.ravel(array, order="F").data)
        self.process.stdin.flush()
        status, *answer = self.process.stdout.readline().decode().rstrip("\n").split("\t")
        if status == "error":
            raise UnavailableError(*answer)
        if status != "ok":
            raise RuntimeError(f"{self.process.args[0]} stopped answering")
        return answer

    def store(self, name, value):
        array = np.asarray(value)
        self.ask("array", name, array.dtype.name, *array.shape, arrays=[array])

    def load(self, inputs, shape=None):
        if self.loaded[0] is not inputs or self.loaded[1] != shape:
            first = inputs[0].reshape(shape or inputs[0].shape)
            self.ask("inputs", first.dtype.name, len(inputs), *first.shape, arrays=inputs)
            self.loaded = (inputs, shape)

    def close(self):
        self.process.communicate()


class WorkerContender:
    def __init__(self, worker, name, oracle, function, like):
        self.worker, self.name, self.like = worker, name, like
        worker.ask("prepare", name, oracle, function)

    def seconds(self, calls):
        return float(*self.worker.ask("seconds", self.name, calls))

    def result(self):
        size = int(*self.worker.ask("result", self.name))
        entries = np.frombuffer(self.worker.process.stdout.read(size), self.like.dtype)
        if self.name == CPP_COPY:
            return None
        return entries.reshape(self.like.shape, order="F") if entries.size > 1 else entries

    def allocated(self):
        return int(*self.worker.ask("allocated", self.name))


class JuliaWorker(Worker):
    def __init__(self, program, project=None):
        driver = Path(__file__).parents[1] / "julia" / "driver.jl"
        options = [f"--project={project}"] if project else []
        command = [program, "--startup-file=no", "--threads=1", "-O3", *options, driver]
        super().__init__(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        words = self.ask("versions")
        self.versions = dict(zip(words[::2], words[1::2], strict=True))

    def constructors(self, julia):
        """By package, under the names of the release that is installed."""
        early = self.versions.get(BASE, "").startswith("0.3")
        found = {OPERATORS: julia.operators, BASE: julia.early_base if early else julia.base}
        return {package: function for package, function in found.items() if function}

    def contender(self, package, row, inputs, names):
        if package not in self.versions:
            raise UnavailableError("not installed")
        function = self.constructors(row.julia)[package]
        self.load(inputs, row.julia.shape if package == OPERATORS else None)
        for word in set(re.findall(r"\w+", function)):
            if isinstance(names.get(word), np.ndarray | np.number | int | float):
                self.store(word, names[word])
        return WorkerContender(self, package, row.oracle, function, inputs[0])


class CppWorker(Worker):
    def contender(self, name, row, inputs, names):
        self.load(inputs)
        arguments = []
        function = outline(ast.parse(f"pb.{row.cpp}", mode="eval").body, arguments)
        for position, argument in enumerate(arguments):
            self.store(position, np.asarray(eval(argument, names), dtype=np.float64))
        oracle = row.oracle if name == CPP else "copy"
        return WorkerContender(self, name, oracle, function, inputs[0])


def outline(node, arguments):
    """Spells pb.Tilt(pb.NormL1(2), c) as Tilt(NormL1(_),_), and collects 2 and c."""
    if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("pb."):
        parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        return f"{node.func.attr}({','.join(outline(part, arguments) for part in parts)})"
    arguments.append(ast.unparse(node))
    return "_"
