"""A Markdown extension that links the names in the first column of a table to the reference."""

import re

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

import proxbase as pb

FIRST_CELL = re.compile(r"^\| `[^|]*")
NAME = re.compile(r"`([A-Z]\w+)(\([^`]*\))?`")


def link(name: re.Match[str]) -> str:
    return f"[{name[0]}](reference.md#proxbase.{name[1]})" if name[1] in pb.__all__ else name[0]


class AddLinks(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        return [FIRST_CELL.sub(lambda cell: NAME.sub(link, cell[0]), line) for line in lines]


class Links(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(AddLinks(md), "links", 0)


makeExtension = Links
