"""A listing in GBK that pages by POST and needs a cookie: python post_listing.py SEARCH_URL

The selectors are for a made-up site. Change them to those of yours.
"""

import sys

from graphcrawl import Link, Web, crawl

if len(sys.argv) != 2:
    sys.exit(__doc__)


def search(url, number):
    form = {"q": "图书", "page": number}
    return Link(url, listing, {"number": number}, form=form, encoding="gbk")


def listing(page):
    for row in page.css("table.results tr"):
        yield {"name": page.first("td.name", row), "price": page.first("td.price", row)}
    if page.css("button.next"):
        yield search(page.url, page.params["number"] + 1)


crawl(search(sys.argv[1], 1), source=Web(cookies={"region": "cn"}), pipelines="books.csv")
