"""What the installed package holds beside its code: the headers and the types."""

import subprocess
import sys
from pathlib import Path

import proxbase as pb

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(pb.__file__).parent


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def headers(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.hpp")}


def test_the_headers_are_those_of_the_source():
    assert headers(Path(pb.get_include())) == headers(ROOT / "include")


def test_the_generated_stub_is_up_to_date():
    stub = (PACKAGE / "_catalogue.pyi").read_text(encoding="utf-8")
    assert python("tools/stubs.py") == stub, "run `make stubs`"


def test_the_stubs_match_the_runtime():
    assert (PACKAGE / "py.typed").exists()
    python(
        *("-m", "mypy.stubtest", "proxbase", "--mypy-config-file", "pyproject.toml"),
        *("--allowlist", "tests/package/stubtest_allowlist.txt"),
    )
