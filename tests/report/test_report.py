"""The report in real Chromium, and a result in a notebook."""

import networkx as nx
import pytest
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from graphcrawl import crawl, demo, follows
from graphcrawl.cli.main import run as cli

HOSTILE = (
    "</script><script>document.title='run'</script><img src=x onerror=\"document.title='run'\"><!--"
)


@pytest.fixture(scope="module")
def browser(chromium):
    flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_report(browser):
    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not problems


def coloured_share(page, path):
    page.locator("#graph").screenshot(path=path)
    pixels = imread(path)[..., :3]
    return (pixels.max(axis=2) - pixels.min(axis=2) > 0.2).mean()


@pytest.mark.parametrize("size", [50, 10_000])
def test_the_graph_is_drawn_and_searched_and_titles_stay_text(size, open_report, tmp_path):
    links = nx.DiGraph(nx.barabasi_albert_graph(size, 2, seed=1))
    nx.set_node_attributes(links, {node: f"Page {node}" for node in links}, "title")
    links.add_node(0, title=HOSTILE, url="javascript:document.title='run'")
    links.add_node(7, state="failed", reason="http 404")
    nx.set_edge_attributes(links, HOSTILE, "anchor")
    crawl(0, source=links).export(tmp_path / "site.gexf")
    assert cli(["report", str(tmp_path / "site.gexf"), "-o", str(tmp_path / "a.html")]) == 0

    page = open_report(tmp_path / "a.html")
    assert coloured_share(page, tmp_path / "a.png") > 0.005
    page.fill("#search", "onerror")
    page.click("#matches button")
    assert page.text_content("#details h3") == page.title() == HOSTILE
    assert not page.locator("img, #details a").count()
    assert page.locator("svg").count() == 2
    broken = page.locator("section", has_text="Broken links")
    assert broken.locator("tr").count() == 1 + len(links.pred[7])
    assert HOSTILE in broken.text_content()


def test_a_follow_graph_has_its_own_tables(open_report, tmp_path):
    with demo.serve("bluesky") as url:
        crawl("reader", source=follows.Bluesky(api_url=url), rim=True).export(tmp_path / "a.html")
    page = open_report(tmp_path / "a.html")
    page.locator("section", has_text="Most followed").locator("button").first.click()
    assert "generated account" in page.text_content("#details")
    assert "only seen" in page.text_content("#legend")
    assert "suspended" in page.locator("section", has_text="that failed").text_content()


def test_a_report_of_nothing_opens(open_report, tmp_path):
    crawl(0, source=nx.empty_graph(1), max_pages=0).export(tmp_path / "a.html")
    assert "1 nodes" in open_report(tmp_path / "a.html").text_content("header")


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
    data = result.show().data
    assert len(data["nodes"]) == 4
    assert "<" not in str(data)
