"""Every transport reads a reply as Chromium does. To add a reply, add a line to a table."""

import gzip
import json
import re
import zlib
from dataclasses import replace

import brotli
import networkx as nx
import pytest
import requests
import requests_cache
from server import Site

from graphcrawl import Web, crawl
from graphcrawl.follows import Account, Service
from graphcrawl.http.decoding import zstd

# Both a page and JSON, so that a follow service can read it too.
FILLER = " ".join(str(number**3) for number in range(300))
PAGE = json.dumps(f"<a href=/one>1</a> {FILLER} <a href=/two>2</a>").encode()
LINKS = {"one", "two"}
GZIP, DEFLATE, BROTLI, ZSTD = (each.compress(PAGE) for each in (gzip, zlib, brotli, zstd))
# With each of the optional fields: extra data, a name, a comment and a checksum of the header.
FULL_GZIP = GZIP[:3] + b"\x1e" + GZIP[4:10] + b"\2\0ab" + b"name\0" + b"note\0" + b"xx" + GZIP[10:]
SIZE = len(PAGE)
CHUNKED = "Transfer-Encoding: chunked"
GZIPPED = "Content-Encoding: gzip"


def reply(*lines, body=PAGE, start="HTTP/1.1 200 OK", kind="text/html", sized=True, end="\r\n"):
    lines = [start, *lines, *[f"Content-Type: {kind}"] * bool(kind), "Connection: close"]
    lines += [f"Content-Length: {len(body)}"] * sized
    return end.join([*lines, "", ""]).encode("latin-1") + body


def coded(names, body, **options):
    return reply(f"Content-Encoding: {names}", body=body, **options)


def chunks(body=PAGE, size=b"%x", end=b"\r\n", last=b"0\r\n\r\n", step=1000):
    pieces = [body[at : at + step] for at in range(0, len(body), step)]
    return b"".join(size % len(piece) + end + piece + end for piece in pieces) + last


def chunked(*lines, **options):
    return reply(CHUNKED, *lines, body=chunks(**options), sized=False)


def moved(*lines):
    return reply(*lines, start="HTTP/1.1 302 Found", body=b"")


def half(body):
    return body[: len(body) // 2]


#: Chromium finds both links, and so does every transport.
READABLE = {
    "plain": reply(),
    "no length": reply(sized=False),
    "http 1.0": reply(start="HTTP/1.0 200 OK", sized=False),
    "no phrase": reply(start="HTTP/1.1 200"),
    "no status": reply(start="HTTP/1.1"),
    "no version": reply(start="HTTP 200 OK"),
    "lower-case status line": reply(start="http/1.1  200  ok"),
    "blank line first": b"\r\n" + reply(),
    "byte order mark first": b"\xef\xbb\xbf" + reply(),
    "continue": b"HTTP/1.1 100 Continue\r\n\r\n" + reply(),
    "early hints": b"HTTP/1.1 103 Early Hints\r\nContent-Type: image/png\r\n\r\n" * 2 + reply(),
    "bare LF": reply(GZIPPED, body=GZIP, end="\n"),
    "bare CR": reply(f"X: 1\r{GZIPPED}", body=GZIP),
    "space in a name": reply("X Site: 1", GZIPPED, body=GZIP),
    "line without a colon": reply("nonsense", GZIPPED, body=GZIP),
    "empty name": reply(": 1", GZIPPED, body=GZIP),
    "space before the colon": reply("Content-Encoding : gzip", body=GZIP),
    "folded header": reply("Content-Encoding:", "\t gzip", body=GZIP),
    "fold that looks like a header": reply("X: 1", f" {GZIPPED}"),
    "indented first header": reply(f" {GZIPPED}"),
    "control characters": reply("X: \x01\x7f\x85\xff", GZIPPED, body=GZIP),
    "150 headers": reply(*(f"X-{number}: 1" for number in range(150))),
    "100 kB header": reply("X: " + "a" * 100_000),
    "length twice": reply(f"Content-Length: {SIZE}"),
    "length as a list": reply(f"Content-Length: {SIZE}, {SIZE}", sized=False),
    "negative length": reply("Content-Length: -1", sized=False),
    "signed length": reply("Content-Length: +5", sized=False),
    "length of 5000 digits": reply("Content-Length: " + "9" * 5000, sized=False),
    "more than the length": reply() + b"<a href=/extra>",
    "chunked": chunked(),
    "chunked in capitals": reply(CHUNKED.upper() + " ", body=chunks(), sized=False),
    "chunked, with lengths": chunked("Content-Length: 5", "Content-Length: 6"),
    "chunked in http 1.0": reply(CHUNKED, start="HTTP/1.0 200 OK"),
    "spaces after a chunk size": chunked(size=b"%x  "),
    "chunk extension": chunked(size=b"00%X;a=b"),
    "chunks with bare LF": chunked(end=b"\n", last=b"0\n\n"),
    "trailer": chunked(last=b"0\r\nContent-Type: image/png\r\n\r\n"),
    "gzip": coded("gzip", GZIP),
    "gzip and a space": coded("gzip ", GZIP),
    "x-gzip": coded("X-GZIP", GZIP),
    "gzip byte by byte": chunked(GZIPPED, body=FULL_GZIP, step=1),
    "garbage after gzip": coded("gzip", GZIP + b"<a href=/extra>"),
    "second gzip member": coded("gzip", GZIP + gzip.compress(b"<a href=/extra>")),
    "wrong gzip checksum": coded("gzip", GZIP[:-8] + bytes(8)),
    "no gzip checksum": coded("gzip", GZIP[:-8]),
    "deflate": coded("deflate", DEFLATE),
    "raw deflate": coded("deflate", DEFLATE[2:-4]),
    "brotli": coded("br", BROTLI),
    "brotli byte by byte": chunked("Content-Encoding: br", body=BROTLI, step=1),
    "zstd": coded("zstd", ZSTD),
    "two zstd frames": coded("zstd", zstd.compress(PAGE[:99]) + zstd.compress(PAGE[99:])),
    "two codings": coded("gzip, br", brotli.compress(GZIP)),
    "two coding headers": reply(GZIPPED, GZIPPED, body=gzip.compress(GZIP)),
    "identity": coded("identity", PAGE),
    "empty coding": coded("", PAGE),
    "charset as a coding": coded("UTF-8", PAGE),
    "redirect after a bad line": moved("X Site: 1", "Location: /plain"),
    "location twice": moved("Location: /plain", "Location: /plain"),
    "redirect with a broken body": moved("Location: /plain", GZIPPED, CHUNKED) + b"junk\r\n",
    "redirect with no blank line": b"HTTP/1.1 302 Found\r\nLocation: /plain\r\n",
}
#: These bear on pages and not on APIs. Every transport finds what Chromium does, if anything.
PAGES = {
    "type with no semicolon": reply(kind="text/html charset=UTF-8"),
    "type with a comment": reply(kind="TEXT/HTML(page)"),
    "html last": reply("Content-Type: text/plain"),
    "html first": reply("Content-Type: text/html", kind="text/plain"),
    "any type last": reply("Content-Type: text/html", kind="*/*"),
    "junk type last": reply("Content-Type: text/html", kind="utf-8"),
    "type in a quoted parameter": reply(kind='text/html; a="b,text/plain"'),
    "no type": reply(kind=None, body=PAGE[1:]),
    "type with no slash": reply(kind="html", body=PAGE[1:]),
    "empty gzip": coded("gzip", b""),
    "refresh": reply("Refresh: 0; url=/next"),
}
#: Chromium shows an error or a part of the page, and every transport gives this reason.
BROKEN = {
    "not http": (b"SSH-2.0-OpenSSH\r\n", "not an http reply"),
    "NUL in a header": (reply("X: \0"), "not an http reply"),
    "300 kB header": (reply("X: " + "a" * 300_000), "headers too large"),
    "two lengths": (reply("Content-Length: 5"), "conflicting headers"),
    "two locations": (moved("Location: /plain", "Location: /gzip"), "conflicting headers"),
    "cut in a header": (reply()[:30], "cut short"),
    "cut after a header": (b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", "cut short"),
    "cut body": (half(reply()), "cut short"),
    "cut chunk": (half(chunked()), "cut short"),
    "chunked in name only": (reply(CHUNKED, body=b"\n" + PAGE), "bad chunked encoding"),
    "chunk size with 0x": (chunked(size=b"0x%x"), "bad chunked encoding"),
    "cut gzip": (coded("gzip", half(GZIP)), "cut short"),
    "cut deflate": (coded("deflate", half(DEFLATE)), "cut short"),
    "cut brotli": (coded("br", half(BROTLI)), "cut short"),
    "cut zstd": (coded("zstd", half(ZSTD)), "cut short"),
    "gzip in name only": (coded("gzip", PAGE), "bad content encoding"),
    "brotli in name only": (coded("br", GZIP), "bad content encoding"),
    "zstd in name only": (coded("zstd", PAGE), "bad content encoding"),
    "unknown coding": (coded("compress", b"\x1f\x9d" + DEFLATE), "bad content encoding"),
}
REPLIES = READABLE | PAGES | {name: raw for name, (raw, _) in BROKEN.items()}


def path(name):
    return re.sub(r"\W+", "-", name)


@pytest.fixture(scope="module")
def site():
    """It is its own proxy too."""
    with Site() as site:
        for name, raw in REPLIES.items():
            site.route(path(name), lambda request, raw=raw: request.stream([raw]))
        site.routes |= {site(name[1:]): route for name, route in site.routes.items()}
        site.fallback = lambda request: request.reply(status=204)  # Chromium stays on its page
        yield site


@pytest.fixture(scope="module")
def browse(chromium, site):
    """Gives the links that Chromium finds at a path, and the places that it is sent to."""
    from playwright.sync_api import Error, sync_playwright

    def links(name):
        asked.clear()
        try:
            response = tab.goto(site(path(name)), wait_until="commit")
        except Error:
            tab.wait_for_url("chrome-error://**")
            return set()
        while response.request not in ended:
            tab.wait_for_timeout(5)
        if response.request.failure:  # the page may never finish loading
            return set()
        tab.wait_for_load_state()
        if "refresh" in response.headers and len(asked) == 1:
            tab.wait_for_event("request")
        found = tab.evaluate("[...document.links].map(link => link.href)")
        found += [each.url for each in asked[1:] if each.is_navigation_request()]
        return set(site.names(found).split()) - {path(name)}

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])
        tab, asked, ended = browser.new_page(), [], []
        tab.on("request", lambda request: asked.append(request))
        for event in "requestfinished", "requestfailed":
            tab.on(event, lambda request: ended.append(request))
        yield links


class Lists(Service):
    """Each account's list is the reply of the same name."""

    def lookup_url(self, name):
        return f"{self.api}/lookup?{name}"

    def list_url(self, account, which):
        return f"{self.api}/{account.key}"

    def account(self, data, reply):
        name = data or reply.url.partition("?")[2]
        return Account(f"{self.api}/{name}", name, {"label": name})

    def page(self, reply, which):
        return re.findall(r"href=/(\w+)", reply.data), None


def as_post(request, send):
    return send(replace(request, method="POST", body=b"a=1"))


@pytest.fixture(scope="module")
def graphs(site):
    """Each transport's crawl of all the replies."""
    paths = [path(name) for name in REPLIES]
    cached = {"session": requests_cache.CachedSession(backend="memory")}
    transports = {
        "get": {},
        "post": {"middleware": as_post},
        "proxy": {"proxy": site()},
        "session": {"session": requests.Session()},
        "filling a cache": cached,
        "from a cache": cached,
    }
    options = {"max_depth": 0, "rim": True, "processes": 0}
    found = {
        transport: crawl(
            map(site, paths), source=Web(retries=0, ignore_robots=True, **web), **options
        ).graph
        for transport, web in transports.items()
    }
    for each in paths:
        site.raw(f"lookup?{each}", "null")
    api = Lists(api_url=site(), retries=0)
    return found | {"api": crawl(paths, source=api, **options).graph}


def outcomes(graphs, site, name):
    """By transport, the reason that a reply failed, or else the nodes that it leads to."""
    url = site(path(name))
    return {
        transport: graph.nodes[url].get("reason")
        or set(site.names(nx.descendants(graph, url)).split())
        for transport, graph in graphs.items()
    }


@pytest.mark.parametrize("name", READABLE)
def test_every_transport_reads_what_chromium_reads(graphs, site, browse, name):
    links = browse(name)
    assert links >= LINKS
    assert outcomes(graphs, site, name) == dict.fromkeys(graphs, links) | {"api": LINKS}


@pytest.mark.parametrize("name", PAGES)
def test_headers_mean_what_they_do_to_chromium(graphs, site, browse, name):
    graphs = {transport: graph for transport, graph in graphs.items() if transport != "api"}
    assert outcomes(graphs, site, name) == dict.fromkeys(graphs, browse(name))


@pytest.mark.parametrize("name", BROKEN)
def test_a_reply_that_chromium_cannot_read_whole_fails_with_a_reason(graphs, site, browse, name):
    assert browse(name) < LINKS
    assert outcomes(graphs, site, name) == dict.fromkeys(graphs, BROKEN[name][1])
