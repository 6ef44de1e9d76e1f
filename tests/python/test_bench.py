"""The benchmark's own logic. Nothing here depends on how long anything takes."""

import ast
import json
from dataclasses import replace

import numpy as np
import pytest

import proxbase as pb
from harness import AtMost, Call, Published, Row, normal, prox, report
from harness.accuracy import Race, Solver
from harness.goals import COPY, CPP, CPP_COPY, FLOOR, OPERATORS, OURS, judge
from harness.measure import Bench, Result, take_turns
from harness.row import all_rows
from harness.workers import outline
from problems import LOSSES, PENALTIES, Regression, gaussian

SOFT = Call("x - np.clip(x, -1, 1)")


@pytest.fixture
def bench():
    threads = pb.get_num_threads()
    yield Bench(seconds=0)
    pb.set_num_threads(threads)


def lasso(name="lasso", peers=None, **options):
    return Row(name, normal(1000), prox("NormL1(1)"), peers or {}, **options)


def test_only_peers_that_agree_are_timed(bench):
    peers = {
        "right": SOFT,
        "wrong": Call("x - np.clip(x, -1.001, 1)"),
        "NaN": Call("np.full_like(x, np.nan)"),
        "idle": Call("out"),
        "absent": Call("x", "import no_such_peer"),
    }
    result = bench.measure(lasso(peers=peers))
    assert set(result.timings) == {OURS, COPY, FLOOR, "right"}
    assert set(result.disagreeing) == {"wrong", "NaN", "idle"}
    assert set(result.missing) == {"absent"}
    assert "absent missing" in report.line(result)


def test_allocations_are_reported(bench):
    timings = bench.measure(lasso(peers={"NumPy": SOFT})).timings
    assert timings[OURS]["allocated"] < 1000 < 8000 <= timings["NumPy"]["allocated"]


def test_a_large_row_runs_only_the_fastest_peer(bench):
    timings = {"slow": {"median": 2}, "fast": {"median": 1}, COPY: {"median": 0.1}}
    bench.results["small"] = Result("small", None, timings)
    row = lasso(peers={"slow": SOFT, "fast": SOFT}, after="small")
    assert set(bench.entrants(row, *row.prepare())) == {OURS, COPY, "fast"}


def test_contenders_take_turns_and_each_sample_starts_warm():
    log = []

    class Steady:
        def __init__(self, name):
            self.name = name

        def seconds(self, calls):
            log.append(self.name)
            return (0.001 if len(log) < 3 or log[-2] == self.name else 0.002) * calls

    samples = take_turns({name: Steady(name) for name in "ab"}, seconds=0, known={})
    assert "".join(log) == "ab" + "aabb" * 7
    assert samples == {"a": [0.001] * 7, "b": [0.001] * 7}


@pytest.mark.parametrize(
    ("times", "met", "rival"),
    [
        ({"NumPy": 2.0, FLOOR: 0.1}, True, "NumPy"),
        ({"NumPy": 1.0, FLOOR: 0.8}, True, FLOOR),
        ({"NumPy": 9.0, OPERATORS: 1.9, FLOOR: 0.7}, False, OPERATORS),
        ({FLOOR: 0.7}, False, FLOOR),
    ],
)
def test_the_goal_is_a_lead_or_the_floor(times, met, rival):
    (verdict,) = judge((), {OURS: 1.0} | times)["python"]
    assert (verdict.met, verdict.rival) == (met, rival)


@pytest.mark.parametrize(("peer", "met"), [(1.0, True), (0.8, False)])
def test_one_library_call_on_both_sides_need_only_draw(peer, met):
    times = {OURS: 1.0, "NumPy": peer, FLOOR: 0.1}
    assert [judge((), times, one_call)["python"][0].met for one_call in (False, True)] == [
        False,
        met,
    ]


def test_each_goal_has_its_own_contenders():
    times = {
        OURS: 10,
        CPP: 1,
        COPY: 5,
        FLOOR: 5,
        CPP_COPY: 0.1,
        OPERATORS: 3,
        "NumPy": 30,
    }
    found = {
        about: (v.ratio, v.met) for about, (v,) in judge((AtMost(1.5), Published(1)), times).items()
    }
    assert found == {
        "python": (2, False),
        "cpp": (3, True),
        "published": (0.3, False),
    }


def test_cpp_gets_the_outline_and_the_arguments():
    arguments = []
    call = ast.parse("pb.Tilt(pb.NormL1(n / 2), c, d=1)", mode="eval").body
    assert outline(call, arguments) == "Tilt(NormL1(_),_,_)"
    assert arguments == ["n / 2", "c", "1"]


def test_results_are_saved_as_json(bench, tmp_path):
    result = bench.measure(lasso(peers={"NumPy": SOFT}))
    report.save(tmp_path / "run.json", report.setting(bench), [result], [])
    record = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))
    assert record["rows"][0]["timings"] == result.timings
    assert OPERATORS in record["setting"]["missing"]


def test_small_rows_agree_with_numpy(bench):
    rows = [row for row in all_rows().values() if row.cell and row.cell[2] == "10"]
    for row in rows:
        result = Result(row.name, row.cell)
        only_numpy = {name: call for name, call in row.peers.items() if name == "NumPy"}
        with np.errstate(all="ignore"):
            bench.agreeing(replace(row, peers=only_numpy), result)
        assert not result.disagreeing, row.name


class Parabola:
    """Its objective is 1 at the start, and 0 at best."""

    def start(self):
        return np.ones(1)

    def objective(self, x):
        return x**2


def test_solvers_race_at_the_loosest_accurate_setting_and_remember_it(bench, tmp_path):
    settings = []

    def peer(_, tol):
        settings.append(tol)
        return np.array([2 * tol])

    peers = {"peer": Solver(peer), "stuck": Solver(lambda *_: np.array([0.01]))}
    race = Race("race", Parabola, peers, ours=Solver(lambda _, tol: np.array([50 * tol])))
    for _ in range(2):
        settings.clear()
        result = race.measure(bench, tmp_path / "attempts.json")
        chosen = {name: timing["setting"] for name, timing in result.timings.items()}
        assert chosen == pytest.approx({OURS: 1e-5, "peer": 1e-4})
        assert result.missing == {"stuck": "not accurate at its tightest"}
    warm_up, *timed = settings
    assert (warm_up, set(timed)) == (0.1, {chosen["peer"]})


def test_a_reference_that_is_not_the_optimum_gives_way(bench, tmp_path):
    peers = {"poor": Solver(lambda *_: np.array([0.1])), "good": Solver(lambda *_: np.zeros(1))}
    race = Race("race", Parabola, peers, ours=peers["poor"])
    result = race.measure(bench, tmp_path / "attempts.json")
    assert set(result.timings) == {"good"}
    assert report.misses(result)


@pytest.mark.parametrize(
    ("loss", "penalty"),
    [*((loss, "l1") for loss in LOSSES), *(("squares", penalty) for penalty in PENALTIES)],
)
def test_a_race_is_judged_by_the_objective_that_proxbase_is_given(loss, penalty):
    response = {"multinomial": "classes", "cox": "times"}.get(loss, "labels")
    tasks = (3,) * (penalty == "rows" or loss == "multinomial")
    X, y = gaussian(30, 10, response=response, active=3, tasks=tasks)
    problem = Regression(X, y, loss, penalty, np.array([0.3]))
    x = np.random.default_rng(0).standard_normal(problem.start().shape)
    terms = LOSSES[loss].build(y, X, intercept=False), PENALTIES[penalty].build(problem.level(0.3))
    assert problem.objective(x) == pytest.approx([sum(f(x[0]) for f in terms)])
