"""Files for and from Gephi, igraph and others, laid out as those programs write them."""

import json

import networkx as nx
import pytest
from lxml import etree

from graphcrawl import GraphcrawlError, Result, analysis, load
from graphcrawl.cli.main import run


@pytest.fixture
def loaded(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return load(tmp_path / name)

    return read


def graphml(keys, body, direction="directed"):
    declared = "".join(
        '<key id="{}" for="{}" attr.name="{}" attr.type="{}"/>'.format(*key.split()) for key in keys
    )
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{declared}'
        f'<graph edgedefault="{direction}">{body}</graph></graphml>'
    )


def data(**values):
    return "".join(f'<data key="{key}">{value}</data>' for key, value in values.items())


def fields():
    graph = nx.DiGraph()
    graph.add_node("a", title='"A"\n\t"B" ]]>', size="XL", size_=1, x=2, id=3, timeset=4, kind="k")
    graph.add_node("b", **{"Title": "B", "weight": 5, "color": "red", "my note": "n"})
    graph.add_edge("a", "b", kind="link", color="blue", id="e", weight="heavy")
    return Result(graph)


@pytest.mark.parametrize("extension", ["gexf", "graphml"])
def test_columns_have_their_names_as_ids_but_not_gephis_own(extension, tmp_path):
    [path] = fields().export(tmp_path / f"a.{extension}")
    ids = etree.parse(path).xpath("//*[@title or @attr.name][not(@for='graph')]/@id")
    note = {"my note"} if extension == "gexf" else {"my_note", "label_"}
    assert set(ids) == note | {
        *("title", "size_", "size__", "x_", "id__", "timeset_", "kind_", "Title_", "weight__"),
        *("color__", "kind", "color_", "id_", "weight_"),
    }
    graph = load(path).graph
    assert (graph.nodes, graph.adj) == (fields().graph.nodes, fields().graph.adj)


def test_graphml_has_nothing_that_gephi_takes_for_appearance_or_drops(tmp_path):
    [path] = fields().export(tmp_path / "a.graphml")
    assert '>"A"\n\t"B" ]]&gt;<' in path.read_text()
    graph = nx.read_graphml(path)
    assert [graph.nodes["a"][name] for name in ("size_", "x_", "id_")] == ["XL", 2, 3]
    assert set(graph.edges["a", "b"]) == {"kind", "color_", "id_", "weight_"}


def test_graphml_with_numbered_keys_keeps_its_names(loaded):
    text = graphml(
        ["n0 node size_ long", "n1 node id long"], f'<node id="a">{data(n0=1, n1=2)}</node>'
    )
    assert loaded("a.graphml", text).graph.nodes["a"] == {"size_": 1, "id": 2}


def test_gephis_graphml_keeps_a_field_named_size_and_an_id_used_twice(loaded):
    keys = ["size node size float", "size_ node size string", "0 node state string"]
    body = (
        f'<node id="a"><data key="0">visited</data>{data(size_="XL", size=10.0)}</node>'
        f'<node id="b">{data(size=10.0)}</node>'
        '<edge id="7" source="a" target="b"><data key="0">2</data></edge>'
    )
    graph = loaded("a.graphml", graphml([*keys, "0 edge count long"], body)).graph
    assert dict(graph.nodes) == {"a": {"state": "visited", "size": "XL"}, "b": {}}
    assert list(graph.edges(data=True)) == [("a", "b", {"count": 2})]


def test_graphml_defaults_mixed_edges_and_yed_labels(loaded):
    text = """<graphml xmlns:y="y"><key id="d0" for="node" yfiles.type="nodegraphics"/>
    <key id="d1" attr.name="team" attr.type="string"><default>red</default></key>
    <graph edgedefault="directed"><node id="a"><data key="d0"><y:ShapeNode>
    <y:NodeLabel>Ann</y:NodeLabel></y:ShapeNode></data></node><node id="b"/>
    <edge source="a" target="b" directed="false"/></graph></graphml>"""
    graph = loaded("a.graphml", text).graph
    assert graph.nodes["a"] == {"team": "red", "label": "Ann"}
    assert list(graph.edges) == [("a", "b"), ("b", "a")]


def test_a_crawl_that_igraph_saved_is_still_a_crawl(loaded, tmp_path):
    types = {"state": "string", "depth": "double", "order": "double", "score": "double"}
    types |= {"reason": "string", "region_missing": "boolean", "id_": "double", "id": "string"}
    common = {"v_state": "visited", "v_reason": "", "v_region_missing": "false"}
    body = (
        f'<node id="n0">{data(**common, v_depth=0, v_order=0, v_score=0, v_id_=7)}'
        f"{data(v_id='http://h.test/')}</node>"
        f'<node id="n1">{data(**common, v_depth=1, v_order=1, v_score=0.5, v_id_="NaN")}'
        f"{data(v_id='http://h.test/a?b&amp;#38;c')}</node>"
        '<edge source="n0" target="n1"/>'
    )
    result = loaded("a.graphml", graphml([f"v_{n} node {n} {t}" for n, t in types.items()], body))
    assert [repr(own) for own in result.graph.nodes.values()] == [
        "{'state': 'visited', 'depth': 0, 'order': 0, 'score': 0.0, 'id': 7}",
        "{'state': 'visited', 'depth': 1, 'order': 1, 'score': 0.5}",
    ]
    assert analysis.explain(result, "/a?b&c").path == ["http://h.test/", "http://h.test/a?b&c"]
    assert run(["report", str(tmp_path / "a.graphml"), "-o", str(tmp_path / "a.html")]) == 0


def test_gephis_json(loaded):
    first = {"label": "A", "size": 10.0, "title": "A", "depth": 0, "reason": "null", "size_": "XL"}
    second = {"label": "Bee", "size": 10.0, "depth": "null", "size_": "null"}
    document = {
        "attributes": {"creator": "Gephi 0.10.1"},
        "options": {"multi": False, "type": "mixed"},
        "nodes": [{"key": "a", "attributes": first}, {"key": "b", "attributes": second}],
        "edges": [
            {"key": "0", "source": "a", "target": "a", "attributes": {"weight": 2.0}},
            {"key": "1", "source": "a", "target": "b", "undirected": True, "attributes": {}},
        ],
    }
    graph = loaded("a.json", json.dumps(document)).graph
    assert dict(graph.nodes) == {
        "a": {"size": "XL", "title": "A", "depth": 0},
        "b": {"label": "Bee"},
    }
    assert list(graph.edges(data="weight")) == [("a", "a", 2), ("a", "b", None), ("b", "a", None)]


def test_d3_names_a_node_by_its_place(loaded):
    text = '{"nodes": [{"id": "a", "x": null}, {"id": "b"}], "links": [{"source": 1, "target": 0}]}'
    graph = loaded("a.json", text).graph
    assert (dict(graph.nodes), list(graph.edges)) == ({"a": {}, "b": {}}, [("b", "a")])


@pytest.mark.parametrize(("creator", "kept"), [("Gephi 0.10", {}), ("other", {"title": "null"})])
def test_null_in_gexf(creator, kept, loaded):
    types = {"depth": "long", "score": "double", "seed": "boolean", "title": "string"}
    columns = "".join(f'<attribute id="{n}" title="{n}" type="{t}"/>' for n, t in types.items())
    values = "".join(f'<attvalue for="{name}" value="null"/>' for name in types)
    text = (
        f'<gexf><meta><creator>{creator}</creator></meta><graph defaultedgetype="directed">'
        f'<attributes class="node">{columns}</attributes>'
        f'<nodes><node id="a"><attvalues>{values}</attvalues></node></nodes>'
        '<edges><edge source="a" target="a" kind="redirect"/></edges></graph></gexf>'
    )
    graph = loaded("a.gexf", text).graph
    assert (graph.nodes["a"], graph.edges["a", "a"]) == (kept, {"kind": "redirect"})


@pytest.mark.parametrize("extension", ["gexf", "graphml", "json", "edges.csv"])
def test_parallel_edges_add_up(extension, tmp_path):
    graph = nx.MultiGraph([("a", "b", {"weight": 2}), ("a", "b", {"weight": 3}), ("c", "c")])
    graph.add_edges_from([("c", "c"), ("c", "a")])
    rows = "".join(f"{u},{v},Undirected,{w or ''}\n" for u, v, w in graph.edges(data="weight"))
    writers = {
        "gexf": nx.write_gexf,
        "graphml": nx.write_graphml,
        "json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
        "edges.csv": lambda _, path: path.write_text("Source,Target,Type,Weight\n" + rows),
    }
    writers[extension](graph, tmp_path / f"a.{extension}")
    edges = load(tmp_path / f"a.{extension}").graph.edges(data="weight", default=1)
    assert {u + v: w for u, v, w in edges} == {"ab": 5, "ba": 5, "cc": 2, "ac": 1, "ca": 1}


def test_depth_and_order_are_whole_numbers_however_they_were_saved(loaded):
    text = '{"nodes": [{"id": "a", "state": "visited", "depth": 0.0, "order": "0"}], "edges": []}'
    own = loaded("a.json", text).graph.nodes["a"]
    assert repr([own["depth"], own["order"]]) == "[0, 0]"


def test_a_stray_word_among_weights_is_reported(loaded, caplog):
    loaded("a.csv", "Source,Target,Weight\na,b,1.5\nb,c,n/a\n")
    assert "weight is read as text, since it holds 'n/a'" in caplog.text


@pytest.mark.parametrize(
    "text", ['Source,Target,"n"\na,b,"1"', '"Source","Target","n"\n"a","b","1"']
)
def test_quotes_alone_do_not_make_text_of_a_number(text, loaded):
    assert loaded("a.csv", text).graph.edges["a", "b"] == {"n": 1}


def test_a_quote_that_would_swallow_rows_is_refused(loaded):
    with pytest.raises(GraphcrawlError, match="quote on line 2 is never closed"):
        loaded("a.csv", 'Source,Target,Label\na,b,"one\nb,c,two\n')


def test_a_crawl_that_was_filtered_elsewhere_can_be_explained_and_merged():
    old, page = "http://h.test/old", "http://h.test/a"
    graph = nx.DiGraph(seeds=["http://h.test/", page])
    graph.add_node(page, state="visited", depth=0, order=0, parent=old)
    graph.add_node(old, state="redirect", depth=1, parent=page)
    graph.add_edge(page, old)
    assert "redirects to a page that is not in the graph" in repr(analysis.explain(graph, old))
    assert analysis.merge_canonical(graph).seeds == [page]
    assert analysis.by_site(graph).seeds == ["h.test"]
