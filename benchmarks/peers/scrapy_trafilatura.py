"""Tuned Scrapy that writes Markdown with trafilatura: python scrapy_trafilatura.py URL OUTPUT.jsonl

It is tuned_scrapy.py with --bare. trafilatura gets the tree that Scrapy has parsed already, and
runs in its fast mode, with no fallback extractors.
"""

import json
import sys

import networkx as nx
import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from tuned_scrapy import SETTINGS, LinkGraph


class Texts(LinkGraph):
    def parse(self, response):
        yield from super().parse(response)
        if response.status == 200 and isinstance(response, HtmlResponse):
            root, url = response.selector.root, response.url
            title = root.findtext("head/title")
            text = trafilatura.extract(
                root, url=url, output_format="markdown", include_links=True, fast=True
            )
            self.items.write(json.dumps({"url": url, "title": title, "text": text or ""}) + "\n")


if __name__ == "__main__":
    seed, output = sys.argv[1:]
    process = CrawlerProcess(SETTINGS)
    with open(output, "w") as rows:
        process.crawl(Texts, seed, nx.DiGraph(), True, rows)
        process.start()
