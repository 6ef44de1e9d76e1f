"""Every snippet and every example runs, and the pages leave nothing out."""

import os
import subprocess
import sys

import pytest
from snippets import PAGES, ROOT, blocks

from case import public_classes

WITH_PYTHON = [page for page in PAGES if blocks(page, "python")]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def run(script, folder):
    environment = os.environ | {"MPLBACKEND": "agg", "OMP_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "ConvergenceWarning" not in result.stderr


def missing_from(page, names):
    text = (ROOT / page).read_text(encoding="utf-8")
    return [name for name in names if name not in text]


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_passes_its_own_checks(example, tmp_path):
    run(example, tmp_path)


def test_the_pages_list_every_class_example_and_page():
    assert not missing_from("docs/catalogue.md", [f"`{c.__name__}`" for c in public_classes()])
    assert not missing_from("docs/examples.md", [f"`{example.name}`" for example in EXAMPLES])
    assert not missing_from("README.md", [f"(docs/{page.name})" for page in PAGES[1:]])
