"""Who follows whom, two steps out: python who_follows_whom.py PROFILE_URL

The selectors are for a made-up site. Change them to those of yours.
"""

import sys

from graphcrawl import Fields, More, crawl

if len(sys.argv) != 2:
    sys.exit(__doc__)


def profile(page):
    yield Fields(label=page.first("h1"))
    # The tab's pages belong to this person's node, so they add no node and no depth.
    yield More("?tab=following", following)


def following(page):
    yield from page.links("ul.people")
    for next_page in page.css("a[rel=next]"):
        yield More(next_page)


result = crawl(sys.argv[1], handler=profile, max_depth=2)
result.export("follows.gexf")
