"""An iteration at its cap is reported, and Ctrl-C is heard, from inside any wrapper."""

import signal
import time

import numpy as np
import pytest
import scipy.sparse as sp

import proxbase as pb


def stubborn(maxiter=3):
    """It needs many rounds at FAR, and one at NEAR."""
    return pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, 1), maxiter=maxiter)


FAR, NEAR = np.array([10, 9.5]), np.array([0.2, 0.3])
WRAPPERS = {
    "conjugate": lambda f: pb.Conjugate(pb.Translate(f, 0.1)),
    "two conjugates": lambda f: pb.Conjugate(2 * pb.Conjugate(f)),
    "envelope": lambda f: pb.MoreauEnvelope(pb.Tilt(f, 0.1), 1),
    "distance": pb.Distance,
    "fibers": pb.FiberSum,
    "index sets": lambda f: pb.Conjugate(pb.SlicedSum([(f, [1, 0])])),
    "frame": lambda f: pb.Precompose(f, np.eye(2), 1),
    "another iteration": lambda f: pb.IterativeSum(f, pb.ZeroFunction(), maxiter=2),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_wrapper_reports_the_cap(wrap):
    f = wrap(stubborn())
    with pytest.warns(pb.ConvergenceWarning, match="3 iterations"):
        f.prox(FAR)
    assert (f.converged, f.iterations) == (False, 3)
    patient = wrap(stubborn(10_000))
    if not isinstance(patient, pb.IterativeSum):
        patient.prox(FAR)
        assert patient.converged


def test_so_does_gradient_mapping_for_both_its_functions():
    f, g = pb.MoreauEnvelope(stubborn(), 1), stubborn()
    for smooth, simple, failing in ((f, pb.NormL1(), f), (pb.ZeroFunction(), g, g)):
        with pytest.warns(pb.ConvergenceWarning):
            pb.gradient_mapping(smooth, simple, FAR, 1.0)
        assert not failing.converged


@pytest.mark.parametrize("fibers", [128, 4096])
def test_one_fiber_among_many_is_reported(fibers):
    f = pb.FiberSum(stubborn())
    for length, position in ((2, 0), (2, fibers // 2), (3, fibers - 1), (2, 0)):
        x = np.full((fibers, length), 0.1)
        f.prox(x)
        assert f.converged
        x[position, :2] = FAR
        with pytest.warns(pb.ConvergenceWarning):
            f.prox(x)
        assert not f.converged


def endless():
    return pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, -1), maxiter=10**12)


def bound_of_a_long_chain():
    D = sp.csr_array(sp.diags([-1.0, 1.0], [0, 1], shape=(2_000_000, 2_000_001)))
    return pb.LeastSquaresLoss(np.zeros(D.shape[0]), D).lipschitz


def many_short_iterations():
    f = pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, -1), maxiter=2000)
    return lambda: pb.FiberSum(f).prox(np.ones((100_000, 2)))


def an_iteration_on_another_thread():
    f = pb.SliceSum(pb.NegEntropy(), endless(), axis=0)
    return lambda: f.prox(np.ones((2, 20_000)))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.timeout(120, method="thread")
@pytest.mark.parametrize(
    "prepare", [bound_of_a_long_chain, many_short_iterations, an_iteration_on_another_thread]
)
def test_ctrl_c_ends_a_long_call(prepare):
    call = prepare()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        call()
    signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - start < 2  # Python would raise it after the call too
