"""Pipelines, events, and steering a running crawl."""

import csv
import sqlite3
import threading
import time
from contextlib import closing

import networkx as nx
import pytest

from graphcrawl import Crawler, GraphcrawlError, Web, crawl, pipelines
from graphcrawl.crawler import prefetch as fetchers

ITEMS = [{"a": 1, "text": "=1+1"}, {"a": 2.5, 'b"; drop table x; --': ["é", None]}]


def test_items_pass_through_in_turn(serve):
    site, log = serve({"": ""}), []

    class Cleaner:
        def open(self):
            log.append("open")

        def __call__(self, item):
            log.append(item["n"])

        def close(self, result):
            result.items.reverse()

    def odd_only(item):
        if item["n"] % 2 == 0:
            raise pipelines.Drop
        return {"n": item["n"] * 10}

    result = crawl(
        site(), handler=lambda page: ({"n": n} for n in range(4)), pipelines=[odd_only, Cleaner()]
    )
    assert (log, result.items) == (["open", 10, 30], [{"n": 30}, {"n": 10}])


def test_files_and_a_database(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipelines.Sql, "_BATCH", 1)
    site = serve({"": ""})
    result = crawl(site(), handler=lambda page: ITEMS, pipelines=["a.jsonl", "a.csv", "a.db"])
    assert (result.items, result.graph.graph["items"]) == ([], 2)
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 2
    assert list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())) == [
        ["a", "text", 'b"; drop table x; --'],
        ["1", "'=1+1", ""],
        ["2.5", "", '["é", null]'],
    ]
    with closing(sqlite3.connect("a.db")) as database:
        rows = database.execute("select * from items").fetchall()
    assert rows == [(1, "=1+1", None), (2.5, None, '["é", null]')]


@pytest.mark.parametrize("path", ["no/a.jsonl", "no/a.csv", "no/a.db", "a.xlsx"])
def test_a_bad_destination_is_refused_before_any_request(site, tmp_path, path):
    with pytest.raises(GraphcrawlError):
        crawl(site(), pipelines=tmp_path / path)
    assert not site.log


def test_a_crawl_of_nothing_spares_earlier_items(site, tmp_path):
    paths = [tmp_path / "a.jsonl", tmp_path / "a.csv"]
    for path in paths:
        path.write_text("earlier")
    crawl(site(), pipelines=paths)
    assert [path.read_text() for path in paths] == ["earlier"] * 2


def test_a_failing_pipeline_stops_the_crawl_and_loses_nothing(serve, tmp_path):
    site = serve({"": ""})
    chain = [lambda item: 1 / item["n"], tmp_path / "a.csv"]
    with pytest.raises(GraphcrawlError, match="ZeroDivisionError") as caught:
        crawl(site(), handler=lambda page: [{"n": 1}, {"n": 0}, {"n": 2}], pipelines=chain)
    assert caught.value.result.items == [{"n": 0}, {"n": 2}]
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == ['"n"', "1"]


@pytest.mark.parametrize("strategy", ["bfs", "dfs"])
def test_a_slow_pipeline_holds_back_fetching(site, monkeypatch, strategy):
    size, bound = 500_000, 2_000_000
    monkeypatch.setattr(fetchers, "MOST_WAITING_BYTES", bound)
    site.page("", *map(str, range(120)))
    for page in range(120):
        site.page(page, str(page * 7 % 120))
    made, waiting = [], []

    def handler(page):
        made.append(page.url)
        return [{"text": "x" * size}, *page.links()]

    def slow(item):
        time.sleep(0.1 if len(waiting) < 25 else 0)  # a hundred times the time of a fetch
        waiting.append((len(made) - len(waiting)) * size)
        raise pipelines.Drop

    crawl(site(), source=Web(handler=handler, per_host=4), strategy=strategy, pipelines=slow)
    assert len(waiting) == 121
    # Each connection may hold a little over a megabyte besides, and so may its next job.
    assert max(waiting) <= bound + 2 * 4 * 3 * size


def test_events_come_in_order(serve):
    site, heard = serve({"": "a bad", "a": ""}), []
    site.raw("bad", "", 500)
    names = ["start", "visit", "error", "retry", "drained", "finish"]
    crawl(site(), source=Web(retries=1, per_host=1), on=dict.fromkeys(names, heard.append))
    [retry] = [event for event in heard if event.name == "retry"]
    assert (retry.node, retry.reason) == (site("bad"), "http 500")
    heard.remove(retry)
    assert [event.name for event in heard] == [
        "start",
        "visit",
        "visit",
        "error",
        "drained",
        "finish",
    ]
    assert (heard[3].reason, heard[3].visit.order) == ("http 500", 2)
    with pytest.raises(ValueError, match="no 'page'"):
        crawl(site(), on={"page": print})


@pytest.mark.parametrize(
    ("strategy", "expected"), [("bfs", "S F B A Z G C"), ("dfs", "S F B G A C Z")]
)
def test_seeds_are_added_at_the_front_and_the_back(strategy, expected):
    graph = nx.DiGraph(["SA", "SB", "AC", "CS", "FG", "ZS"])
    with Crawler("S", source=graph, strategy=strategy) as crawler:
        for visit in crawler:
            if visit.node == "S":
                crawler.add("Z")
                crawler.add(["F", "B", "S"], front=True)
    assert " ".join(crawler.result.order) == expected
    assert [crawler.graph.nodes[node]["depth"] for node in "FGB"] == [0, 1, 0]


def test_a_drained_crawl_goes_on_with_another_site(serve):
    first, second = serve({"": ""}), serve({"": "a", "a": ""})
    result = crawl(first(), on={"drained": lambda event: event.crawler.add(second())})
    assert result.order == [first(), second(), second("a")]
    assert (result.seeds, result.stopped) == ([first(), second()], "finished")


def test_pause_resume_queues_and_stop(serve):
    site = serve({"": "a b c d", **dict.fromkeys("abcd", "")})
    seen = []

    def resume(crawler):
        seen.extend([list(site.fetched), crawler.queues.queued])
        crawler.resume()

    def on_visit(event):
        if event.visit.order == 0:
            event.crawler.pause()
            threading.Timer(0.3, resume, [event.crawler]).start()
        elif event.visit.order == 2:
            event.crawler.stop()

    result = crawl(site(), on={"visit": on_visit}, max_pages=9)
    assert seen == [[""], 4]
    assert (result.stopped, len(result.order)) == ("stopped", 3)
