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


def files(folder, pattern):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern)}


def test_the_headers_are_those_of_the_source():
    assert files(Path(pb.get_include()), "*.hpp") == files(ROOT / "include", "*.hpp")


def test_the_stubs_and_their_docstrings_are_up_to_date(tmp_path):
    python("tools/stubs.py", tmp_path)
    assert files(tmp_path, "*.pyi") == files(PACKAGE, "*.pyi"), "run `make stubs`"


def test_the_stubs_match_the_runtime():
    assert (PACKAGE / "py.typed").exists()
    python(
        *("-m", "mypy.stubtest", "proxbase", "--mypy-config-file", "pyproject.toml"),
        *("--allowlist", "tests/package/stubtest_allowlist.txt"),
    )
