"""A Griffe extension that fits the compiled classes and their docstrings to the reference."""

import base64
import io
import textwrap
from typing import Any

import griffe
import numpy as np
from matplotlib.figure import Figure

import proxbase as pb

TRAITS = [name for name in dir(pb.Function) if name.startswith(("is_", "preserves_"))]


def plot(f: pb.Function) -> str:
    """One term of f beside its prox, as a Markdown image."""
    t = np.arange(-400, 401) / 100
    figure = Figure(figsize=(6.4, 2))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.13, top=0.87)
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(t, [f.value_entry(v, 0) for v in t])
    left.set_title("f(t)", fontsize=10)
    right.plot(t, t, ":", color="0.6")
    right.plot(t, f.prox(t))
    right.set_title("prox(t), γ = 1", fontsize=10)
    figure.savefig(svg := io.BytesIO(), format="svg")
    data = base64.b64encode(svg.getvalue()).decode()
    return f"![{type(f).__name__} and its prox](data:image/svg+xml;base64,{data})"


def traits_and_plot(example: str) -> list[str]:
    names: dict[str, Any] = {"np": np, "pb": pb}
    exec(example, names)
    f = names["f"]
    traits = "Traits: " + (", ".join(f"`{t}`" for t in TRAITS if getattr(f, t)) or "none")
    is_scalar_penalty = f.is_separable and f.shape is None and "array" not in repr(f)
    return [traits, plot(f)] if is_scalar_penalty and not hasattr(f, "f") else [traits]


def as_markdown(docstring: str) -> str:
    description, _, indented = docstring.partition("Example::")
    example = textwrap.dedent(indented).strip()
    paragraphs = [description.replace("[", "\\[")]
    if example:
        paragraphs.append(f"```python\n{example}\n```")
    if example.startswith("f = "):
        paragraphs += traits_and_plot(example)
    return "\n\n".join(paragraphs)


def rewrite(item: griffe.Object) -> None:
    if item.docstring:
        item.docstring.value = as_markdown(item.docstring.value)
    for member in item.members.values():
        if not member.is_alias:
            rewrite(member)


class Reference(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        rewrite(pkg)
        # Griffe does not export what only a stub defines, nor list a method that is all overloads.
        for name, cls in pkg["_catalogue"].classes.items():
            pkg.set_member(name, griffe.Alias(name, cls))
        oracles = pkg["_oracles.Oracles"]
        overloaded = {name: forms[-1] for name, forms in oracles.overloads.items() if forms}
        for name, method in (oracles.members | overloaded).items():
            pkg["_function.Function"].set_member(name, method)
