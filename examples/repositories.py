"""The title and readme of a profile's repositories: python repositories.py PROFILE_URL"""

import sys

from graphcrawl import Web, crawl, pipelines


def profile(page):
    yield from page.links("ul.repositories", repository, {"owner": page.first("h1")})


def repository(page):
    yield {**page.params, "title": page.first("h1"), "readme": page.first("#readme")}


web = Web(handler=profile, per_host=5, handler_threads=5, retries=1, delay=0.1)
crawl(sys.argv[1], source=web, pipelines=["repositories.jsonl", pipelines.Console()])
