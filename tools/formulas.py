"""A Markdown extension that renders TeX as MathML, so that the pages need no script for it."""

import html
import re

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.postprocessors import Postprocessor

FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def mathml(formula: re.Match[str]) -> str:
    display = "block" if formula[1] == "div" else "inline"
    return str(convert(html.unescape(formula[2]), display=display))


class Render(Postprocessor):
    def run(self, text: str) -> str:
        return FORMULA.sub(mathml, text)


class Formulas(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.postprocessors.register(Render(md), "formulas", 0)


makeExtension = Formulas
