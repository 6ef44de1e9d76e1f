"""MkDocs hooks: the reference from the docstrings, the plots of the penalties, and the formulas."""

import html
import inspect
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from latex2mathml.converter import convert
from matplotlib.figure import Figure
from mkdocs.structure.files import File, Files

import proxbase as pb

ROOT = Path(__file__).resolve().parents[1]
FAMILIES = {
    "separable": "Separable functions",
    "norms": "Norms and group penalties",
    "ordered": "Ordered penalties",
    "sets": "Sets",
    "smooth": "Smooth losses and quadratics",
    "spectral": "Spectral functions",
    "calculus": "The calculus",
}
TRAITS = [name for name in dir(pb.Function) if name.startswith(("is_", "preserves_"))]
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def classes_of(family: str) -> list[type]:
    entries = (ROOT / "cpp" / "families" / f"{family}.cpp").read_text(encoding="utf-8")
    return [getattr(pb, name) for name in pb.__all__ if f'("{name}"' in "".join(entries.split())]


def example_of(cls: type) -> pb.Function:
    """The function that the example in the docstring builds."""
    names = {"np": np, "pb": pb}
    exec(inspect.cleandoc(str(cls.__doc__).split("Example::")[1]), names)
    return names["f"]


def is_scalar_penalty(f: pb.Function) -> bool:
    return f.is_separable and f.shape is None and "array" not in repr(f)


def plot(f: pb.Function) -> str:
    """One term of f beside its prox, as SVG."""
    t = np.arange(-400, 401) / 100
    figure = Figure(figsize=(6.4, 2))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.13, top=0.87)
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(t, [f.value_entry(v, 0) for v in t])
    left.set_title("f(t)", fontsize=10)
    right.plot(t, t, ":", color="0.6")
    right.plot(t, f.prox(t))
    right.set_title("prox(t), γ = 1", fontsize=10)
    figure.savefig(svg := io.StringIO(), format="svg")
    return svg.getvalue()


def entry(thing: Any, name: str) -> Iterator[str]:
    signature = inspect.signature(thing)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    call = str(inspect.Signature([p for p in parameters if p.name != "self"]))
    description, _, example = str(inspect.getdoc(thing)).partition("Example::")
    yield f"### {name}"
    yield f"```python\n{name}{call.replace('Ellipsis', 'f')}\n```"
    yield description.replace("[", "\\[")
    if example:
        yield f"```python\n{inspect.cleandoc(example)}\n```"


def reference(plotted: set[type]) -> Iterator[str]:
    yield "# Reference"
    yield "What `help()` shows. The traits are those of the example, since parameters decide some."
    for family, title in FAMILIES.items():
        yield f"## {title}"
        for cls in classes_of(family):
            yield from entry(cls, cls.__name__)
            f = example_of(cls)
            yield "Traits: " + (", ".join(f"`{t}`" for t in TRAITS if getattr(f, t)) or "none")
            if cls in plotted:
                yield f"![{cls.__name__} and its prox](plots/{cls.__name__}.svg)"
    yield "## Oracles"
    for name, method in inspect.getmembers(pb.Function, inspect.isroutine):
        if not name.startswith("_"):
            yield from entry(method, f"f.{name}")
    for title, module in (("Scalar losses", pb.losses), ("Other solvers", pb.interop)):
        yield f"## {title}"
        for name in module.__all__:
            yield from entry(getattr(module, name), f"{module.__name__.split('.')[-1]}.{name}")
    yield "## Iterates, base classes and tools"
    for name in pb.__all__:
        thing = getattr(pb, name)
        if callable(thing) and not hasattr(thing, "_fields") and thing is not pb.ConvergenceWarning:
            yield from entry(thing, name)


def on_files(files: Files, config: Any) -> None:
    plotted = {cls for cls in classes_of("separable") if is_scalar_penalty(example_of(cls))}
    for cls in plotted:
        svg = plot(example_of(cls))
        files.append(File.generated(config, f"plots/{cls.__name__}.svg", content=svg))
    files.append(File.generated(config, "reference.md", content="\n\n".join(reference(plotted))))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links the names in the catalogue to the reference, and shows the source of each example."""

    def link(name: re.Match[str]) -> str:
        return f"[{name[0]}](reference.md#{name[1].lower()})" if name[1] in pb.__all__ else name[0]

    def with_source(command: re.Match[str]) -> str:
        source = (ROOT / "examples" / command[1]).read_text(encoding="utf-8")
        code = f"```python\n{source}```"
        return f'<details markdown="1"><summary>{command[1]}</summary>\n\n{code}\n\n</details>'

    if page.file.name == "catalogue":
        return re.sub(r"`([A-Z]\w+)`", link, markdown)
    return re.sub(r"^Source: `(\w+\.py)`$", with_source, markdown, flags=re.MULTILINE)


def on_page_content(content: str, **_: Any) -> str:
    """Renders TeX as MathML, so that the pages need no script from elsewhere."""

    def mathml(formula: re.Match[str]) -> str:
        display = "block" if formula[1] == "div" else "inline"
        return str(convert(html.unescape(formula[2]), display=display))

    return FORMULA.sub(mathml, content)
