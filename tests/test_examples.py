import json
import runpy
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs

import networkx as nx
import pytest
from server import html


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, *urls):
        path = Path(__file__).parents[1] / "examples" / name
        assert len(path.read_text().splitlines()) <= 30
        monkeypatch.setattr(sys, "argv", [name, *urls])
        runpy.run_path(str(path))

    return run


def test_who_follows_whom(site, run_example):
    follows = nx.gnm_random_graph(40, 160, seed=3, directed=True)
    for person in follows:
        site.raw(person, f"<h1>Person {person}</h1>" + html("/about"))
        followed = list(follows[person])
        for start in range(0, len(followed) + 1, 2):
            people = html(*(f"/{each}" for each in followed[start : start + 2]))
            more = f'<a rel=next href="?tab=following&from={start + 2}">' * (
                start + 2 < len(followed)
            )
            tab = f"{person}?tab=following" + f"&from={start}" * (start > 0)
            site.raw(tab, f"<ul class=people>{people}</ul>{more}")
    run_example("who_follows_whom.py", site("0"))
    graph = nx.relabel_nodes(nx.read_gexf("follows.gexf"), lambda url: int(url.split("/")[-1]))
    expected = nx.ego_graph(follows, 0, 2)
    assert (set(graph), set(graph.edges)) == (set(expected), set(expected.edges))
    assert graph.nodes[0]["label"] == "Person 0"
    assert any("from=2" in path for path in site.fetched)


def test_repositories(site, run_example, capsys):
    names = ["one", "two", "flaky", "broken"]
    site.raw("", f"<h1>Owner</h1><ul class=repositories>{html(*names)}</ul>" + html("about"))
    for name in names[:2]:
        site.raw(name, f"<h1>{name}</h1><div id=readme>About <b>{name}</b></div>")
    replies = [("<h1>flaky</h1>", 200), ("", 500)]
    site.route("flaky", lambda request: request.reply(*replies.pop()))
    site.raw("broken", "", 500)
    run_example("repositories.py", site())
    saved = Path("repositories.jsonl").read_text()
    assert [json.loads(line) for line in saved.splitlines()] == [
        {"owner": "Owner", "title": "one", "readme": "About one"},
        {"owner": "Owner", "title": "two", "readme": "About two"},
        {"owner": "Owner", "title": "flaky", "readme": None},
    ]
    assert capsys.readouterr().out == saved
    assert site.fetched.count("broken") == 2
    assert min(b.time - a.time for a, b in pairwise(site.log)) > 0.05


def test_post_listing(site, run_example):
    def results(request):
        form = parse_qs(request.body.decode(), encoding="gbk")
        if request.headers["Cookie"] != "region=cn" or form["q"] != ["图书"]:
            return request.reply(status=403)
        [number] = form["page"]
        row = f"<tr><td class=name>第{number}册<td class=price>{number}元"
        more = "<button class=next>" * (number != "3")
        request.reply(f"<table class=results>{row}</table>{more}".encode("gbk"))

    site.route("search", results)
    run_example("post_listing.py", site("search"))
    rows = Path("books.csv").read_text("utf-8-sig").splitlines()
    assert rows == ['"name","price"', *(f'"第{n}册","{n}元"' for n in "123")]


@pytest.mark.parametrize("name", ["post_listing.py", "repositories.py", "who_follows_whom.py"])
def test_an_example_with_no_url_says_how_to_run_it(name, run_example):
    with pytest.raises(SystemExit, match=f"python {name}"):
        run_example(name)
