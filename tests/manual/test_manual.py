"""Every snippet and every example runs, and the pages leave nothing out."""

import os
import re
import subprocess
import sys

import pytest
from snippets import PAGES, ROOT, blocks

from case import public_classes

EXAMPLES = sorted(ROOT.glob("examples/*.py"))
ADAPTED = re.compile(r"^(import|from) (copt|dask|pyproximal|torch)\b", re.MULTILINE)


def needs_adapters(path):
    return bool(ADAPTED.search(path.read_text(encoding="utf-8")))


def cases(paths):
    return [
        pytest.param(path, id=path.name, marks=[pytest.mark.adapters] * needs_adapters(path))
        for path in paths
    ]


def script_of(page, folder):
    script = folder / "page.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    return script


def run(folder, *arguments):
    environment = os.environ | {"MPLBACKEND": "agg", "OMP_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "ConvergenceWarning" not in result.stderr


def missing_from(page, names):
    text = (ROOT / page).read_text(encoding="utf-8")
    return [name for name in names if name not in text]


@pytest.mark.parametrize("page", cases(page for page in PAGES if blocks(page, "python")))
def test_the_snippets_of_a_page_run_in_order(page, tmp_path):
    run(tmp_path, script_of(page, tmp_path))


@pytest.mark.parametrize("example", cases(EXAMPLES))
def test_an_example_passes_its_own_checks(example, tmp_path):
    run(tmp_path, example)


@pytest.mark.parametrize("adapted", [False, pytest.param(True, marks=pytest.mark.adapters)])
def test_the_readme_and_the_examples_pass_strict_mypy(adapted, tmp_path):
    scripts = [script_of(ROOT / "README.md", tmp_path), ROOT / "tests/package/typed_calls.py"]
    chosen = [path for path in scripts + EXAMPLES if needs_adapters(path) == adapted]
    # SciPy and scikit-learn ship no types.
    run(tmp_path, "-m", "mypy", "--strict", "--disable-error-code=import-untyped", *chosen)


def test_the_pages_list_every_class_example_and_page():
    assert not missing_from("docs/catalogue.md", [f"`{c.__name__}`" for c in public_classes()])
    assert not missing_from("docs/examples.md", [f"`{example.name}`" for example in EXAMPLES])
    assert not missing_from("README.md", [f"(docs/{page.name})" for page in PAGES[1:]])
