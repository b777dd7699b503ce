"""How format-1.db was written. The file stays as it is, for every later version to open."""

import sys
from datetime import date

from graphcrawl import HttpResponse, Link, Store, Web, crawl

PAGES = {
    "": '<title>Home</title><a href="a">Café</a> <a href="old">old</a> <a href="gone">gone</a>',
    "a": '<title>A</title><a href="/">home</a> <a href="http://outside.test/">out</a>',
    "b": "<title>B</title>",
}


def download(request):
    name = request.url.rpartition("/")[2]
    if name == "old":
        return HttpResponse("", 301, {"Location": "/b"})
    return HttpResponse(PAGES.get(name, ""), 200 if name in PAGES else 404, {"ETag": '"1"'})


def start(page):
    for link in page.links():
        yield Link(link.url, detail, {"from": (page.url, date(2027, 1, 2))}, edge=link.edge)


def detail(page):
    yield {"title": page.first("title")} | page.params
    yield from page.links()


options = {"seeds": "http://site.test/", "source": Web(handler=start, downloader=download, delay=0)}

if __name__ == "__main__":
    crawl(**options, store=Store(sys.argv[1], run="whole", keep_bodies=True))
    crawl(**options, store=Store(sys.argv[1], run="begun"), max_pages=2)
