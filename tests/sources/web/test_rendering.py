from itertools import pairwise

import pytest

from graphcrawl import GraphcrawlError, Link, Web, crawl

SCRIPT = {"Content-Type": "text/javascript"}
ADD_LINKS = """
const link = to => Object.assign(document.createElement("a"), {href: to, text: to});
fetch("/api" + location.pathname, {method: "POST", body: "x"})
    .then(reply => reply.json())
    .then(targets => document.body.append(...targets.map(link)));
"""


pytestmark = pytest.mark.usefixtures("chromium")


@pytest.fixture
def app(site):
    site.raw("app.js", ADD_LINKS, headers=SCRIPT)
    for name, links in {"": '["/a", "/b"]', "a": '["/b", "/"]', "b": "[]"}.items():
        site.raw(
            name,
            "<title>Café</title><body><img src=/x.png><script src=/app.js></script>".encode(
                "cp1252"
            ),
            headers={"Content-Type": "text/html; charset=latin1"},
        )
        site.raw(f"api/{name}", links, headers={"Content-Type": "application/json"})
    return site


def test_links_that_only_scripts_make_are_found_politely(app):
    assert len(crawl(app()).order) == 1
    app.log.clear()
    result = crawl(app(), source=Web(render=True, delay=0.1, per_host=1), strategy="dfs")
    assert app.names(result.order) == " a b"
    assert result.graph.nodes[app("a")]["title"] == "Café"
    assert result.graph.edges[app("a"), app("b")]["anchor"] == "/b"
    assert sorted(app.fetched) == ["", "a", "api/", "api/a", "api/b", "app.js", "b"]
    assert min(b.time - a.time for a, b in pairwise(app.log)) > 0.05


def test_one_link_is_rendered_for_its_handler(app):
    def count(page):
        return {"links": len(page.css("a"))}

    links = [Link("/a", count, render=True), Link("/b", count)]
    assert crawl(app(), handler=lambda page: links).items == [{"links": 2}, {"links": 0}]


def test_scripts_stay_within_scope_and_robots_txt(serve):
    site, other = serve(), serve()
    other.raw("lib.js", "document.title = 'loaded'", headers=SCRIPT)
    site.robots("User-agent: *\nDisallow: /private")
    site.redirect("bounce", other("bounced"))
    site.raw(
        "",
        f"""<link rel=preconnect href={other()}><script src={other("lib.js")}></script><script>
        fetch("/private"); fetch("/bounce"); navigator.sendBeacon("{other("beacon")}");
        new WebSocket("ws://127.0.0.1:{other.port}/socket");
        onload = () => setTimeout(() => location = "/moved", 100)</script>""",
    )
    result = crawl(site(), source=Web(render=True, auth="token"))
    assert (other.log, sorted(site.fetched)) == ([], ["", "bounce", "moved"])
    assert result.graph.nodes[site()]["blocked_requests"] == 3

    result = crawl(site(), source=Web(render=True, auth="token", script_hosts=other()))
    assert result.graph.nodes[site()]["title"] == "loaded"
    assert not any("Authorization" in hit.headers for hit in other.log)


def test_a_script_that_never_ends_fails_its_page_alone(serve):
    site = serve({"": "spin fine", "fine": ""})
    site.raw("spin", "<script>for (;;);</script>")
    result = crawl(site(), source=Web(render=True, timeout=6))
    assert result.reasons("failed") == {"render timeout": 1}
    assert result.reasons("visited").total() == 2


def test_a_missing_browser_is_named():
    with pytest.raises(GraphcrawlError, match="none at /no/chromium"):
        Web(render=True, chromium="/no/chromium")
