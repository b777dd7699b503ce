"""Counting requests, and the budget `max_requests`."""

import networkx as nx
from server import fail_first, tangle

from graphcrawl import Neighbors, crawl, load


def test_the_count_is_what_the_server_saw(site, tmp_path):
    tangle(site, 12)
    fail_first(site, "/3", [lambda request: request.reply("", 500)])
    store = tmp_path / "site.db"
    first = crawl(site("0"), max_pages=8, store=store)
    assert first.graph.graph["requests"] == load(store).graph.graph["requests"] == len(site.log)
    site.log.clear()
    assert crawl(site("0"), store=store).graph.graph["requests"] == len(site.log) > 0
    assert crawl(site("0"), store=store).graph.graph["requests"] == 0


def test_each_call_of_a_function_counts_and_a_replay_has_no_count():
    graph = nx.cycle_graph(5, nx.DiGraph)
    result = crawl(0, source=Neighbors(graph.successors, graph.predecessors, direction="both"))
    assert result.graph.graph["requests"] == 10
    assert "requests" not in crawl(0, source=result).graph.graph
