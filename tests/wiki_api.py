"""A stand-in for MediaWiki's API, for what a real wiki cannot be made to do on demand.

It knows no redirects or namespaces. `test_real_wiki.py` checks those against MediaWiki itself.
"""

import json
from urllib.parse import parse_qsl, urlsplit

from server import Site

SITEINFO = {
    "general": {"server": "//wiki.test", "articlepath": "/wiki/$1"},
    "namespaces": {"0": {"id": 0, "name": "", "content": True}, "1": {"id": 1, "name": "Talk"}},
    "namespacealiases": [],
}


def asked(hit):
    return dict(parse_qsl(urlsplit(hit.path).query))


class Wiki(Site):
    """`links` has each page's targets. A target that is not a key is a red link."""

    def __init__(self, links, path="/w/api.php", page_size=500):
        super().__init__()
        self.links, self.path, self.page_size = links, path, page_size
        #: By title, the (body, status, headers) to send before any true answer about it.
        self.faults = {}
        self.fallback = self._answer

    def fail(self, title, code, status=200, headers=None, times=1):
        body = json.dumps({"error": {"code": code}}) if code else ""
        self.faults[title] = [(body, status, headers)] * times

    @property
    def reads(self):
        """The title in each request for links or backlinks."""
        return [query["titles"] for query in map(asked, self.log) if "generator" in query]

    def _answer(self, request):
        query = asked(request)
        if urlsplit(request.path).path != self.path:
            request.reply("not found", 404)
        elif faults := self.faults.get(query.get("titles") if "generator" in query else None):
            request.reply(*faults.pop())
        else:
            request.reply(json.dumps(self._data(query)))

    def _data(self, query):
        if "meta" in query:
            return {"query": SITEINFO}
        title = query["titles"]
        if "generator" not in query:
            return {"query": {"pages": list(map(self._page, title.split("|")))}}
        if query["generator"] == "links":
            name, titles = "pages", self.links[title]
        else:
            name, titles = "backlinks", [each for each in self.links if title in self.links[each]]
        start = int(query.get("from", 0))
        end = start + self.page_size
        data = {"batchcomplete": True, "query": {name: list(map(self._page, titles[start:end]))}}
        return data | ({"continue": {"from": end}} if titles[end:] else {})

    def _page(self, title):
        return {"ns": 0, "title": title} | ({} if title in self.links else {"missing": True})
