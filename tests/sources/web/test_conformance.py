"""Other people's test suites, through the code that a crawl uses. docs/web.md has the counts."""

import ast
import json
import re
from collections import Counter
from html import escape
from urllib.parse import unquote_to_bytes

from w3lib.encoding import resolve_encoding

from graphcrawl import HttpResponse, Web, crawl
from graphcrawl.http.urls import resolve
from graphcrawl.sources.web.extract.pages import Reading, decode, read_page


def url_outcome(case):
    """How the link in a page compares with the standard's answer."""
    base = case["base"] or "about:blank"
    if not base.startswith(("http:", "https:")):
        # A crawled page is http, so only an input that needs no base can be put in one.
        if not re.match(r"[\0- ]*[a-z][a-z0-9+.-]*:", case["input"], re.IGNORECASE):
            return "needs a base that is no web page"
        base = "https://h.test/" if re.match(r"\s*http:", case["input"], re.I) else "http://h.test/"
    href = escape(case["input"]).replace("\r", "&#13;")
    body = f'<meta charset="utf-8"><a href="{href}">'.encode(errors="replace")
    page = resolve(base, base)
    response = HttpResponse(body, headers={"Content-Type": "text/html"})
    [link] = read_page(page, response, Reading()).links or [None]
    if case.get("failure") or case["protocol"] not in ("http:", "https:"):
        return "agrees" if link is None else "differs"
    expected = f"{case['protocol']}//{case['host']}{case['pathname']}{case['search']}"
    if link is None and case["input"].lstrip(" \t\n").startswith("#"):
        return "a jump within the page"
    if link == expected:
        return "agrees"
    if link and unquote_to_bytes(link) == unquote_to_bytes(expected):
        return "spelled as on the wire"
    return "NUL, which HTML replaces" if "\0" in case["input"] else "differs"


def test_urls(shared):
    cases = json.loads(shared("conformance/url/urltestdata.json").read_text())
    cases = [case for case in cases if isinstance(case, dict)]
    assert Counter(map(url_outcome, cases)) == {
        "agrees": 748,
        "spelled as on the wire": 16,
        "a jump within the page": 6,
        "NUL, which HTML replaces": 3,
        "needs a base that is no web page": 118,
    }


def robots_cases(folder):
    field = re.compile(r'(\w+):\s*((?:"(?:[^"\\]|\\.)*"\s*)+|\w+)|(\})')
    for path in sorted(folder.glob("*.textproto")):
        case = {}
        for name, value, closes in field.findall(path.read_text("latin-1")):
            if closes and "testurl" in case:
                yield {**case, "file": path.stem}
                case = {"robotstxt": case["robotstxt"]}
            elif value.startswith('"'):
                case[name] = ast.literal_eval(f"({value})").encode("latin-1")
            elif name:
                case[name] = value


def test_robots(shared, site):
    outcomes = Counter()
    for case in robots_cases(shared("conformance/robots")):
        site.reset()
        site.robots(case["robotstxt"])
        url = re.sub(r"^\w+://[^/]*/?", site(), case["testurl"].decode()) or site()
        web = Web(user_agent=case["useragent"].decode() or None)
        allowed = bool(crawl(url, source=web).order)
        agrees = allowed == (case["expected_outcome"] == "ALLOWED")
        kind = "google" if case.get("test_type") == "GOOGLE_SPECIFIC" else "standard"
        outcomes[kind, "agrees" if agrees else case["file"]] += 1
    assert outcomes == {
        ("standard", "agrees"): 121,
        ("standard", "non-ascii-paths"): 3,
        ("google", "agrees"): 21,
        ("google", "user-agent-name"): 1,
    }


def test_encodings(shared):
    outcomes = Counter()
    for path in sorted(shared("conformance/encoding").glob("*.dat")):
        for case in path.read_bytes().split(b"#data\n")[1:]:
            body, _, label = case.rpartition(b"#encoding\n")
            expected = resolve_encoding(label.decode().strip())
            chosen, _ = decode("http://h.test/", body, "text/html")
            outcomes["agrees" if chosen == expected else f"{chosen} for {expected}"] += 1
    assert outcomes == {
        "agrees": 47,
        "utf-8 for cp1252": 29,
        "utf-8 for iso8859-2": 3,
        "iso8859-2 for cp1252": 2,
        "euc_jp for cp1252": 1,
    }
