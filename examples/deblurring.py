"""Colour deblurring of a photograph in scikit-learn (by danielbuechele, CC BY 2.0)."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.sparse.linalg import LinearOperator
from sklearn.datasets import load_sample_image

import proxbase as pb

clean = load_sample_image("china.jpg")[120:216, 130:226] / 255


def blur(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean over a square of 5 × 5 pixels, which is its own transpose."""
    return np.asarray(uniform_filter(x.reshape(clean.shape), (5, 5, 1), mode="wrap")).ravel()


blurred = blur(clean) + 0.01 * np.random.default_rng(0).standard_normal(clean.size)
loss = pb.LeastSquaresLoss(blurred, LinearOperator((clean.size, clean.size), blur, blur))
# The colours share their edges. The operator works on a vector, which the penalty sees as an image.
penalty = pb.Reshape(pb.TotalVariation(1e-3, channel_axis=-1), clean.shape)
fit = pb.minimize(loss, penalty, x0=blurred, tol=1e-3)

images = {"original": clean.ravel(), "blurred": blurred, "restored": fit.x}
psnr = {
    name: -10 * np.log10(np.mean((images[name] - clean.ravel()) ** 2)) for name in list(images)[1:]
}
print(f"PSNR {psnr['blurred']:.1f} dB, and {psnr['restored']:.1f} dB after {fit.nit} iterations")
assert fit.success
assert fit.fun < loss(clean.ravel()) + penalty(clean.ravel())
assert psnr["restored"] > psnr["blurred"] + 3

figure, axes = plt.subplots(1, 3, figsize=(9, 3.3), layout="constrained")
for panel, (name, image) in zip(axes, images.items(), strict=True):
    panel.imshow(image.reshape(clean.shape).clip(0, 1))
    panel.set(title=f"{name}, {psnr[name]:.1f} dB" if name in psnr else name, xticks=[], yticks=[])
plt.show()
