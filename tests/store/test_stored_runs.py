"""When a stored run may change."""

import sqlite3
from contextlib import closing

import pytest
from server import closed_port, html
from worlds import same_graph

from graphcrawl import GraphcrawlError, Store, Web, analysis, crawl, load, runs
from graphcrawl.cli.main import run


def handler(page):
    return [{"url": page.url}, *page.links()]


@pytest.fixture
def chain(serve):
    return serve({str(page): str(page + 1) if page < 19 else "" for page in range(20)})


@pytest.fixture
def store(tmp_path):
    return tmp_path / "site.db"


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


@pytest.mark.parametrize("items", ["items.jsonl", "items.csv", "items.db"])
def test_a_narrower_crawl_leaves_the_graph_and_the_items(chain, store, tmp_path, caplog, items):
    options = {"handler": handler, "store": store, "pipelines": tmp_path / items}
    whole, written = crawl(chain("0"), **options), (tmp_path / items).read_bytes()
    assert len(crawl(chain("0"), max_depth=1, **options).order) == 2
    assert same_graph(load(store).graph, whole.graph)
    assert (tmp_path / items).read_bytes() == written
    assert "keeps its 20 pages" in caplog.text

    crawl(chain("0"), max_depth=1, **options | {"store": Store(store, accept_changes=True)})
    assert len(load(store).order) == 2
    assert (tmp_path / items).read_bytes() != written


def test_a_crawl_that_goes_further_writes_every_item(chain, store, tmp_path):
    options = {"handler": handler, "store": store, "pipelines": tmp_path / "items.jsonl"}
    crawl(chain("0"), max_pages=5, **options)
    crawl(chain("0"), **options)
    assert (tmp_path / "items.jsonl").read_text().count("\n") == 20


def test_a_crawl_that_visits_nothing_changes_nothing(chain, store):
    crawl(chain("0"), store=store)
    before = dump(store)
    crawl(chain("mistyped"), store=store)
    crawl(f"http://127.0.0.1:{closed_port()}/", store=store)
    crawl(chain("0"), store=store, max_pages=0)
    chain.go_down()
    crawl(chain("0"), store=Store(store, recrawl=True))
    chain.come_back()
    assert dump(store) == before


def test_other_seeds_start_a_run_of_their_own(chain, serve, store, capsys):
    other = serve({"": "a", "a": ""})
    crawl(chain("0"), store=Store(store, run="first"), max_pages=10)
    crawl(other(), store=store)
    crawl(chain("0"), store=store)
    assert runs(store)["visited"] == [20, 2]
    assert len(chain.fetched) == 20
    with pytest.raises(GraphcrawlError, match="the run first began at"):
        crawl(other(), store=Store(store, run="first"))

    crawl(chain("0"), store=Store(store, recrawl=True))
    assert run(["diff", str(store)]) == 0
    assert "Nothing changed" in capsys.readouterr().err


def test_a_hub_that_fails_in_a_recrawl_removes_no_page(chain, store):
    before = crawl(chain("0"), store=store)
    chain.raw("3", "", 500)
    after = crawl(chain("0"), store=Store(store, recrawl=True))
    assert set(analysis.diff(before, after)["change"]) == {"broken"}


@pytest.mark.parametrize(
    ("later", "named"),
    [
        ({"headers": {"Accept-Language": "de"}}, "Accept-Language: de"),
        ({}, "Accept-Language: en"),
        ({"headers": {"Accept-Language": "en"}, "auth": "token"}, "having a login"),
    ],
)
def test_what_decides_the_reply_may_not_change(chain, store, later, named):
    crawl(chain("0"), source=Web(headers={"Accept-Language": "en"}), store=store, max_pages=3)
    with pytest.raises(GraphcrawlError, match=named):
        crawl(chain("0"), source=Web(**later), store=store)


def test_pages_stored_without_a_login_lead_a_login_to_no_action(site, store):
    site.page("", "posts/7/delete")
    crawl(site(), store=store, max_pages=1)
    crawl(site(), source=Web(auth="token"), store=Store(store, accept_changes=True))
    assert site.fetched == [""]


def test_a_page_that_a_cookie_changes_resumes_as_it_was_committed(site, store):
    site.reset({"": "b a", "a": "c", "plain": "", "special": ""})
    site.redirect("b", "c", {"Set-Cookie": "seen=1"})
    site.route("c", lambda r: r.reply(html("/special" if "Cookie" in r.headers else "/plain")))
    site.latency = lambda path: 0.2 * (path == "/b")
    first = crawl(site(), store=store)
    assert site.names(first.order) == " c a special"
    site.log.clear()
    assert same_graph(crawl(site(), store=store).graph, first.graph)
    assert same_graph(load(store).graph, first.graph)
    assert site.fetched == []
