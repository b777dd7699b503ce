import random
from collections import Counter
from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from server import Site
from worlds import max_depths, same_graph, worlds

from graphcrawl import Crawler, GraphcrawlError, RandomWalk, Strategy, crawl, load


@pytest.fixture(scope="module")
def one_site():
    with Site() as site:
        yield site


@settings(max_examples=15)
@given(worlds(), st.integers(0, 99), st.integers(1, 6))
def test_same_steps_on_a_replay_over_http_and_resumed(one_site, tmp_path_factory, world, seed, cut):
    world.publish(one_site)
    seeds, strategy = list(map(one_site, world.seeds)), RandomWalk(seed)
    replay = crawl(world.seeds, source=world.recording(), strategy=strategy)
    live = crawl(seeds, strategy=strategy)
    assert one_site.names(live.steps).split() == replay.steps
    assert len(one_site.fetched) == len(set(one_site.fetched))
    assert crawl(seeds, source=live, strategy=strategy).steps == live.steps
    store = tmp_path_factory.mktemp("walk") / "walk.db"
    part = crawl(seeds, strategy=strategy, store=store, max_requests=cut)
    assert part.steps == live.steps[: len(part.steps)]
    assert same_graph(crawl(seeds, strategy=strategy, store=store).graph, live.graph)
    assert not live.steps or load(store).steps == live.steps


@given(worlds(), st.integers(0, 99), max_depths)
def test_without_a_budget_it_ends_with_every_node_in_reach(world, seed, depth):
    walk = crawl(world.seeds, source=world.recording(), strategy=RandomWalk(seed), max_depth=depth)
    assert walk.stopped == "finished"
    assert set(walk.order) == set(world.depths(depth))
    assert list(dict.fromkeys(walk.steps)) == [n for n in walk.order if n not in world.failing]


def test_it_follows_edges_and_turns_back_only_at_a_leaf():
    graph = nx.barabasi_albert_graph(300, 2, seed=0)
    graph.add_edges_from((node, f"leaf{node}") for node in range(100))
    steps = crawl(0, source=graph, strategy="walk", max_pages=300).steps
    assert all(graph.has_edge(*pair) for pair in pairwise(steps))
    turns = {here for before, here, after in zip(steps, steps[1:], steps[2:]) if before == after}  # noqa: B905
    assert {graph.degree(node) for node in turns} == {1}
    assert steps != crawl(0, source=graph, strategy=RandomWalk(1), max_pages=300).steps


def test_failing_neighbours_do_not_change_a_nodes_share_of_the_steps():
    graph = nx.random_regular_graph(4, 200, seed=0)
    for node in range(100):
        graph.add_edges_from((node, f"gone{number}") for number in range(4))
    graph.add_nodes_from((f"gone{number}" for number in range(4)), state="failed", reason="404")
    steps = Counter()
    for seed in range(10):
        walk = crawl(seed * 20, source=graph, strategy=RandomWalk(seed), max_pages=190)
        steps.update(node < 100 for node in walk.steps)
    assert steps[True] / steps[False] == pytest.approx(2, rel=0.1)


def test_a_dead_end_leads_back_and_a_trap_is_left_by_a_jump():
    assert crawl("S", source=nx.DiGraph(["SA", "SB"]), strategy="walk").steps == list("SBSA")
    steps = crawl("S", source=nx.DiGraph(["SX", "SA", "AB", "BA"]), strategy="walk").steps
    assert steps == list("SABABABX")


@pytest.mark.parametrize("extension", ["gexf", "graphml", "json", "csv"])
def test_steps_survive_a_file(extension, tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    for pages in 2, 30:
        walk = crawl("0", source=graph, strategy="walk", max_pages=pages)
        walk.export(path := tmp_path / f"walk.{extension}")
        assert load(path).steps == walk.steps
    assert crawl("0", source=walk).steps == []


def test_an_early_stop_invents_no_step():
    graph, options = nx.karate_club_graph(), {"strategy": "walk"}
    whole = crawl([0, 26], source=graph.neighbors, **options)
    with pytest.raises(KeyError), Crawler([0, 26], source=graph.neighbors, **options) as crawler:  # noqa: PT012
        for visit in crawler:
            if visit.order == 3:
                raise KeyError
    assert crawler.result.order == [*whole.order[:4], 26]
    assert crawler.result.steps == whole.steps[: len(crawler.result.steps)]


class SimpleWalk(Strategy):
    revisits = True

    def start(self):
        self.random, self.here = random.Random(0), None

    def offer(self, nodes):
        self.first = nodes[0]

    def take(self):
        is_first = self.here is None
        self.here = self.first if is_first else self.random.choice(list(self.graph[self.here]))
        return self.here


def test_a_users_strategy_may_revisit():
    graph = nx.karate_club_graph()
    walk = crawl(0, source=graph.neighbors, strategy=SimpleWalk(), max_requests=20)
    assert len(walk.steps) > len(walk.order) == walk.graph.graph["requests"] == 20
    assert all(graph.has_edge(*pair) for pair in pairwise(walk.steps))


def test_a_trapped_strategy_is_an_error(monkeypatch):
    monkeypatch.setattr("graphcrawl.traversal.core._MOST_REVISITS", 100)
    with pytest.raises(GraphcrawlError, match="offered 'X' but never gave it back"):
        crawl("S", source=nx.DiGraph(["SX", "SA", "AB", "BA"]), strategy=SimpleWalk())
