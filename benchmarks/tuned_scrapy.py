"""Scrapy at its fastest, building the link graph: python tuned_scrapy.py URL OUTPUT.json

It uses XPath rather than LinkExtractor, keeps its own seen-set, drops fragments and repeats before
resolving, runs no optional middleware, and has 32 requests out at once. It keeps no anchors and
writes a plain adjacency list, which is less work than graphcrawl is timed on.
"""

import json
import sys
from urllib.parse import urljoin

import networkx as nx
import scrapy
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


class LinkGraph(scrapy.Spider):
    name = "link-graph"

    def __init__(self, seed, graph):
        super().__init__()
        self.seed = seed
        self.scope = urljoin(seed, "/")
        self.graph = graph
        self.seen = {seed: seed}

    async def start(self):
        yield scrapy.Request(self.seed, dont_filter=True)

    def parse(self, response):
        page = self.seen[response.meta.get("id", self.seed)]
        self.graph.add_node(page, status=response.status)
        if "Location" in response.headers:
            hrefs = [response.headers["Location"].decode()]
        elif response.status == 200 and isinstance(response, HtmlResponse):
            hrefs = response.selector.root.xpath("//a/@href", smart_strings=False)
        else:
            return
        for href in dict.fromkeys(href.partition("#")[0] for href in hrefs if href[:1] != "#"):
            url = urljoin(page, href)
            if not url.startswith(self.scope):
                continue
            if url not in self.seen:
                self.seen[url] = url
                yield scrapy.Request(url, dont_filter=True, meta={"id": url})
            self.graph.add_edge(page, self.seen[url])


if __name__ == "__main__":
    seed, output = sys.argv[1:]
    graph = nx.DiGraph()
    process = CrawlerProcess(SETTINGS)
    process.crawl(LinkGraph, seed, graph)
    process.start()
    with open(output, "w") as file:
        json.dump(nx.to_dict_of_lists(graph), file)
