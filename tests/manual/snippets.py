"""The code blocks of the README and the manual. Run it to write those in C++ as one program."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
DEFINITION = re.compile(r"^(?:struct|class) .*?^};\n", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def cpp_program():
    """A namespace for each page, with its types, and its statements in one function."""
    found = {page.stem.replace("-", "_"): "".join(blocks(page, "cpp")) for page in PAGES}
    pages = {name: code for name, code in found.items() if code}
    lines = ["#include <cassert>", "#include <proxbase/proxbase.hpp>"]
    for name, code in pages.items():
        statements = DEFINITION.sub("", INCLUDE.sub("", code))
        lines += [*INCLUDE.findall(code), f"namespace {name} {{", "namespace pb = proxbase;"]
        lines += [*DEFINITION.findall(code), f"void run() {{\n{statements}}}", "}"]
    return "\n".join([*lines, "int main() {", *(f"{name}::run();" for name in pages), "}\n"])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(cpp_program(), encoding="utf-8")
