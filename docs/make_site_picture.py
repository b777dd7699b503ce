"""Rewrites site.png: the report of a crawl of the Python documentation, with no options.

It needs Debian's python3.11-doc, which it serves on loopback, the extra `render` and Chromium.
"""

import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

from graphcrawl import crawl
from graphcrawl.sources.web.browser import find_chromium

SITE = Path("/usr/share/doc/python3.11/html")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


if not SITE.is_dir():
    sys.exit("first: apt-get install python3.11-doc")
with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    result = crawl(f"http://127.0.0.1:{server.server_port}/index.html")
    server.shutdown()
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    [report] = result.export(f"{folder}/site.html")
    browser = playwright.chromium.launch(executable_path=find_chromium(None))
    page = browser.new_page(viewport={"width": 1250, "height": 800}, device_scale_factor=1.5)
    page.goto(report.as_uri())
    page.wait_for_selector("body[aria-busy=false]")
    page.locator("#explorer").screenshot(path=Path(__file__).with_name("site.png"))
