from abc import ABCMeta
from typing import Any, SupportsIndex, TypeVar, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Self = TypeVar("_Self")

@type_check_only
class Pybind11Type(ABCMeta):
    """An ABCMeta, so as not to clash with the stub of NumPy's mixin."""

class Storage(metaclass=Pybind11Type):
    def __init__(self, kind: str, shape: Any, single: bool, groups: Any) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense form."""

    @property
    def dtype(self) -> np.dtype[np.floating[Any]]:
        """float32 or float64."""

    @property
    def ncoordinates(self) -> int:
        """The number of coordinates."""

    @property
    def nactive(self) -> int:
        """The number of stored coordinates, zeros included."""

    @property
    def coordinates(self) -> NDArray[np.intp]:
        """All the coordinates."""

    @property
    def active_coordinates(self) -> NDArray[np.intp]:
        """A copy of the stored coordinates, in the order of their activation."""

    def __getitem__(self, key: Any) -> Any:
        """An entry, by its flat index or one for each axis. Any other key reads the dense form."""

    def __setitem__(self, key: SupportsIndex | tuple[SupportsIndex, ...], value: float) -> None:
        """Writes an entry, which is stored from its first nonzero value on."""

    def is_active(self, k: SupportsIndex) -> bool:
        """Whether coordinate k is stored."""

    def activate(self, k: SupportsIndex) -> None:
        """Store coordinate k, as zero if it was not stored."""

    def drop_zeros(self) -> None:
        """Stop storing the coordinates that are zero."""

    def copy(self: _Self) -> _Self:
        """An iterate of the same kind with the same stored entries."""

    def _dense(self) -> NDArray[Any]: ...
    def _groups(self) -> Any: ...
    def _stored(self) -> tuple[NDArray[np.intp], NDArray[Any]]: ...
    def _assign(self, values: ArrayLike) -> None: ...
    def _atom(self, k: SupportsIndex) -> NDArray[Any]: ...
