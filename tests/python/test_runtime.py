"""Threads, processes, instruction sets and the functions of the package."""

import inspect
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import proxbase as pb
from case import documented_classes, example_lines, public_classes

LARGE = np.random.default_rng(0).standard_normal((1000, 1203))
FUNCTIONS = [
    pb.NormL1(0.5, np.linspace(0, 2, 1203)),
    pb.NormL1(0.5, abs(LARGE[:, :1])),
    pb.NormLq(0.5, 0.3),
    pb.IndBanded((3, 40), LARGE.shape),
    pb.IndPattern(LARGE > 0),
    pb.LinearFunction(LARGE, 5),
    pb.NormL2(100),
    pb.IndSimplex(1000),
    pb.IndHyperplane(LARGE, 3),
    pb.GroupSCAD(0.5, 6),
    pb.GroupNormLinf(0.5, 1203),
]


@pytest.fixture
def threads():
    before = pb.get_num_threads()
    yield pb.set_num_threads
    pb.set_num_threads(before)


def python(code, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    return subprocess.run(
        [sys.executable, "-c", code], env=inherited | variables, capture_output=True, text=True
    )


@pytest.mark.parametrize("f", FUNCTIONS, ids=lambda f: type(f).__name__)
def test_the_number_of_threads_changes_no_bit(f, threads):
    results = []
    for count in (1, 2, 7):
        threads(count)
        value, z = f.value_and_prox(LARGE, 0.7)
        results.append((value, f(z), z.tobytes()))
    assert results[0] == results[1] == results[2]
    np.testing.assert_allclose(f.prox(np.asfortranarray(LARGE), 0.7), z, rtol=0, atol=1e-14)
    if f.is_separable:
        chosen = np.arange(0, LARGE.size, 997)
        entries = [f.prox_entry(LARGE.flat[i], i, 0.7, shape=LARGE.shape) for i in chosen]
        np.testing.assert_array_equal(z.flat[chosen], entries)


def test_threads_share_a_function_with_a_workspace(threads):
    threads(2)
    f, rows = pb.IndSimplex(100), LARGE.reshape(6, -1)
    expected = [f.prox(row) for row in rows]
    with ThreadPoolExecutor(6) as pool:
        for _ in range(10):
            np.testing.assert_array_equal(list(pool.map(f.prox, rows)), expected)


def test_a_long_call_lets_other_threads_run():
    f, ticks = pb.NormLq(0.5, 0.3), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only a call that releases the GIL gives it up
    try:
        worker = threading.Thread(
            target=lambda: ([f.prox(LARGE) for _ in range(10)], ticks.append("done"))
        )
        worker.start()
        ticks.append("meanwhile")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert ticks == ["meanwhile", "done"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_child_forked_during_threaded_work_computes(threads):
    threads(2)
    f, stop = pb.GroupSCAD(0.5, 6), threading.Event()
    expected = f.prox(LARGE)

    def keep_busy():
        while not stop.is_set():
            f.prox(LARGE)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    statuses = []
    for _ in range(3):
        time.sleep(0.01)
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", DeprecationWarning
            )  # Python's own, for forking with threads
            child = os.fork()
        if child == 0:
            os._exit(not np.array_equal(f.prox(LARGE), expected))
        statuses.append(os.waitpid(child, 0)[1])
    stop.set()
    busy.join()
    assert statuses == [0, 0, 0]


def test_the_default_threads_follow_the_environment():
    ask = "import proxbase; print(proxbase.get_num_threads())"
    assert python(ask, OMP_NUM_THREADS="1").stdout == "1\n"
    if hasattr(os, "sched_setaffinity"):
        allowed = os.sched_getaffinity(0)
        assert python(ask, OMP_NUM_THREADS="").stdout == f"{len(allowed)}\n"
        assert (
            python(f"import os; os.sched_setaffinity(0, [{min(allowed)}]); {ask}").stdout == "1\n"
        )


def test_the_instruction_set_is_the_one_asked_for(capsys):
    pb.show_config()
    shown = capsys.readouterr().out
    isa = os.environ.get("PROXBASE_ISA") or pb._loader.available()[-1]
    assert f"instruction set: {isa} " in shown
    assert ("AVX512" in shown) == (isa == "v4")
    assert "PROXBASE_ISA must be one of" in python("import proxbase", PROXBASE_ISA="v9").stderr


def test_a_build_that_the_processor_cannot_run_says_so():
    hide = "import importlib.util; importlib.util.find_spec = lambda name: None; import proxbase"
    assert "ImportError: proxbase was built only for" in python(hide).stderr


@pytest.mark.parametrize(
    "call",
    [
        "pb.NegEntropy().prox(x)",
        "pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, -1), maxiter=10**12).prox(x)",
        "pb.FiberSum(Own()).prox(x.reshape(100, -1))",
        "pb.matvec(x.reshape(1000, -1), x[:100].tolist())",
    ],
    ids=["long calls", "one endless call", "callbacks", "conversions"],
)
def test_python_exits_while_a_daemon_thread_computes(call):
    result = python(f"""
import threading, time
import numpy as np, proxbase as pb
class Own(pb.Function):
    _value = _prox = lambda self, x, gamma: np.exp(x)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)  # the thread wakes in the middle of the exit
def work(x=np.ones(100_000)):
    while True:
        {call}
import os; os.slow = Slow()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
""")
    assert (result.returncode, result.stderr) == (0, "")


def test_import_loads_nothing_heavy():
    assert python("import proxbase, sys; print('scipy' in sys.modules)").stdout == "False\n"


def test_shrink():
    assert pb.shrink(-3, 1) == -2
    assert isinstance(pb.shrink(3.0, 1), float)
    assert pb.shrink(np.float32([3, 0.5]), [1, 2]).tolist() == [2, 0]


def test_gradient_mapping():
    x, gamma = np.array([3.0, -1, 0.2]), np.array([0.5, 0.25, 0.1])
    f, g = pb.SqrNormL2(2, [1, 1, 0]), pb.NormL1(3)
    for step in (0.5, gamma):
        expected = (x - g.prox(x - step * f.gradient(x), step)) / step
        np.testing.assert_allclose(pb.gradient_mapping(f, g, x, step), expected, rtol=1e-15)
    assert not pb.gradient_mapping(pb.SqrNormL2(1, 5), g, [2.0], 0.5).any()


def test_parameters_are_copied_and_cannot_be_changed():
    weights = np.ones(2)
    f = pb.NormL1(1, weights)
    weights[:] = 5
    assert f([1, 1]) == 2
    with pytest.raises(ValueError, match="read-only"):
        f.weights[0] = 5
    assert (f.lam, pb.NormL1().weights, repr(pb.MCP(2))) == (1, None, "MCP(lam=2.0)")


def test_pandas_and_sparse_arguments():
    frame = pd.DataFrame({"a": [3, -2], "b": [0.5, 1.5]})
    assert pb.NormL1(1, frame["b"]).prox(frame).tolist() == [[2.5, 0], [-1.5, 0]]
    assert pb.IndPattern(scipy.sparse.eye(2)).prox(frame).tolist() == [[3, 0], [0, 1.5]]


class Labelled(pb.NormL1):
    def __init__(self, label):
        super().__init__(2)
        self.label = label


def test_a_subclass_pickles_with_its_attributes():
    twin = pickle.loads(pickle.dumps(Labelled("lasso")))
    assert (type(twin), twin.label, twin([1])) == (Labelled, "lasso", 2)


@pytest.mark.parametrize("cls", public_classes(), ids=lambda cls: cls.__name__)
def test_help_has_the_signature(cls):
    assert list(inspect.signature(cls).parameters) == [field.name for field in cls._fields]


@pytest.mark.parametrize("cls", [*documented_classes(), pb.Function, pb.SeparableFunction])
def test_help_has_a_description_and_an_example_that_runs(cls):
    assert cls.__doc__.split("Example::")[0].strip()
    exec("\n".join(example_lines(cls)), {"pb": pb, "np": np})
