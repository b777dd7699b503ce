"""The examples in the manual and the notebooks run, and the reference is up to date."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [page for page in ROOT.glob("docs/*.md") if EXAMPLE.search(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(PAGES)], ids=lambda page: page.name)
def test_examples_run(page, serve, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    site = serve({"": "a", "a": ""})
    names = {}
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(example.replace("https://example.org/", site()), names)
    assert capsys.readouterr().out or list(tmp_path.iterdir())


def test_the_reference_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    if generator["PAGE"].read_text("utf-8") != generator["render"]():
        pytest.fail("docs/reference.md is stale: run `python docs/make_reference.py`")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebooks_run(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert outputs
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
