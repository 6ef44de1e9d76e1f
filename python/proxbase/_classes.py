"""Make a class of each constructor that the extension module registers."""

import json
from ast import literal_eval
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, NoReturn

from proxbase._function import Function
from proxbase._loader import core
from proxbase._overrides import refuse_hooks

PICKLE_FORMAT = 1
DESCRIPTIONS = json.loads(Path(__file__).with_name("descriptions.json").read_bytes())


class Field(NamedTuple):
    """An argument of a constructor, which is also a read-only property."""

    name: str
    accepts: str
    returns: str
    default: str | None
    kind: int

    def parameter(self) -> Parameter:
        kind = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY, Parameter.VAR_POSITIONAL)
        default = Parameter.empty if self.default is None else literal_eval(self.default)
        return Parameter(self.name, kind[self.kind], default=default)


class BuiltIn(Function):
    """A function of the library. Its repr and its pickle are the call that builds it again."""

    _entry: ClassVar[int]
    _fields: ClassVar[tuple[Field, ...]]
    _signature: ClassVar[Signature]

    def _construct(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        who = type(self).__name__
        refuse_hooks(type(self))
        try:
            call = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{who}: {error}; the call is {who}{self._signature}") from None
        call.apply_defaults()
        for name, value in call.arguments.items():
            if value is None and self._signature.parameters[name].default not in (None, ...):
                raise TypeError(f"{who}: {name} must be given a value, got None")
        self._initialize(self._entry, tuple(call.arguments.values()))

    def _property(self, i: int) -> Any:
        value = self._parameter(i)
        # A default of `...` stands for the first argument.
        return self._parameter(0) if value is ... else value

    def _arguments(self) -> dict[str, Any]:
        return {field.name: self._parameter(i) for i, field in enumerate(self._fields)}

    def _declared(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__}: its __init__ must call that of its base class")

    def __repr__(self) -> str:
        shown: list[str] = []
        for name, value in self._arguments().items():
            parameter = self._signature.parameters[name]
            if parameter.kind is Parameter.VAR_POSITIONAL:
                shown += map(repr, value)
            elif type(value) is not type(parameter.default) or value != parameter.default:
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> tuple[int, dict[str, Any], dict[str, Any]]:
        return PICKLE_FORMAT, self._arguments(), vars(self)

    def __setstate__(self, state: tuple[int, dict[str, Any], dict[str, Any]]) -> None:
        version, arguments, attributes = state
        if version != PICKLE_FORMAT:
            raise ValueError(f"{type(self).__name__}: this pickle needs a newer proxbase")
        # An argument that is younger than the pickle takes its default.
        defaults = {
            name: parameter.default for name, parameter in self._signature.parameters.items()
        }
        self._initialize(self._entry, tuple((defaults | arguments).values()))
        vars(self).update(attributes)


def _docstring(name: str, example: str) -> str:
    """The comment on the C++ class of this name, and the lines of an example."""
    arguments, _, point = example.partition(" | ")
    call = point if point.startswith("f") else f"f.prox({point or '[3.0, -0.5, 2.0]'})"
    return f"{DESCRIPTIONS[name]}\n\nExample::\n\n    f = pb.{name}({arguments})\n    {call}\n"


def _make_class(entry: int, name: str, example: str, rows: list[Any]) -> type[BuiltIn]:
    fields = tuple(Field(*row) for row in rows)
    parameters = [field.parameter() for field in fields]

    def __init__(self: BuiltIn, /, *args: Any, **kwargs: Any) -> None:
        self._construct(args, kwargs)

    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    __init__.__signature__ = Signature([this, *parameters])  # type: ignore[attr-defined]
    namespace: dict[str, Any] = {
        "__module__": "proxbase",
        "__doc__": _docstring(name, example),
        "__init__": __init__,
        "_entry": entry,
        "_fields": fields,
        "_signature": Signature(parameters),
    }
    for i, field in enumerate(fields):
        if field.name != "shape":  # that property is always the shape of x
            namespace[field.name] = property(lambda self, i=i: self._property(i))  # type: ignore[misc]
    return type(name, (BuiltIn,), namespace)


CLASSES = {row[0]: _make_class(entry, *row) for entry, row in enumerate(core.classes)}
