"""Where the commands' files and text go."""

import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

from graphcrawl import crawl, load
from graphcrawl.cli.main import run


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crawl("東京", source=nx.DiGraph([("東京", "大阪"), ("大阪", "東京")])).export("in.gexf")


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("export in.gexf --layout -o a.gexf -o b.csv", "a.gexf b.edges.csv b.nodes.csv"),
        ("analyze in.gexf top-pages -o a.csv -o b.csv", "a.csv b.csv"),
        ("report in.gexf -o a.html -o b.html", "a.html b.html"),
        ("diff in.gexf in.gexf -o a.csv -o b.csv", "a.csv b.csv"),
        ("compare in.gexf -o a.csv -o b.csv --plot c.svg --plot d.svg", "a.csv b.csv c.svg d.svg"),
    ],
)
def test_every_output_is_written(command, files):
    assert run(command.split()) == 0
    assert sorted(os.listdir()) == [*files.split(), "in.gexf"]


def test_appearance_needs_a_gexf_file(capsys):
    assert run(["export", "in.gexf", "--layout", "-o", "a.json"]) == 2
    assert "need a .gexf file" in capsys.readouterr().err


def test_an_output_that_fails_costs_no_other(site, capsys):
    Path("gone").mkdir()

    def reply(request):
        Path("gone").rmdir()
        request.reply()

    site.route("", reply)
    assert run(["crawl", site(), "-o", "gone/a.gexf", "-o", "b.json"]) == 1
    assert load("b.json").order == [site()]
    lines = capsys.readouterr().err.splitlines()
    assert "wrote b.json" in lines
    assert "cannot write gone/a.gexf" in lines[-1]


@pytest.mark.parametrize("command", ["analyze in.gexf top-pages", "explain in.gexf 大阪"])
def test_a_pipe_gets_utf_8(command):
    done = subprocess.run(
        [sys.executable, "-m", "graphcrawl", *command.split()],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert "東京" in done.stdout.decode()
