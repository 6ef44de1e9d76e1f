"""The losses whose terms share entries of the predictor, by their definitions."""

import numpy as np
from scipy.special import logsumexp


def cross_entropy(eta, y, weights=1):
    return np.sum(weights * (logsumexp(eta, axis=1) - eta[np.arange(len(y)), y]))


def risk_sets(time, event, ties):
    """A row for each event, with the part that each subject has in its denominator."""
    rows = []
    for t in np.unique(time[event == 1]):
        tied = (time == t) & (event == 1)
        for k in range(tied.sum()):
            rows.append((time >= t) - (ties == "efron") * k / tied.sum() * tied)
    return np.reshape(rows, (-1, len(time)))


def partial_likelihood(eta, time, event, ties="efron"):
    with np.errstate(divide="ignore"):
        return logsumexp(eta + np.log(risk_sets(time, event, ties)), axis=1).sum() - event @ eta
