"""The title and readme of a profile's repositories: python repositories.py PROFILE_URL

The selectors are for a made-up site. Change them to those of yours.
"""

import sys

from graphcrawl import Web, crawl, pipelines

if len(sys.argv) != 2:
    sys.exit(__doc__)


def profile(page):
    yield from page.links("ul.repositories", repository, {"owner": page.first("h1")})


def repository(page):
    yield {**page.params, "title": page.first("h1"), "readme": page.first("#readme")}


web = Web(handler=profile, per_host=5, handler_threads=5, retries=1, delay=0.1)
crawl(sys.argv[1], source=web, pipelines=["repositories.jsonl", pipelines.Console()])
