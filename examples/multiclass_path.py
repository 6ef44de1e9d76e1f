"""Which pixels tell ten digits apart? A multinomial path that keeps or drops each for all classes.

The handwritten digits are those of Alpaydin and Kaynak (1998).
"""

import numpy as np
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import proxbase as pb

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
loss = pb.MultinomialLoss(y, X, intercept=True)
path = pb.minimize_path(loss, lambda lam: pb.FiberSum(pb.NormL2(lam)), count=10, ratio=0.005)

for level, x in zip(path.levels, path.x, strict=True):
    beta, intercept = x[:-1], x[-1]
    kept = beta.any(axis=1)
    accuracy = np.mean(np.argmax(X_test @ beta + intercept, axis=1) == y_test)
    print(f"level {level:7.1f}: {kept.sum():2} pixels, {accuracy:.1%} of new digits right")

    # At a minimum, a pixel's gradient is as long as the level if it is kept, and no longer if not.
    gradient = X.T @ (softmax(X @ beta + intercept, axis=1) - np.eye(10)[y])
    lengths = np.linalg.norm(gradient, axis=1) / level
    assert lengths.max() < 1 + 1e-4
    assert np.allclose(lengths[kept], 1, atol=1e-4)
assert accuracy > 0.94
