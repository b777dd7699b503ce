"""Scrapy as its tutorial has it, with logging off: python stock_scrapy.py URL OUTPUT.json"""

import json
import sys
from urllib.parse import urldefrag, urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

seed, output = sys.argv[1:]
scope, graph = urljoin(seed, "/"), {}


class LinkGraph(scrapy.Spider):
    name = "link-graph"
    links = LinkExtractor(deny_extensions=[])

    async def start(self):
        yield scrapy.Request(seed)

    def parse(self, response):
        found = self.links.extract_links(response) if isinstance(response, HtmlResponse) else []
        targets = [urldefrag(link.url).url for link in found if link.url.startswith(scope)]
        graph[response.url] = targets if response.status == 200 else []
        yield from map(scrapy.Request, graph[response.url])


process = CrawlerProcess({"LOG_ENABLED": False, "HTTPERROR_ALLOW_ALL": True})
process.crawl(LinkGraph)
process.start()
with open(output, "w") as file:
    json.dump(graph, file)
