"""A prox and its derivatives as operations of PyTorch. Only `interop.to_torch` imports this."""

from importlib import import_module
from typing import Any, NoReturn

import numpy as np

from proxbase._arrays import as_real
from proxbase._function import Function

torch = import_module("torch")


def prox(f: Function, x: Any, gamma: Any) -> Any:
    if not torch.is_tensor(x):
        raise TypeError(f"to_torch: x must be a tensor, got {type(x).__name__}")
    if x.dtype in (torch.float16, torch.bfloat16):
        point = prox(f, x.float(), gamma)
        return point if point.is_complex() else point.to(x.dtype)
    if not torch.is_tensor(gamma):
        gamma = torch.from_numpy(as_real(gamma, "to_torch", "gamma").copy())
    elif gamma.is_complex():
        raise TypeError(f"to_torch: gamma must hold real numbers, got dtype {gamma.dtype}")
    return Prox.apply(f, x, gamma.double().reshape(()) if gamma.numel() == 1 else gamma.double())


class Steps:
    """The linear map from gamma to the step of each entry of x, and its transpose."""

    def __init__(self, f: Function, x: Any, gamma: Any) -> None:
        self.shape, self.labels = gamma.shape, None
        groups = f._coordinate_groups if gamma.ndim else None
        if isinstance(groups, int):
            self.labels = torch.arange(x.numel()).reshape(x.shape) // groups
        elif groups is not None:
            labels = np.full(x.shape, len(groups))  # of the entries in no group
            for k, members in enumerate(groups):
                labels.flat[members] = k
            self.labels = torch.from_numpy(labels)

    def spread(self, gamma: Any, ungrouped: float) -> Any:
        if self.labels is None:
            return gamma
        return torch.nn.functional.pad(gamma, (0, 1), value=ungrouped)[self.labels]

    def collect(self, terms: Any) -> Any:
        if self.labels is None:
            return terms.sum_to_size(self.shape)
        sums = torch.zeros(self.shape[0] + 1, dtype=terms.dtype)
        return sums.index_add(0, self.labels.flatten(), terms.flatten())[:-1]


def _arrays(*tensors: Any) -> list[Any]:
    return [tensor.detach().resolve_conj().resolve_neg().numpy() for tensor in tensors]


def _one_by_one(operation: Any, count: int, axes: Any, f: Function, *tensors: Any) -> Any:
    """The rule for `vmap`. A function sees one x at a time, and the result has the shape of x."""
    batches = [
        tensor.expand(count, *tensor.shape) if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(tensors, axes[1:], strict=True)
    ]
    results = [operation.apply(f, *each) for each in zip(*batches, strict=True)]
    return torch.stack(results) if results else batches[0].clone(), 0


def _subgradient(f: Function, x: Any, gamma: Any, steps: Any) -> Any:
    """(x − prox) / steps. An infinite entry, which masks a score, has no part in it."""
    return torch.where(x.isinf(), 0, x - Prox.apply(f, x, gamma)).double() / steps


class Prox(torch.autograd.Function):  # type: ignore[misc, name-defined]
    """z = prox(x, γ). With the subgradient g at z, x = z + γ g, and so dz = J (dx − g dγ)."""

    @staticmethod
    def forward(f: Function, x: Any, gamma: Any) -> Any:
        return torch.from_numpy(f.prox(*_arrays(x, gamma)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.f, *tensors = inputs
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        ctx.set_materialize_grads(False)

    @staticmethod
    def jvp(ctx: Any, _: None, dx: Any, dgamma: Any) -> Any:
        f, (x, gamma) = ctx.f, ctx.saved_tensors
        along = torch.zeros_like(x) if dx is None else dx
        if dgamma is not None:
            steps = Steps(f, x, gamma)
            slopes = _subgradient(f, x, gamma, steps.spread(gamma, 1))
            along = along - slopes * steps.spread(dgamma, 0)
        return Jacobian.apply(f, x, gamma, along)

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> tuple[None, Any, Any]:
        if upstream is None:
            return None, None, None
        f, (x, gamma) = ctx.f, ctx.saved_tensors
        steps = Steps(f, x, gamma)
        each = steps.spread(gamma, 1)
        # J is symmetric in the metric of the steps.
        if gamma.ndim == 0:
            pulled = Jacobian.apply(f, x, gamma, upstream)
        else:
            pulled = Jacobian.apply(f, x, gamma, upstream * each) / each
        wants_gamma = ctx.needs_input_grad[2]
        dgamma = -steps.collect(pulled * _subgradient(f, x, gamma, each)) if wants_gamma else None
        return None, pulled.to(upstream.dtype), dgamma

    @staticmethod
    def vmap(info: Any, axes: Any, f: Function, *tensors: Any) -> Any:
        return _one_by_one(Prox, info.batch_size, axes, f, *tensors)


class Jacobian(torch.autograd.Function):  # type: ignore[misc, name-defined]
    """J v. It is an operation of its own so that `vmap` can batch it, as `jacrev` does."""

    @staticmethod
    def forward(f: Function, x: Any, gamma: Any, v: Any) -> Any:
        return torch.from_numpy(f.prox_jvp(*_arrays(x, v, gamma)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *directions: Any) -> NoReturn:
        raise NotImplementedError("to_torch: a prox has first derivatives only")

    jvp = backward

    @staticmethod
    def vmap(info: Any, axes: Any, f: Function, *tensors: Any) -> Any:
        return _one_by_one(Jacobian, info.batch_size, axes, f, *tensors)
