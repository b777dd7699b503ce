"""Options from a TOML file."""

from pathlib import Path

import pytest

from graphcrawl import load
from graphcrawl.cli.main import run


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_line_wins_over_a_table_and_that_over_the_top(serve):
    site = serve({"": "a b", "a": "", "b": ""})
    top = '[tool.graphcrawl]\nmax_pages = 1\nexternal = true\nheader = ["X-A: 1"]\n'
    Path("pyproject.toml").write_text(top)
    Path("own.toml").write_text('max-pages = 1\n[crawl]\nmax-pages = 2\noutput = "a.json"\n')
    for options, pages in [
        (["-o", "a.json"], 1),
        (["--config", "own.toml"], 2),
        (["--max-pages", "3", "--config", "own.toml"], 3),
    ]:
        assert run(["crawl", site(), *options]) == 0
        assert len(load("a.json").order) == pages
    assert site.log[0].headers["X-A"] == "1"
    assert "X-A" not in site.log[-1].headers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[check]\nextrnal = true", "extrnal is not an option of check; did you mean external?"),
        ("[chek]\nexternal = true", "did you mean check?"),
        ('external = "no"', "external must be true or false"),
        ("max-pages = 1.5", "max-pages: '1.5' is not a valid integer"),
        ("store = []", "store must be a string or a number"),
        ("external", "cannot read graphcrawl.toml: Expected '='"),
    ],
)
def test_a_mistake_is_named(capsys, text, message):
    Path("graphcrawl.toml").write_text(text)
    assert run(["check", "."]) == 2
    assert message in capsys.readouterr().err


def test_path_passes_over_options_for_another_source_unless_they_are_typed(monkeypatch, capsys):
    Path("links.csv").write_text("Source,Target\na,b\nb,c\nc,a\n")
    Path("graphcrawl.toml").write_text('delay = 0.1\ncontact = "me"\nmax-follows = 5\n')
    monkeypatch.setenv("GRAPHCRAWL_BEARER", "token")
    search = ["path", "a", "c", "--in", "links.csv"]
    assert run(search) == 0
    for option, problem in ("--delay", "is for a website"), ("--max-follows", "goes with --on"):
        assert run([*search, option, "0"]) == 2
        assert f"{option} {problem}" in capsys.readouterr().err
