"""Refuse the overrides in a subclass that C++ would not see, and so would silently ignore."""

from functools import lru_cache

# What defines a function or a loss of one's own. One of the library is computed in C++ instead.
HOOKS = {"_value", "_prox", "_gradient", "_slopes", "_lipschitz", "_deriv", "_deriv2"}
TRAITS = {
    "is_convex",
    "is_indicator",
    "preserves_zeros",
    "is_permutation_invariant",
    "is_sign_invariant",
    "is_homogeneous",
}


def _is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "proxbase"


@lru_cache
def _ignored(cls: type) -> tuple[str, list[str], list[str]]:
    """The library's base of a class, and the hooks and the oracles of it that are overridden."""
    base = next(filter(_is_ours, cls.__mro__))
    owners = {name: owner for owner in reversed(cls.__mro__[:-1]) for name in vars(owner)}
    own = {name for name, owner in owners.items() if not _is_ours(owner)}
    is_compiled = base.__name__ not in ("Function", "SeparableFunction", "ScalarLoss")
    oracles = {name for name in dir(base) if name[0] != "_" and callable(getattr(base, name))}
    oracles |= {"__call__"} | {"curvature"}.intersection(dir(base) * is_compiled)
    return base.__name__, sorted(own & (HOOKS | TRAITS)) * is_compiled, sorted(own & oracles)


def refuse_hooks(cls: type) -> None:
    """Refuses a subclass of one of the library's functions or losses that redefines it."""
    base, hooks, _ = _ignored(cls)
    if hooks:
        raise TypeError(
            f"{cls.__name__}: {base} is computed in C++, which would ignore your "
            f"{', '.join(hooks)}; subclass pb.Function, pb.SeparableFunction or "
            "pb.losses.ScalarLoss instead"
        )


def refuse_overridden(given: object, who: str) -> None:
    """For what `who` is about to call from C++. An override of an oracle serves Python alone."""
    cls: type = type(given)
    refuse_hooks(cls)
    if oracles := _ignored(cls)[2]:
        raise TypeError(
            f"{who}: C++ would ignore the {', '.join(oracles)} of this {cls.__name__}; define "
            "_value, _prox or _gradient in a subclass of pb.Function instead"
        )
