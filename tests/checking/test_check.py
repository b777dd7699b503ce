"""`check`, on folders and over HTTP."""

import csv
import io
import json
import os
import re
from pathlib import Path

import pytest
from server import closed_port, html

from graphcrawl import GraphcrawlError, Web, analysis, check, crawl, load
from graphcrawl.cli.main import run
from graphcrawl.model.errors import SettingError


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Writes files into the folder `site`."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path("site", name).parent.mkdir(parents=True, exist_ok=True)
            Path("site", name).write_text(text, "utf-8")
        return "site"

    return write


def reasons(table, prefix="site/"):
    return {row["target"].removeprefix(prefix): row["reason"] for row in table}


def test_a_folder_is_served_as_a_static_server_would(build):
    links = "docs", "docs/", "/docs/index.html?x=1", "a b.html", "empty/", "A B.html", "a b.html/"
    files = {"index.html": html(*links), "docs/index.html": html("../", "gone.html")}
    files |= {"a b.html": "", "empty/x.txt": "", "unlinked.html": html("docs/gone.html")}
    report = check(build(files | {"404.html": "<title>Page not found</title>"}))
    assert reasons(report.broken) == {
        "docs/gone.html": "not found",
        "empty/": "no index.html",
        "A B.html": "not found",
        "a b.html/": "not found",
    }
    assert report.broken[0]["pages"] == ["site/docs/index.html", "site/unlinked.html"]
    assert report.broken[0]["anchors"] == ["to gone.html", "to docs/gone.html"]
    assert report.summary() == "Pages read: 5. Broken targets: 4."
    assert "localhost" not in str(report)


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege")
def test_nothing_outside_the_folder_is_read(build):
    ups = "../secret.html", "%2e%2e/secret.html", "..%2fsecret.html", "..%5csecret.html"
    links = "out.html", "up/secret.html", "in.html#a", "pipe", "%00", "loop/index.html"
    build({"index.html": html(*ups, *links), "real.html": "<p id=a>"})
    Path("secret.html").write_text(html("leak.html"))
    for name, to in ("out.html", "../secret.html"), ("up", ".."), ("in.html", "real.html"):
        Path("site", name).symlink_to(to)
    Path("site/loop").symlink_to(".")
    os.mkfifo("site/pipe")
    report = check("site")
    assert "leak" not in " ".join(report.result.graph)
    unchecked, broken = reasons(report.unchecked), reasons(report.broken)
    assert unchecked["out.html"] == unchecked["up/secret.html"] == "outside the folder"
    assert broken["secret.html"] == broken["../secret.html"] == broken["pipe"] == "not found"
    assert "in.html#a" not in broken


def test_fragments_are_resolved_as_in_a_browser(build):
    good = "#own", "#", "#Top", "b.html#caf%C3%A9", "b.html#old", "b.html#50%25", "b.html#a%20b"
    good += "b.html#café:~:text=x", "b.html#:~:text=x", "dir#in", "deep.html#last"
    bad = "#nope", "b.html#Old", "b.html#field", "b.html#inert", "dir/#out"
    unsure = "a.pdf#page=2", "b.html#/route", "moved.html#x", "b.html#token=1"
    b = "<p id=café><a name=old></a><p id=50%25><p id='a b'><input name=field>"
    files = {
        "index.html": "<p id=own>" + html(*good, *bad, *unsure, "gone.html#x"),
        "b.html": b + "<template><p id=inert></template>" + html("./#own"),
        "dir/index.html": "<h1 id=in>",
        "deep.html": "<div>" * 50_000 + "<div id=last>",
        "moved.html": "<meta http-equiv=refresh content='0; url=b.html'>",
        "a.pdf": "",
    }
    report = check(build(files))
    assert reasons(report.broken) == {
        "gone.html": "not found",
        **dict.fromkeys(["index.html#nope", *bad[1:]], "missing fragment"),
    }
    shown = (re.sub("=.*", "=...", link) for link in unsure)
    assert reasons(report.unchecked) == dict.fromkeys(shown, "fragment")
    assert reasons(check("site", fragments=False).broken) == {"gone.html": "not found"}


def test_assets_of_pages_and_of_stylesheets(build):
    page = """<link rel=stylesheet href=css/a.css?v=1><link rel=preconnect href=/no>
    <video src=1 poster=2><source src=3><track src=4></video><object data=5></object>
    <img src="data:," data-src=6 data-srcset="7 1x, 8 2x"><img data-src="no_{width}">
    <p style="background: url('9')"><style>p {b: url(10)} /* url(no) */</style>
    <svg><use href="11#icon"/><use href="#own"/></svg><a href=css/b.css>source</a>"""
    files = {"css/a.css": "@import 'b.css'; p {content: 'url(no)'}", "index.html": page}
    report = check(build(files | {"css/b.css": "@import url(a.css); p {b: url(../1\\32)}"}))
    assert set(reasons(report.broken)) == set(map(str, range(1, 13)))
    assert report.broken[-1]["pages"] == ["site/css/b.css"]


def test_a_folder_stands_for_its_base_url(build, serve):
    site = serve()
    build({"index.html": html("/docs/", site("docs/gone"), "/blog", "http://[")})
    report = check("site", base_url=site("docs"))
    assert reasons(report.broken) == {"gone": "not found", "http://[": "malformed link"}
    assert reasons(report.unchecked) == {site("blog"): "scope"}
    assert not site.log


def test_outside_links_are_asked_for_only_on_request(build, serve):
    other, dead = serve({"login": ""}), f"http://127.0.0.1:{closed_port()}/"
    other.raw("ok", "<p id=a>")
    other.redirect("moved", "gone")
    other.redirect("members", "login")
    links = map(other, ["ok#a", "ok#b", "moved", "members", "skip"])
    build({"index.html": f"<img src={other('logo')}>" + html(*links, dead)})
    assert check("site").ok
    assert not other.log
    report = check("site", external=True, ignore="skip")
    assert {row["target"]: row["redirects_to"] for row in report.broken} == {
        other("moved"): other("gone"),
        other("logo"): None,
        dead: None,
    }
    expected = {"members": "login wall", "skip": "ignored", "ok#b": "fragment"}
    assert reasons(report.unchecked, other()) == expected
    assert "skip" not in other.fetched


def test_blocked_is_not_broken(serve):
    site = serve({"": "cf aws in basic members denied gone"})
    replies = {
        "cf": (403, {"cf-mitigated": "challenge"}),
        "aws": (202, {"x-amzn-waf-action": "challenge"}),
        "in": (999, {}),
        "basic": (401, {}),
        "denied": (403, {}),
    }
    for path, reply in replies.items():
        site.routes[f"/{path}"] = lambda request, reply=reply: request.reply("", *reply)
    site.redirect("members", "account")
    site.raw("account", "<input type=password>" + html("/cdn-cgi/l/email-protection#1a2b"))
    report = check(site())
    assert reasons(report.broken, site()) == {"denied": "http 403", "gone": "http 404"}
    assert reasons(report.unchecked, site()) == {
        **dict.fromkeys(["cf", "aws", "in"], "bot challenge"),
        **dict.fromkeys(["basic", "members"], "login wall"),
    }
    assert check(site(), accept="400-403, 404").ok
    with pytest.raises(GraphcrawlError, match=r"nothing could be checked: .*bot challenge"):
        check(site("cf"))
    site.redirect("home", "login?next=home")
    site.raw("login?next=home", "<input type=password>")
    with pytest.raises(GraphcrawlError, match="leads to a login"):
        check(site("home"))


def test_a_redirect_with_a_fragment_replaces_the_link_s(serve):
    site = serve()
    site.raw("", html("old#gone", "plain#gone", "plain#here"))
    site.raw("new", "<p id=here>")
    site.routes["/old"] = lambda request: request.reply("", 301, {"Location": "/new#here"})
    site.redirect("plain", "new")
    [row] = check(site()).broken
    assert (row["target"], row["redirects_to"]) == (site("plain#gone"), site("new"))


@pytest.mark.parametrize("name", ["a.gexf", "a.graphml", "a.json", "a.csv", "a.db"])
def test_a_saved_crawl_has_the_same_broken_targets(serve, tmp_path, name):
    site, path = serve(), tmp_path / name
    site.raw("", "<p id=unused>" + html("a#x", "gone"))
    site.raw("a", html("#x", "/", "gone"))
    result = crawl(site(), source=Web(check="fragments,assets"), store=tmp_path / "a.db")
    if name != "a.db":
        path = result.export(path)[0]
    table = analysis.broken_targets(result)
    assert table.note == "Nothing went unchecked."
    assert (table["target"], table["linked_from"]) == ([site("gone"), site("a#x")], [2, 2])
    assert analysis.broken_targets(load(path)).rows == table.rows
    assert "unused" not in repr(result.graph.nodes(data=True))


def test_a_plain_crawl_says_what_it_did_not_check(serve):
    note = analysis.broken_links(crawl(serve({"": ""})())).note
    assert note == "Checked: 1. Assets and fragments were not checked."


def test_only_new_fails_on_what_the_last_check_did_not_find(build):
    build({"index.html": html("old", "b.html#x"), "b.html": "<p id=x>"})
    command = ["check", "site", "--store", "links.db", "--only-new"]
    assert [run(command), run(command), run(command[:-1])] == [3, 0, 3]
    build({"b.html": html("old")})
    report = check("site", store="links.db", only_new=True)
    assert (report.ok, report.broken["new"]) == (False, [True, False])
    assert report.broken[0]["target"] == "site/b.html#x"


def test_unchanged_pages_keep_their_ids_in_a_store(serve, tmp_path):
    site = serve()

    def page(request):
        is_same = "If-None-Match" in request.headers
        body = "" if is_same else "<p id=a>" + html("/#a", "/#b")
        request.reply(body, 304 if is_same else 200, {"ETag": '"1"'})

    site.routes["/"] = page
    for _ in range(2):
        assert check(site(), store=tmp_path / "a.db").broken["target"] == [site("#b")]
    assert "If-None-Match" in site.log[-1].headers


def test_workers_find_the_same(build):
    build({f"{n}.html": f"<p id=a{n % 2}>" + html(f"{n + 1}.html#a0") for n in range(300)})
    alone = check("site", processes=0).broken
    assert len(alone) == 151
    assert check("site", processes=1).broken.rows == alone.rows


def test_the_command_gives_text_csv_and_json(build, capsys):
    build({f"{n}.html": '<a href="gone">=1+\x1b1</a>' for n in range(5)})
    assert run(["check", "site", "-o", "a.json", "--format", "csv"]) == 3
    [row] = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (row["result"], row["linked_from"], row["anchors"][:3]) == ("broken", "5", "'=1")
    assert len(json.loads(Path("a.json").read_text())["broken"][0]["pages"]) == 5
    assert run(["check", "site"]) == 3
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["site/gone  (not found)", '    on site/0.html  "=1+ 1"']
    assert lines[4] == "    and 2 more pages"
    assert run(["check", "site", "--ignore", "^site/gone$", "-q"]) == 0
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("site", "options", "message"),
    [
        ("public", {}, "there is no folder public"),
        ("site/index.html", {}, "is a file"),
        ("site/img", {}, "has no HTML file"),
        ("site", {"accept": "4xx"}, "accept takes statuses"),
        ("site", {"ignore": "("}, "ignore takes regular expressions"),
        ("site", {"only_new": True}, "needs a store"),
        ("http://127.0.0.1:1/", {"base_url": "http://127.0.0.1:1/"}, "goes with a folder"),
    ],
)
def test_bad_input_is_named(build, site, options, message):
    build({"index.html": "", "img/a.png": ""})
    with pytest.raises(SettingError, match=message):
        check(site, **options)
