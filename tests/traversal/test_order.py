"""Worked examples of the order, each written out whole."""

import networkx as nx
import pytest

from graphcrawl import BestFirst, BreadthFirst, DepthFirst, crawl, scores


def graph_of(links, redirects=()):
    graph = nx.DiGraph([(page, to) for page in links for to in links[page]])
    graph.add_edges_from(redirects, kind="redirect")
    return graph


def order(links, seeds="S", redirects=(), **options):
    return " ".join(crawl(list(seeds), source=graph_of(links, redirects), **options).order)


TREE = {1: (3, 2), 3: (5, 4), 2: (6, 8), 5: (7, 9), 4: (12, 11), 6: (14, 13), 8: (10,)}


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        (DepthFirst(), "1 3 5 7 9 4 12 11 2 6 14 13 8 10"),
        (BreadthFirst(), "1 3 2 5 4 6 8 7 9 12 11 14 13 10"),
    ],
)
def test_tree_replayed_and_over_http(strategy, expected, site):
    assert " ".join(map(str, crawl(1, source=graph_of(TREE), strategy=strategy).order)) == expected
    for page in range(1, 15):
        site.page(page, *map(str, TREE.get(page, ())))
    assert site.names(crawl(site("1"), strategy=strategy).order) == expected


def test_depth_first_moves_a_node_to_the_top_when_it_is_linked_again():
    links = {"S": "ABC", "A": "CD", "C": "S"}
    result = crawl("S", source=graph_of(links), strategy="dfs")
    assert result.order == list("SACDB")
    assert result.graph.nodes["C"] == {"state": "visited", "order": 2, "depth": 1, "parent": "A"}


def test_repair_wakes_what_a_shorter_path_brings_in_range():
    links = {"S": "ABG", "A": "C", "C": "D", "D": "E", "B": "DF"}
    result = crawl("S", source=graph_of(links), strategy="dfs", max_depth=3)
    assert result.order == list("SACDBFEG")
    assert result.graph.nodes["E"] == {"state": "visited", "order": 6, "depth": 3, "parent": "D"}


def test_a_redirect_target_takes_the_place_of_the_redirect():
    result = crawl("S", source=graph_of({"S": "AB", "B": "CS"}, ["AC"]), max_pages=3)
    assert result.order == list("SCB")
    assert result.graph.nodes["A"] == {"state": "redirect", "depth": 1, "parent": "S"}
    assert result.graph.nodes["C"] == {"state": "visited", "order": 1, "depth": 1, "parent": "A"}


def test_seeds_keep_depth_zero_and_have_no_parent():
    result = crawl(["S", "T"], source=graph_of({"S": "TA", "T": "BS"}), strategy="dfs")
    assert result.order == list("STBA")
    assert result.graph.nodes["T"] == {"state": "visited", "order": 1, "depth": 0}


def test_a_link_to_a_redirecting_seed_stands_for_its_target():
    assert order({"S": "RA", "T": "S"}, "SR", ["RT"], strategy="dfs") == "S T A"


def test_best_first_rescores_as_edges_arrive_and_breaks_ties_by_discovery():
    links = {"S": "ABCD", "A": "DS", "D": "C"}
    assert order(links, strategy=BestFirst(scores.InDegree())) == "S A D C B"
    assert order(links, strategy=BestFirst(lambda node, g: g.in_degree(node))) == "S A D C B"
    assert order(links, strategy=BestFirst(lambda node: 0)) == "S A B C D"


def test_a_score_is_renewed_when_repair_shortens_a_depth():
    links = {"S": "AB", "A": "C", "C": "D", "D": "E", "B": "D", "E": "S"}
    favourites = {"S": 9, "A": 9, "C": 9, "D": 9, "B": 5}
    strategy = BestFirst(lambda node, g: favourites.get(node, -g.nodes[node]["depth"]))
    assert crawl("S", source=graph_of(links), strategy=strategy).graph.nodes["E"]["score"] == -3


def test_a_batch_is_committed_whole_before_the_next_take():
    links = {"S": "ABC", "A": "DE", "B": "FS", "D": "C"}
    assert order(links, strategy=DepthFirst(batch=2)) == "S A B F D C E"


@pytest.mark.parametrize("strategy", ["bfs", "dfs", "best"])
def test_the_rim_is_counted_and_left_out_unless_kept(strategy):
    links = graph_of({"S": "AB", "A": "BCD", "B": "SC"})
    result = crawl("S", source=links, strategy=strategy, max_depth=1)
    assert list(result.graph) == list("SAB")
    assert result.graph.graph["left_out"] == {"depth": 2}
    assert dict(result.graph.nodes(data="deeper_links")) == {"S": None, "A": 2, "B": 1}

    rim = crawl("S", source=links, strategy=strategy, max_depth=1, rim=True).graph
    assert rim.nodes["C"] == {"state": "skipped", "reason": "depth", "depth": 2, "parent": "A"}
    assert rim.has_edge("B", "C")


def test_a_budget_leaves_the_rest_queued_and_says_so():
    links = graph_of({"S": "AB", "A": "BS"})
    result = crawl("S", source=links, max_pages=2)
    assert (result.stopped, result.graph.nodes["B"]["state"]) == ("max_pages", "queued")
    assert crawl("S", source=links, max_pages=3).stopped == "finished"
