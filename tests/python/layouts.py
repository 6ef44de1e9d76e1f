"""The same values in the ways that users hold arrays."""

import numpy as np


def strided(x):
    wide = np.zeros((*x.shape, 3), x.dtype)
    wide[..., 1] = x
    return wide[..., 1]


def reversed_memory(x):
    return np.flip(np.flip(x).copy())


def unaligned(x):
    result = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    result[...] = x
    return result


def record_field(x):
    records = np.zeros(x.shape, [("tag", "i2"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def byte_swapped(x):
    return x.astype(x.dtype.newbyteorder())


def read_only(x):
    result = x.copy()
    result.flags.writeable = False
    return result


def c_order(x):
    return np.array(x, order="C")


def f_order(x):
    return np.array(x, order="F")


ADDRESSABLE = [c_order, f_order, strided, reversed_memory]
WRITABLE = [*ADDRESSABLE, unaligned, record_field, byte_swapped]
READABLE = [*WRITABLE, read_only]
