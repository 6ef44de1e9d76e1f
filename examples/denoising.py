"""Total-variation denoising of a photograph in scikit-learn (by danielbuechele, CC BY 2.0)."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_sample_image

import proxbase as pb

clean = load_sample_image("china.jpg").mean(axis=2)[60:316, 100:356] / 255
noisy = clean + 0.15 * np.random.default_rng(0).standard_normal(clean.shape)

images = {
    "noisy": noisy,
    "anisotropic": pb.TotalVariation2D(0.08, tol=1e-5).prox(noisy),
    "isotropic": pb.TotalVariation2D(0.1, isotropic=True, tol=1e-5).prox(noisy),
}
psnr = {name: -10 * np.log10(np.mean((image - clean) ** 2)) for name, image in images.items()}

figure, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
for panel, (name, image) in zip(axes, images.items(), strict=True):
    print(f"{name:12} PSNR {psnr[name]:.1f} dB")
    panel.imshow(image, cmap="gray", vmin=0, vmax=1)
    panel.set(title=f"{name}, {psnr[name]:.1f} dB", xticks=[], yticks=[])
assert min(psnr["anisotropic"], psnr["isotropic"]) > psnr["noisy"] + 4
plt.show()
