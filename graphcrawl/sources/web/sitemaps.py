"""Reads a sitemap or a sitemap index: XML or a list of URLs, gzipped or not."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from graphcrawl.sources.web import urls
from graphcrawl.traversal.expansion import FAILED, Expansion

# The limits of the sitemap protocol.
LARGEST = 50 * 1024 * 1024
MOST_URLS = 50_000


def read_sitemap(url: str, body: bytes) -> Expansion:
    """Its attributes list the `pages`, and the other `sitemaps`, that it names."""
    listed: dict[str, list[str]] = {"pages": [], "sitemaps": []}
    try:
        if body.startswith(b"\x1f\x8b"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST + 1)
        if len(body) > LARGEST:
            return Expansion(FAILED, "too large")
        for number, (kind, location) in enumerate(_entries(body)):
            if number == 4 * MOST_URLS:  # sites overstep the limit, but not this far
                return Expansion(FAILED, "too many links")
            with suppress(ValueError):
                if target := urls.resolve(url, location):
                    listed[kind].append(target)
    except (OSError, EOFError, zlib.error, etree.XMLSyntaxError):
        return Expansion(FAILED, "not a sitemap")
    return Expansion(attributes=dict(listed))


def _entries(body: bytes) -> Iterator[tuple[str, str]]:
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"http"):
        lines = body.decode("utf-8", "replace").split()
        yield from (("pages", line) for line in lines if line.startswith("http"))
        return
    entries = etree.iterparse(
        io.BytesIO(body), tag=["{*}url", "{*}sitemap"], recover=True, resolve_entities=False
    )
    for _, entry in entries:
        if location := (entry.findtext("{*}loc") or "").strip():
            yield "pages" if entry.tag.endswith("url") else "sitemaps", location
        entry.clear()
    if entries.root is None or not str(entries.root.tag).endswith(("urlset", "sitemapindex")):
        raise OSError
