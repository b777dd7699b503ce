"""Crawlee with Parsel, memory storage and 32 at once: python with_crawlee.py URL OUTPUT.json"""

import asyncio
import json
import sys
from urllib.parse import urljoin

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

seed, output = sys.argv[1:]
scope, graph = urljoin(seed, "/"), {seed: []}


async def handle(context):
    page, reply = context.request.url, context.http_response
    if reply.status_code != 200 or "html" not in reply.headers.get("content-type", ""):
        return
    hrefs = {href.partition("#")[0] for href in context.selector.root.xpath("//a/@href")}
    graph[page] = [url for href in hrefs if (url := urljoin(page, href)).startswith(scope)]
    new = [url for url in dict.fromkeys(graph[page]) if url not in graph]
    graph.update((url, []) for url in new)
    await context.add_requests([Request.from_url(url, unique_key=url) for url in new])


async def main():
    crawler = ParselCrawler(
        request_handler=handle,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(32, 32, desired_concurrency=32),
        ignore_http_error_status_codes=[404],
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    )
    await crawler.run([seed])


asyncio.run(main())
with open(output, "w") as file:
    json.dump(graph, file)
