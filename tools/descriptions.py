"""Write the comment on each C++ class to a JSON file, for the package to take as docstrings."""

import json
import re
import sys
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[1] / "include"
DOCUMENTED_CLASS = re.compile(
    r"((?:^///.*\n)+)(?:template <.*\n)?(?:class|struct) (\w+)", re.MULTILINE
)

descriptions = {
    name: re.sub(r"^/// ?", "", comment, flags=re.MULTILINE).strip()
    for header in sorted(HEADERS.rglob("*.hpp"))
    for comment, name in DOCUMENTED_CLASS.findall(header.read_text(encoding="utf-8"))
}
Path(sys.argv[1]).write_text(json.dumps(descriptions, indent=0), encoding="utf-8")
