"""A spider that takes three fields from each page, and follows every link."""


def start(page):
    if "html" in page.headers["Content-Type"]:
        yield {
            "url": page.url,
            "title": page.first("title"),
            "heading": page.first("h1"),
            "text": page.first("p"),
        }
        yield from page.links()
