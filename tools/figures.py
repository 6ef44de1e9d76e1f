"""Save the plot of each example that has one, for the manual."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt

ROOT = Path(__file__).resolve().parents[1]

plt.switch_backend("agg")
for example in sorted(ROOT.glob("examples/*.py")):
    if "plt.show()" in example.read_text(encoding="utf-8"):
        runpy.run_path(str(example), run_name="__main__")
        plt.savefig(ROOT / "docs" / "figures" / f"{example.stem}.png")
        plt.close()
