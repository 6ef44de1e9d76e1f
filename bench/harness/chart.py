"""The README's chart."""

import matplotlib.pyplot as plt

from harness.goals import BASE, COPY, OPERATORS, OURS, fastest, peers_in

SHOWN = {
    "lasso": "NormL1(0.5)",
    "elastic net": "ElasticNet(0.5, 1)",
    "ℓ0": "NormL0(0.5)",
    "SCAD": "SCAD(0.5)",
    "box": "IndBox(-1, 0.5)",
    "negative entropy": "NegEntropy()",
    "ℓ2 norm": "NormL2(1)",
    "ℓ∞ norm": "NormLinf(1)",
    "group lasso": "GroupNormL2(1, 10)",
    "simplex": "IndSimplex(1)",
    "ℓ1 ball": "IndBallL1(10)",
    "largest entries": "IndBallL0(s)",
    "total variation": "TotalVariation1D(1.0)",
    "isotonic": "IndIsotonic()",
    "SLOPE": "SLOPE(lam)",
    "nuclear norm": "NuclearNorm(lam)",
    "PSD cone": "IndPSD()",
}
JULIA = {OPERATORS, BASE}


def draw(times_by_row, path):
    rows = [times_by_row[f"{function} prox 1e5 float64"] for function in SHOWN.values()]
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "proxbase", "font.size": 10}
    figure, axes = plt.subplots(figsize=(7.5, 5.5), layout="constrained")
    series = (
        ("fastest Julia package", "s", "#9558b2", lambda times: JULIA),
        ("fastest Python peer", "D", "#d9822b", lambda times: peers_in(times) - JULIA),
        ("proxbase", "o", "#1f6fb2", lambda times: {OURS}),
    )
    for label, marker, color, among in series:
        best = [times.get(fastest(times, among(times)), float("nan")) for times in rows]
        axes.plot([1e6 * t for t in best], list(SHOWN), marker, color=color, label=label)
    copy = sorted(times[COPY] for times in rows)[len(rows) // 2]
    axes.axvline(1e6 * copy, color="gray", linestyle=":", label="a copy of the array")
    axes.set(xscale="log", xlabel="µs for one prox of 10⁵ float64 entries, on one thread")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
