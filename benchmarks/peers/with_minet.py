"""minet with an lxml spider, 32 threads and no throttle: python with_minet.py URL OUTPUT.json"""

import json
import sys
from threading import Lock
from urllib.parse import urljoin

from lxml import etree
from minet.crawl import Crawler

seed, output = sys.argv[1:]
scope, graph, lock = urljoin(seed, "/"), {seed: []}, Lock()


def spider(job, response):
    if response.status != 200 or "html" not in response.headers.get("Content-Type", ""):
        return None
    hrefs = {href.partition("#")[0] for href in etree.HTML(response.body).xpath("//a/@href")}
    targets = [url for href in hrefs if (url := urljoin(job.url, href)).startswith(scope)]
    with lock:
        graph[job.url] = targets
        new = [url for url in dict.fromkeys(targets) if url not in graph]
        graph.update((url, []) for url in new)
    return None, new


with Crawler(spider, throttle=0, domain_parallelism=32, max_workers=32) as crawler:
    crawler.enqueue(seed)
    for result in crawler:
        if result.error:
            raise result.error
with open(output, "w") as file:
    json.dump(graph, file)
