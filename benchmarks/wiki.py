"""A stand-in for MediaWiki's API, for `demo.serve`. Node 7 of its graph is "Page7"."""

import json
from urllib.parse import parse_qsl, urlsplit

SITEINFO = {
    "general": {"server": "//wiki.test", "articlepath": "/wiki/$1"},
    "namespaces": {"0": {"id": 0, "name": "", "content": True}},
    "namespacealiases": [],
}


class Wiki:
    """It gives links but no backlinks, and each list in one reply."""

    def __init__(self, graph):
        self.graph = graph

    def __call__(self, url, headers):
        query = dict(parse_qsl(urlsplit(url).query))
        found = SITEINFO if "meta" in query else {"pages": self.pages(query)}
        reply = json.dumps({"batchcomplete": True, "query": found})
        return 200, {"Content-Type": "application/json"}, reply

    def pages(self, query):
        nodes = [int(title.removeprefix("Page")) for title in query["titles"].split("|")]
        if "generator" in query:
            nodes = self.graph.succ[nodes[0]]
        return [{"ns": 0, "title": f"Page{node}"} for node in nodes]
