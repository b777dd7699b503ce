"""The progress bar: its arithmetic on a made-up clock, and its look in real JupyterLab."""

import os
import re
import secrets
import subprocess
import sys
import threading
from importlib.util import find_spec
from types import SimpleNamespace

import nbformat
import orjson
import pytest
from playwright.sync_api import expect, sync_playwright
from services import until

from graphcrawl.crawler import progress


@pytest.mark.parametrize(
    ("max_pages", "stored", "left"),
    [(None, 0, "at least 60 s"), (50, 0, "about 30 s"), (None, 5000, "at least 60 s")],
)
def test_time_left_counts_the_waits_and_not_stored_pages(
    max_pages, stored, left, monkeypatch, capsys
):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    bar = progress.ProgressBar(max_pages, is_stored=True)
    bar.advance(stored, 80)
    for page in range(1, 21):  # one a second
        for _ in range(4):
            bar.wait("node", 0, 0)
            clock.now += 0.25
        bar.advance(stored + page, 80 - page)
    bar.close()
    assert f"pages in 00:20, {left} left" in capsys.readouterr().err


@pytest.fixture
def lab(chromium, tmp_path):
    """Opens a notebook of these cells in JupyterLab, and gives the browser's page."""
    if not find_spec("jupyterlab"):
        (pytest.fail if os.getenv("CI") else pytest.skip)("jupyterlab is not installed")
    token, home = secrets.token_hex(), tmp_path / "jupyter"
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    # With these, JupyterLab asks the internet for nothing.
    command += ["--ip=127.0.0.1", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    variables = os.environ | dict.fromkeys(folders, str(home)) | {"JUPYTER_TOKEN": token}

    def port():
        texts = [path.read_bytes() for path in home.glob("jpserver-*.json")]
        return any(texts) and orjson.loads(texts[0])["port"]

    def open_notebook(*cells):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, tmp_path / "a.ipynb")
        page = browser.new_page()
        until(port, 60)
        page.goto(f"http://127.0.0.1:{port()}/lab/tree/a.ipynb?token={token}")
        page.get_by_text(re.compile(r"\| Idle")).wait_for(timeout=60_000)
        return page

    with subprocess.Popen(command, cwd=tmp_path, env=variables) as server:
        try:
            with sync_playwright() as playwright:
                flags = ["--disable-background-networking"]
                browser = playwright.chromium.launch(executable_path=chromium, args=flags)
                yield open_notebook
        finally:
            server.terminate()


def test_jupyterlab_shows_a_true_bar_and_one_summary(lab, site):
    names = [f"p{n}" for n in range(19)]
    site.page("", *names)
    for name in names:
        site.page(name, "/", "p0")
    release = threading.Event()
    site.latency = lambda path: 0 * release.wait(120) if path == "/p4" else 0
    page = lab(
        f"from graphcrawl import crawl\ncrawl({site()!r}, concurrency=1)",
        f"result = crawl({site()!r}, max_pages=2)",
    )
    first, second = (page.locator(".jp-Cell-outputArea").nth(n) for n in range(2))
    try:
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Shift+Enter")
        expect(first).to_contain_text(re.compile("5/20 pages.*at least.*left"), timeout=30_000)
        assert first.locator("progress").evaluate("bar => bar.position") == 0.25
        page.get_by_role("button", name="Interrupt the kernel").click()
        expect(first).to_contain_text("; interrupted", timeout=30_000)
    finally:
        release.set()
    page.locator(".jp-Cell .cm-content").last.click()
    page.keyboard.press("Shift+Enter")
    expect(second).to_contain_text("stopped at max_pages", timeout=30_000)
    assert [cell.inner_text().count("nodes,") for cell in (first, second)] == [1, 1]
    assert not page.locator(".jp-Cell progress, [data-mime-type$='stderr']").count()
