"""The C++ base class, whose types are in the stub beside this file."""

from proxbase._loader import core

Oracles = core.Oracles
