"""The C++ base class of the iterates, whose types are in the stub beside this file."""

from proxbase._loader import core

Storage = core.Storage
