"""Add each new class to the pickles that the tests load. Those already there never change."""

import base64
import json
import pickle
from pathlib import Path

import numpy as np

import proxbase as pb
from case import documented_classes, example_lines

FILE = Path(__file__).resolve().parents[1] / "tests" / "python" / "pickles.json"

records = json.loads(FILE.read_bytes())
for cls in documented_classes():
    *making, use = example_lines(cls)
    made: dict[str, object] = {}
    exec("\n".join(making), {"np": np, "pb": pb}, made)
    pickled = base64.b64encode(pickle.dumps(made, protocol=4)).decode()
    records.setdefault(cls.__name__, {"making": making, "use": use, "pickle": pickled})
lines = (f"{json.dumps(name)}: {json.dumps(records[name])}" for name in sorted(records))
FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
