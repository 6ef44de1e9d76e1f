"""The nearest correlation matrix to one estimated pair by pair from data with holes.

The data are the Wisconsin diagnostic breast cancer data of Wolberg, Street and Mangasarian (1995).
"""

# NumPy's masked arrays are not fully annotated.
# mypy: allow-untyped-calls

import numpy as np
from sklearn.datasets import load_breast_cancer

import proxbase as pb

data = load_breast_cancer().data
missing = np.random.default_rng(0).random(data.shape) < 0.6
pairwise = np.ma.corrcoef(np.ma.masked_array(data, missing).T).filled()

diagonal = np.eye(len(pairwise), dtype=bool)
unit_diagonal = pb.IndBox(np.where(diagonal, 1, -np.inf), np.where(diagonal, 1, np.inf))
correlations = pb.IndIntersection(pb.IndPSD(), unit_diagonal)
nearest = correlations.prox(pairwise)

complete = np.corrcoef(data.T)
for name, matrix in (("pairwise", pairwise), ("nearest", nearest)):
    smallest, error = np.linalg.eigvalsh(matrix)[0], np.linalg.norm(matrix - complete)
    print(f"{name:9} smallest eigenvalue {smallest:9.1e}, error {error:.3f}")
print(f"{correlations.iterations} rounds")

assert (np.diag(nearest) == 1).all()
assert np.linalg.eigvalsh(nearest)[0] > -1e-8
# It is the nearest if the change, up to its diagonal, is semidefinite and orthogonal to it.
multiplier = nearest - pairwise
multiplier -= np.diag(np.diag(multiplier @ nearest))
assert np.linalg.eigvalsh(multiplier)[0] > -1e-7
assert abs(multiplier @ nearest).max() < 1e-7
