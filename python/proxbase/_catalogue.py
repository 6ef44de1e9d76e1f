"""The classes of the library. `make stubs` writes their types to the stub beside this file."""

from proxbase._classes import CLASSES

globals().update(CLASSES)
__all__ = list(CLASSES)
