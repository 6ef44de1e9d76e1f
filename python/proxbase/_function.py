"""The base of every function. Its oracles are C++ methods, reached without a Python frame."""

from typing import Any

from proxbase._oracles import Oracles


class Function(Oracles):
    """A function of an array, with a prox, a gradient or both; its traits say which.

    One object serves float32 and float64, and may be called from many threads at once.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Done here so that a subclass's __init__ need not call this class's.
        self = super().__new__(cls)
        Oracles.__init__(self)
        return self

    def __init__(self) -> None:
        pass


Function.__module__ = "proxbase"
