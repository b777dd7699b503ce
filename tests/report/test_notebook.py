"""A result in a notebook."""

import networkx as nx
import pytest

from graphcrawl import crawl
from graphcrawl.model.errors import SettingError

HOSTILE = "</script><script>document.title='run'</script><img src=x onerror=alert(1)><!--"


def test_a_notebook_gets_frames_a_summary_and_a_widget_with_no_markup():
    links = nx.DiGraph([("a", "<b>"), ("a", "c", {"source": "menu"}), ("c", "d")])
    links.add_node("<b>", title=HOSTILE, state="failed", reason=HOSTILE)
    result = crawl("a", source=links, max_depth=1, rim=True)
    assert result.nodes["order"].dropna().to_dict() == {"a": 0, "<b>": 1, "c": 2}
    assert str(result.nodes["order"].dtype) == "Int64"
    assert result.edges[["source", "target"]].values.tolist() == list(map(list, links.edges))
    assert result.edges["source_"].dropna().tolist() == ["menu"]
    assert "<script" not in result._repr_html_()
    assert "&lt;script" in result._repr_html_()
    widget = result.show()
    assert len(widget.data["nodes"]) == 4
    assert "<" not in str(widget.data) + str(widget.visual_variables)


def test_the_widget_has_the_reports_colours_labels_and_views():
    urls = [f"http://h.test/{path}" for path in ("", "a/1", "a/2", "b/1", "b/2")]
    links = nx.cycle_graph(urls, nx.DiGraph)
    links.add_edge(urls[0], urls[3])
    nx.set_node_attributes(links, {url: f"P{n} | Site" for n, url in enumerate(urls)}, "title")
    result = crawl(urls[0], source=links)

    def shown(name, **options):
        return [node["attributes"][name] for node in result.show(**options).data["nodes"]]

    assert shown("label") == ["P0 (seed)", "P1", "P3", "P2", "P4"]
    assert shown("group", node_color="section") == ["/*", "/a/*", "/b/*", "/a/*", "/b/*"]
    assert shown("group", node_color="depth") == [f"depth {n}" for n in (0, 1, 1, 2, 2)]
    assert shown("x", view="rings")[0] == 0 != shown("x")[0]
    with pytest.raises(SettingError, match="rings"):
        result.show(view="spiral")
