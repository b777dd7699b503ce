import csv
import json
from datetime import datetime

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from graphcrawl import GraphcrawlError, Result, crawl, demo, load

each_format = pytest.mark.parametrize("extension", ["gexf", "graphml", "json", "csv"])


@pytest.fixture(scope="module")
def crawled():
    with demo.serve() as url:
        return crawl(url, strategy="best", max_depth=2, rim=True)


def awkward():
    graph = nx.DiGraph()
    graph.add_node(
        "a&b", id=7, pid="x", start=1, label="Mine", status=200, when=datetime(2020, 1, 2)
    )
    graph.add_node(
        '"<c>', status="timeout", title="\x0b\ufffe", tags=["x", 1], gone=None, big=2**70
    )
    graph.add_node("d", mixed=1, flag=True, number=np.float32(0.5), count=np.int64(3))
    graph.add_node("e", mixed=float("inf"), flag=False)
    graph.add_edge("a&b", '"<c>', type="undirected", id="e", source="feed", weight=2.5, label="L")
    graph.add_edge("d", "d", weight=1)
    return Result(graph)


def contents(graph):
    return list(graph.nodes(data=True)), list(graph.edges(data=True))


@each_format
def test_a_crawl_reads_back_whole_and_replays(crawled, extension, tmp_path):
    crawled.export(tmp_path / f"site.{extension}")
    loaded = load(tmp_path / f"site.{extension}")
    assert contents(loaded.graph) == contents(crawled.graph)
    assert (loaded.order, loaded.seeds) == (crawled.order, crawled.seeds)
    assert loaded.graph.graph == ({} if extension == "csv" else crawled.graph.graph)
    replay = crawl(loaded.seeds, source=loaded, strategy="best", max_depth=2)
    assert replay.order == crawled.order


def test_gexf_is_valid(crawled, shared, tmp_path):
    schema = etree.XMLSchema(file=str(shared("conformance/gexf/1.3/gexf.xsd")))
    for result in crawled, awkward(), Result(nx.DiGraph()):
        schema.assertValid(etree.parse(result.export(tmp_path / "site.gexf")[0]))


def test_networkx_reads_types_and_labels(crawled, tmp_path):
    readers = {
        "gexf": nx.read_gexf,
        "graphml": nx.read_graphml,
        "json": lambda path: nx.node_link_graph(json.loads(path.read_text())),
    }
    seed = crawled.order[0]
    for extension, read in readers.items():
        graph = read(crawled.export(tmp_path / f"site.{extension}")[0])
        assert type(graph) is nx.DiGraph
        assert list(graph.edges(data=True)) == list(crawled.graph.edges(data=True))
        label = {} if extension == "json" else {"label": "Home"}
        assert graph.nodes[seed] == crawled.graph.nodes[seed] | label


@each_format
def test_awkward_names_and_values_stay_data(extension, tmp_path):
    awkward().export(tmp_path / f"odd.{extension}")
    graph = load(tmp_path / f"odd.{extension}").graph
    assert list(graph.edges) == [("a&b", '"<c>'), ("d", "d")]
    assert graph.edges["a&b", '"<c>'] == awkward().graph.edges["a&b", '"<c>']
    first, second = graph.nodes["a&b"], graph.nodes['"<c>']
    assert [first[name] for name in ("id", "pid", "start", "label")] == [7, "x", 1, "Mine"]
    assert first["when"] == "2020-01-02T00:00:00"
    assert (str(first["status"]), second["status"]) == ("200", "timeout")
    assert ("gone" not in second, int(second["big"])) == (True, 2**70)
    assert graph.nodes["d"] == {"mixed": 1, "flag": True, "number": 0.5, "count": 3}


@each_format
@settings(max_examples=40)
@given(text=st.text(st.sampled_from("a1 \"'\\,;=-+@<&>é😀"), min_size=1).filter(str.strip))
def test_any_text_reads_back(extension, text, tmp_path):
    text = text.strip()
    graph = nx.DiGraph()
    graph.add_node(text, title=text)
    graph.add_edge(text, text, anchor=text)
    Result(graph).export(tmp_path / f"text.{extension}")
    assert contents(load(tmp_path / f"text.{extension}").graph) == contents(graph)


@pytest.mark.parametrize("extension", ["gexf", "graphml", "json"])
def test_integer_ids_stay_integers(extension, tmp_path):
    result = crawl(0, source=nx.cycle_graph(4))
    assert contents(load(result.export(tmp_path / f"n.{extension}")[0]).graph) == contents(
        result.graph
    )


@each_format
def test_text_that_looks_like_a_number_stays_text(extension, tmp_path):
    graph = nx.DiGraph()
    graph.add_node("a", depth=0, version="1.10", Count="1,200", title="t ", Title="true")
    graph.add_edge("a", "a", code="1e5")
    Result(graph).export(tmp_path / f"text.{extension}")
    assert contents(load(tmp_path / f"text.{extension}").graph) == contents(graph)


def test_ids_that_would_collide_are_refused(tmp_path):
    with pytest.raises(GraphcrawlError, match="1 and '1'"):
        Result(nx.DiGraph([(1, "1")])).export(tmp_path / "clash.gexf")


def test_tables_have_gephis_headers_and_no_formulas(tmp_path):
    graph = nx.DiGraph()
    graph.add_node("a", title="=1+1", score=-2.5)
    graph.add_edge("a", "a", anchor=" @SUM(A1)\\")
    paths = Result(graph).export(tmp_path / "site.csv")
    assert [path.name for path in paths] == ["site.nodes.csv", "site.edges.csv"]
    nodes, edges = (list(csv.reader(path.read_text("utf-8-sig").splitlines())) for path in paths)
    assert nodes == [["Id", "Label", "title", "score"], ["a", "'=1+1", "'=1+1", "-2.5"]]
    assert edges == [
        ["Source", "Target", "Type", "anchor"],
        ["a", "a", "Directed", "' @SUM(A1)\\\\"],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_edge_list_loads_as_a_spreadsheet_saves_it(encoding, tmp_path):
    text = "My links;;\r\n\r\nsource; Target;count;\r\ncafé;thé;2;\r\n;;\r\n"
    (tmp_path / "links.csv").write_bytes(text.encode(encoding))
    assert list(load(tmp_path / "links.csv").graph.edges(data=True)) == [
        ("café", "thé", {"count": 2})
    ]


@each_format
def test_a_failed_write_leaves_the_earlier_files(crawled, extension, tmp_path):
    class Unwritable:
        def __str__(self):
            raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in crawled.export(tmp_path / f"site.{extension}")}
    with pytest.raises(GraphcrawlError, match="No space left"):
        Result(nx.DiGraph([(1, 2, {"x": Unwritable()})])).export(tmp_path / f"site.{extension}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@each_format
@pytest.mark.parametrize("text", [None, "", "<html></html>", "[1]", '{"nodes": [{}]}'])
def test_a_file_that_is_no_graph_is_refused(extension, text, tmp_path):
    if text is not None:
        (tmp_path / f"bad.{extension}").write_text(text)
    with pytest.raises(GraphcrawlError, match=r"cannot read .*bad"):
        load(tmp_path / f"bad.{extension}")


def test_a_decimal_comma_is_read_and_an_ambiguous_number_is_refused(tmp_path):
    (tmp_path / "links.csv").write_text("Source;Target;Weight;Count\na;b;1,5;2.0\nb;a;0,125;1\n")
    edges = load(tmp_path / "links.csv").graph.edges
    assert [edges["a", "b"], edges["b", "a"]["weight"]] == [{"weight": 1.5, "count": 2}, 0.125]
    (tmp_path / "links.csv").write_text("Source;Target;count\na;b;2\nb;a;1.200\n")
    with pytest.raises(GraphcrawlError, match=r"line 3 .* count is '1\.200'"):
        load(tmp_path / "links.csv")
