"""Scrapy at its fastest, building the link graph: python tuned_scrapy.py URL OUTPUT.json

It uses XPath rather than LinkExtractor, keeps its own seen-set, drops fragments and repeats before
resolving, runs no optional middleware, and has 32 requests out at once. Like graphcrawl it keeps
titles, anchors and link counts; with --bare it keeps none. It writes only an adjacency list.
With --items FILE it also extracts the three fields of three_fields.py, and with --gzip it asks
for compressed pages.
"""

import json
import sys
from contextlib import nullcontext
from urllib.parse import urljoin

import networkx as nx
import scrapy
from lxml import etree
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

SETTINGS = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "LOG_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "ROBOTSTXT_OBEY": False,
    "TELNETCONSOLE_ENABLED": False,
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {},
}

FIELDS = {
    "title": etree.XPath("string(head/title)"),
    "heading": etree.XPath("string(descendant::h1[1])"),
    "text": etree.XPath("string(descendant::p[1])"),
}


class LinkGraph(scrapy.Spider):
    name = "link-graph"

    def __init__(self, seed, graph, bare, items):
        super().__init__()
        self.seed = seed
        self.scope = urljoin(seed, "/")
        self.graph = graph
        self.bare, self.items = bare, items
        self.seen = {seed: seed}

    async def start(self):
        yield scrapy.Request(self.seed, dont_filter=True)

    def parse(self, response):
        page = self.seen[response.meta.get("id", self.seed)]
        self.graph.add_node(page, status=response.status)
        if "Location" in response.headers:
            links = {response.headers["Location"].decode(): {}}
        elif response.status != 200 or not isinstance(response, HtmlResponse):
            return
        elif self.bare:
            hrefs = response.selector.root.xpath("//a/@href", smart_strings=False)
            links = {href.partition("#")[0]: {} for href in hrefs if href[:1] != "#"}
        else:
            root = response.selector.root
            self.graph.nodes[page]["title"] = root.findtext("head/title")
            links = described_links(root)
            if self.items:
                fields = {name: " ".join(path(root).split()) for name, path in FIELDS.items()}
                self.items.write(json.dumps({"url": page} | fields) + "\n")
        for href, edge in links.items():
            url = urljoin(page, href)
            if not url.startswith(self.scope):
                continue
            if url not in self.seen:
                self.seen[url] = url
                yield scrapy.Request(url, dont_filter=True, meta={"id": url})
            self.graph.add_edge(page, self.seen[url], **edge)


def described_links(root):
    links = {}
    for element in root.iter("a"):
        href = element.get("href")
        if href is None or href[:1] == "#":
            continue
        href = href.partition("#")[0]
        if href in links:
            links[href]["count"] += 1
        else:
            text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
            links[href] = {"count": 1, "anchor": " ".join(text.split())}
    return links


if __name__ == "__main__":
    seed, output, *options = sys.argv[1:]
    graph = nx.DiGraph()
    if "--gzip" in options:
        compression = "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware"
        SETTINGS["DOWNLOADER_MIDDLEWARES_BASE"] = {compression: 590}
    process = CrawlerProcess(SETTINGS)
    with open(options[-1], "w") if "--items" in options else nullcontext() as items:
        process.crawl(LinkGraph, seed, graph, "--bare" in options, items)
        process.start()
    with open(output, "w") as file:
        json.dump(nx.to_dict_of_lists(graph), file)
