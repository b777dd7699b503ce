import csv

import matplotlib
import networkx as nx
import pytest
from hypothesis import given, settings
from lxml import etree
from matplotlib import pyplot
from scipy.stats import spearmanr
from worlds import worlds

from graphcrawl import BestFirst, GraphcrawlError, analysis, crawl, demo, load, scores

matplotlib.use("agg")


@pytest.fixture(scope="module")
def solar():
    with demo.serve() as url:
        return crawl(url, strategy="dfs")


@pytest.fixture
def messy(serve):
    site = serve(
        {"": "a gone old loop private http://other.test/", "a": "gone a leaf", "leaf": "leaf"}
    )
    site.redirect("old", "older")
    site.redirect("older", "gone")
    site.redirect("loop", "pool")
    site.redirect("pool", "loop")
    site.robots("User-agent: *\nDisallow: /private")
    return site, crawl(site())


def rows(table, site, *columns):
    return [tuple(str(row[name]).replace(site(), "/") for name in columns) for row in table]


def test_broken_links_name_their_pages_and_anchors(messy):
    site, result = messy
    table = analysis.broken_links(result)
    assert rows(table, site, "page", "anchor", "reason", "redirects_to") == [
        ("/", "to /gone", "http 404", "None"),
        ("/a", "to /gone", "http 404", "None"),
        ("/", "to /old", "http 404", "/gone"),
        ("/", "to /loop", "redirect loop", "None"),
    ]
    assert table.unchecked == 2
    assert table.note == (
        "Checked: 5. Unchecked: 2 (robots: 1, scope: 1). Assets and fragments were not checked."
    )


def test_redirect_chains_and_loops(messy):
    site, result = messy
    assert rows(analysis.redirects(result), site, "hops", "loop", "outcome", "chain") == [
        ("2", "True", "redirect loop", "['/loop', '/pool', '/loop']"),
        ("2", "False", "http 404", "['/old', '/older', '/gone']"),
    ]


def test_depths_and_dead_ends(messy):
    site, result = messy
    depths = analysis.pages_by_depth(result)
    assert rows(depths, site, "depth", "page") == [("0", "/"), ("1", "/a"), ("2", "/leaf")]
    assert analysis.dead_ends(result)["page"] == [site("leaf")]


def test_a_page_at_the_depth_limit_is_no_dead_end(tmp_path):
    result = crawl(0, source=nx.DiGraph([(0, 1), (0, 2), (1, 3), (3, 0)]), max_depth=1)
    assert analysis.dead_ends(result)["page"] == [2]
    assert analysis.dead_ends(load(result.export(tmp_path / "a.csv")[0])).unchecked == 1


def test_a_redirect_loses_no_pagerank():
    direct = nx.DiGraph(["SA", "SB", "AB", "BS"])
    detour = nx.DiGraph(["SA", "SB", "AR", "BS"])
    detour.add_edge("R", "B", kind="redirect")
    table = analysis.top_pages(crawl("S", source=detour))
    assert table["page"] == list("BSA")
    expected = sorted(nx.pagerank(direct).values(), reverse=True)
    assert table["pagerank"] == pytest.approx(expected, abs=1e-4)


def test_crawled_text_stays_text_in_a_table(tmp_path):
    table = analysis.Table(["title", "n"], [["=cmd()<script>\x1b[2J", -1]])
    table.to_csv(tmp_path / "t.csv")
    written = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert written == [["title", "n"], ["'=cmd()<script>\x1b[2J", "-1"]]
    assert "<script>" not in table._repr_html_()
    assert "\x1b" not in repr(table)
    assert table.to_pandas()["n"].tolist() == [-1]


def test_explain_gives_the_shortest_path_and_the_route_taken():
    links = nx.DiGraph(["SA", "SC", "AB", "BC", "CS"])
    links.edges["S", "C"]["anchor"] = "See C"
    assert repr(analysis.explain(crawl("S", source=links, strategy="dfs"), "C")).splitlines() == [
        "C is 1 click from a seed:",
        "  S",
        '  -> C  "See C"',
        "DepthFirst() reached it at step 3 (of 0 to 3).",
        "The traversal came by another path:",
        "  S",
        "  -> A",
        "  -> B",
        "  -> C",
    ]


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("/private", "robots.txt forbids it"),
        ("old", "It failed: http 404"),
        ("/pool", "It failed: redirect loop"),
        ("http://other.test", "among the 1 out of scope"),
    ],
)
def test_explain_says_why_not(messy, page, words):
    assert words in repr(analysis.explain(messy[1], page))


def test_explain_ranks_a_page_that_was_left_queued():
    result = crawl(0, source=nx.star_graph(4), strategy=BestFirst(lambda n: n), max_pages=2)
    assert "(max_pages), with score 2; 1 of the 3 queued" in repr(analysis.explain(result, 2))


@settings(max_examples=100)
@given(world=worlds())
def test_every_explanation_is_a_shortest_path(world):
    result = crawl(world.seeds, source=world.recording(), strategy="dfs")
    for node, depth in result.graph.nodes(data="depth"):
        path = analysis.explain(result, node).path
        assert (path[0] in world.seeds, path[-1]) == (True, node)
        assert nx.is_path(result.graph, path)
        assert sum(step not in world.redirects for step in path[:-1]) == depth


@settings(max_examples=100)
@given(world=worlds())
def test_edges_are_classed_by_ancestry(world):
    result = crawl(world.seeds, source=world.recording(), strategy="dfs")
    tree = analysis.tree(result)
    assert nx.is_branching(tree)
    for (source, target), kind in analysis.classify_edges(result).items():
        down = "tree" if tree.has_edge(source, target) else "forward"
        other = down if nx.has_path(tree, source, target) else "cross"
        assert kind == ("back" if nx.has_path(tree, target, source) else other)


def test_trace_shows_the_scores_as_they_change():
    links = nx.DiGraph(["SA", "SB", "SC", "AC", "CS"])
    table = analysis.trace(links, "S", BestFirst(scores.InDegree()))
    assert table["node"] == list("SACB")
    assert [list(each) for each in table["frontier"]] == [list("ABC"), list("CB"), ["B"], []]
    assert table[1]["frontier"] == {"C": 2, "B": 1}


def test_compare_measures_each_order():
    links = nx.DiGraph(["SA", "SB", "AC", "AB", "CD", "DS"])
    found = analysis.compare(
        links, "S", ["bfs", "dfs"], targets=["B"], topic=lambda node, _: node in "CD", at=3
    )
    ranks = nx.pagerank(links, tol=1e-10, max_iter=500)
    assert found.table[1] == {
        "strategy": "DepthFirst",
        "pages": 5,
        "pagerank": pytest.approx(sum(map(ranks.get, "SAC")), abs=1e-4),
        "targets": 0,
        "on_topic": 0.5,
        "depth": 1,
        "degree": pytest.approx(8 / 3),
        "peak_frontier": 2,
    }
    assert found.curves["targets"]["BreadthFirst"].tolist() == [0, 0, 1, 1, 1]
    assert found.curves["frontier"]["DepthFirst"].tolist() == [2, 2, 2, 1, 0]
    assert not found.off_edge


def test_rank_correlation_is_spearmans_over_the_shared_pages():
    graph = nx.gnm_random_graph(80, 300, seed=1, directed=True)
    found = analysis.compare(graph, 0, {"a": "bfs", "b": scores.OPIC()}, max_pages=50)
    first, second = (result.order for result in found.results.values())
    shared = [node for node in first if node in second]
    expected = spearmanr([first.index(n) for n in shared], [second.index(n) for n in shared])
    assert found.correlation["b"] == pytest.approx([expected.statistic, 1], abs=1e-5)


@pytest.mark.parametrize(
    "limit", [{"max_pages": 3}, {"max_depth": 1}, {"max_depth": 1, "rim": True}]
)
def test_compare_says_when_a_replay_runs_off_the_recording(limit):
    recording = crawl("S", source=nx.DiGraph(["SA", "SB", "AC", "BA", "CS"]), **limit)
    found = analysis.compare(recording, strategies=["dfs"])
    assert found.off_edge == {"DepthFirst": 2}
    assert "recording is partial" in repr(found)
    assert not analysis.compare(recording, max_depth=1).off_edge


@pytest.mark.parametrize("size", [1, 20, 300, 20_000])
def test_plots_draw_every_page_on_the_axes_given(size):
    graph = nx.barabasi_albert_graph(size, 2, seed=0) if size > 1 else nx.empty_graph(1)
    graph.nodes[0]["title"] = r"$\broken{ $"
    found = analysis.compare(graph, 0, ["bfs", "dfs"])
    figure, axes = pyplot.subplots(1, 4)
    assert analysis.plot_curves(found, "depth", ax=axes[0]) is axes[0]
    analysis.plot_orders(found, ax=axes[1:3])
    analysis.plot_tree(found.results["DepthFirst"], ax=axes[3])
    figure.canvas.draw()
    assert [len(line.get_xdata()) for line in axes[0].lines] == [size, size]
    for ax in axes[1:]:
        dots = [each for each in ax.collections if hasattr(each, "get_sizes")]
        assert sum(len(each.get_offsets()) for each in dots) == size
    pyplot.close(figure)


def test_no_two_nodes_share_a_place():
    graph = nx.gnm_random_graph(2000, 4000, seed=0, directed=True)
    assert len(set(analysis.layout(graph).values())) == 2000


DRESSED = {"layout": True, "size": "pagerank", "color": "state", "timeline": True}


def test_gexf_carries_layout_size_colour_and_a_timeline(solar, tmp_path):
    [path] = solar.export(tmp_path / "site.gexf", **DRESSED)
    nodes = {node.get("id"): node for node in etree.parse(path).iter("{*}node")}
    sizes = {page: float(node.find("{*}size").get("value")) for page, node in nodes.items()}
    assert max(sizes, key=sizes.get) == analysis.top_pages(solar)[0]["page"]
    assert len({tuple(node.find("{*}color").values()) for node in nodes.values()}) == 4
    assert len({tuple(node.find("{*}position").values()) for node in nodes.values()}) == len(nodes)
    graph = nx.read_gexf(path)
    starts = dict(graph.nodes(data="start"))
    assert [starts[page] for page in solar.order] == list(range(len(solar.order)))
    assert all(start == max(starts[u], starts[v]) for u, v, start in graph.edges(data="start"))
    assert load(path).graph.nodes == solar.graph.nodes


def test_dressed_gexf_is_valid(solar, shared, tmp_path):
    schema = etree.XMLSchema(file=str(shared("conformance/gexf/1.3/gexf.xsd")))
    schema.assertValid(etree.parse(solar.export(tmp_path / "site.gexf", **DRESSED)[0]))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.json", {"layout": True}, "need a .gexf"),
        ("a.gexf", {"size": "title"}, "size needs numbers"),
        ("a.gexf", {"color": "dept"}, "no node has 'dept'"),
    ],
)
def test_a_bad_appearance_is_named(solar, tmp_path, name, options, cause):
    with pytest.raises(GraphcrawlError, match=cause):
        solar.export(tmp_path / name, **options)
