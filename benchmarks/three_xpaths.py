"""The spider of three_fields.py, with the XPath that tuned Scrapy is given."""

FIELDS = {
    "title": "string(head/title)",
    "heading": "string(descendant::h1[1])",
    "text": "string(descendant::p[1])",
}


def start(page):
    if "html" in page.headers["Content-Type"]:
        fields = {name: " ".join(page.xpath(path)[0].split()) for name, path in FIELDS.items()}
        yield {"url": page.url, **fields}
        yield from page.links()
