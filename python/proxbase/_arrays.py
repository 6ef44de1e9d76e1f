"""Turn what users hold into arrays that C++ can address. Clean arrays never come this way."""

from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _is_masked(given: object) -> bool:
    if isinstance(given, list | tuple):
        return any(_is_masked(item) for item in given if not isinstance(item, float | int))
    return isinstance(given, np.ndarray) and hasattr(given, "mask") and np.ma.is_masked(given)


def _as_array(given: object, who: str, name: str) -> NDArray[Any]:
    if hasattr(given, "tocsr"):
        hint = "; y comes before X" if name == "y" else ""
        raise TypeError(f"{who}: {name} must be a dense array, got a sparse matrix{hint}")
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise ValueError(f"{who}: {name} must be a rectangular array: {error}") from None
    if _is_masked(given):
        raise ValueError(f"{who}: {name} must have no masked entries; fill or drop them first")
    return array


def as_real(given: object, who: str, name: str) -> NDArray[Any]:
    """An aligned, native array: of float32 if `given` is, and of float64 otherwise."""
    array = _as_array(given, who, name)
    if array.dtype.kind == "O":
        for item in array.flat:
            if not isinstance(item, Real | Decimal | np.bool_):
                raise TypeError(f"{who}: {name} must hold real numbers, got {type(item).__name__}")
    elif array.dtype.kind not in "biuf":
        raise TypeError(f"{who}: {name} must hold real numbers, got dtype {array.dtype}")
    return _addressable(array, np.float32 if array.dtype.char == "f" else np.float64)


def _addressable(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    offsets = (array.__array_interface__["data"][0], *array.strides)
    return array.astype(dtype, copy=any(offset % np.dtype(dtype).itemsize for offset in offsets))


def is_complex(given: Any) -> bool:
    if hasattr(given, "columns") and hasattr(given, "dtypes"):  # an array of a table may be huge
        return any(getattr(dtype, "kind", None) == "c" for dtype in given.dtypes)
    try:
        return bool(np.iscomplexobj(given))
    except ValueError:  # as_real says what is wrong
        return False


def as_complex(given: object, who: str, name: str, double: bool = False) -> NDArray[Any]:
    """An aligned, native array: of complex64 if `given` is single, and else of complex128."""
    array = _as_array(given, who, name)
    if array.dtype.kind != "c":
        array = as_real(array, who, name)
    is_single = array.dtype.char in "fF" and not double
    return _addressable(array, np.complex64 if is_single else np.complex128)


def from_parts(real: Any, imag: Any) -> Any:
    """The complex number, array or sparse matrix with these parts."""
    whole = real + 1j * imag
    if isinstance(whole, np.ndarray):
        whole.setflags(write=False)
    return whole


def complex_output(out: object, x: NDArray[Any], who: str) -> NDArray[Any]:
    """Where C++ writes a result at the complex x: `out` itself if it can address that."""
    if out is None:
        return np.empty_like(x)
    if not isinstance(out, np.ndarray) or out.dtype.char != x.dtype.char:
        given = getattr(out, "dtype", type(out).__name__)
        raise TypeError(f"{who}: out must be a NumPy array of dtype {x.dtype}, got {given}")
    if not out.flags.writeable or any(
        n > 1 and not s for n, s in zip(out.shape, out.strides, strict=True) if out.size
    ):
        raise ValueError(f"{who}: out must be writable, with a place for each entry")
    return as_complex(out, who, "out")


def as_indices(given: object, who: str, name: str) -> NDArray[np.intp]:
    """A vector of flat indices, from a sequence, an array, a range or a slice with a stop."""
    if isinstance(given, slice):
        if given.stop is None or given.stop < 0 or (given.start or 0) < 0:
            raise ValueError(f"{who}: a slice in {name} needs nonnegative ends, got {given}")
        given = np.arange(given.start or 0, given.stop, given.step or 1)
    array = _as_array(given, who, name)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{who}: {name} must hold integer indices, got dtype {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{who}: {name} needs a vector of indices, got shape {array.shape}")
    return array.astype(np.intp)


def as_selection(
    given: object, who: str, name: str
) -> tuple[NDArray[np.intp], tuple[int, ...] | None]:
    """The flat indices that `given` selects, and its shape if it is a mask."""
    if not isinstance(given, slice) and (array := _as_array(given, who, name)).dtype == bool:
        return np.flatnonzero(array), array.shape
    return as_indices(given, who, name), None


def as_labels(given: Any, who: str, name: str) -> NDArray[np.intp] | None:
    """The label of each entry, if `given` is a vector of numbers and not a list of groups."""
    if isinstance(given, list | tuple | range):
        is_flat = len(given) > 0 and all(isinstance(item, Real) for item in given)
    else:
        is_flat = getattr(given, "ndim", None) == 1 and np.asarray(given).dtype != object
    if not is_flat:
        return None
    labels = _as_array(given, who, name)
    if labels.size and labels.dtype.kind not in "iu":
        raise TypeError(f"{who}: the labels in {name} must be integers, got dtype {labels.dtype}")
    # Their ranks keep their order, also where an index could not hold the labels themselves.
    return np.unique(labels, return_inverse=True)[1].astype(np.intp)


def as_groups(given: Iterable[object], who: str, name: str) -> list[NDArray[np.intp]]:
    return [as_indices(group, who, name) for group in given]
