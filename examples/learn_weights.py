"""Learn the weights of a lasso penalty by differentiating through an unrolled solver.

Only the first ten coefficients are ever nonzero, which the weights should discover.
"""

# PyTorch is not fully annotated.
# mypy: allow-untyped-calls

import torch

import proxbase as pb

torch.manual_seed(0)
X = torch.randn(20, 40, dtype=torch.float64) / 20**0.5
step = 1 / torch.linalg.matrix_norm(X, 2).item() ** 2
shrink = pb.interop.to_torch(pb.NormL1())


def problems(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    truth = torch.randn(count, 40, dtype=torch.float64) * (torch.arange(40) < 10)
    return truth, truth @ X.T + 0.05 * torch.randn(count, 20, dtype=torch.float64)


def error(weights: torch.Tensor, truth: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Of thirty steps of proximal gradient descent."""
    beta = torch.zeros_like(truth)
    for _ in range(30):
        moved = beta - step * (beta @ X.T - y) @ X
        # The weights enter through the argument, which is what autograd follows.
        beta = weights * shrink(moved / weights, step)
    return (beta - truth).square().mean()


log_weights = torch.full((40,), -2.5, dtype=torch.float64, requires_grad=True)
held_out = problems(500)
before = error(log_weights.exp(), *held_out).item()

optimizer = torch.optim.Adam([log_weights], lr=0.1)
for _ in range(80):
    optimizer.zero_grad()
    error(log_weights.exp(), *problems(64)).backward()
    optimizer.step()

weights = log_weights.detach().exp()
after = error(weights, *held_out).item()
print(f"held-out error: {before:.4f} with equal weights, {after:.4f} with learned ones")
print(
    f"median weight: {weights[:10].median():.3f} on the support, {weights[10:].median():.3f} off it"
)
assert after < before / 2
assert weights[:10].max() < weights[10:].min()
