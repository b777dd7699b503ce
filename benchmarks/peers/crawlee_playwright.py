"""Crawlee's Playwright crawler: python crawlee_playwright.py URL OUTPUT.json CHROMIUM [FLAG...]

It is tuned: one browser and one context with its cache, no fingerprints, no images, styles or
fonts, and memory storage. Like graphcrawl it knows nothing of the site, so it reads a page once the
network has been quiet for 0.5 s. With eight pages at once, the cores are busy during that wait.
"""

import asyncio
import json
import sys
from urllib.parse import urljoin

from crawlee import ConcurrencySettings, Request
from crawlee.browsers import BrowserPool, PlaywrightBrowserPlugin
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

AT_ONCE = 8

seed, output, chromium, *flags = sys.argv[1:]
scope, graph = urljoin(seed, "."), {seed: []}


async def handle(context):
    page = context.request.url
    hrefs = await context.page.evaluate("[...document.links].map(a => a.href.split('#')[0])")
    graph[page] = [url for url in dict.fromkeys(hrefs) if url.startswith(scope)]
    new = [url for url in graph[page] if url not in graph]
    graph.update((url, []) for url in new)
    await context.add_requests([Request.from_url(url, unique_key=url) for url in new])


async def block_files(context):
    await context.block_requests()


async def main():
    launch = {"executable_path": chromium, "args": flags, "chromium_sandbox": False}
    plugin = PlaywrightBrowserPlugin(browser_launch_options=launch)
    crawler = PlaywrightCrawler(
        request_handler=handle,
        browser_pool=BrowserPool([plugin], retire_browser_after_page_count=1_000_000),
        goto_options={"wait_until": "networkidle"},
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(AT_ONCE, AT_ONCE, desired_concurrency=AT_ONCE),
        ignore_http_error_status_codes=[404],
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    )
    crawler.pre_navigation_hook(block_files)
    await crawler.run([seed])


asyncio.run(main())
with open(output, "w") as file:
    json.dump(graph, file)
