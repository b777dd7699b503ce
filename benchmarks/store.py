"""What a store costs, how soon a resumed crawl is under way, and a crawl of a million pages."""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from harness import (
    GRAPHCRAWL,
    generated,
    machine,
    nginx,
    prepare,
    spread,
    timed_with_memory,
    wall_time,
)

# A middleware sees the first request that the store cannot answer, and ends the process there.
FIRST_REQUEST = """
import os, sys, graphcrawl
def leave(request, send):
    if not request.url.endswith("/robots.txt"):
        os._exit(0)
    return send(request)
store = graphcrawl.Store(sys.argv[2], accept_changes=True)
graphcrawl.crawl(sys.argv[1], source=graphcrawl.Web(middleware=leave), store=store)
sys.exit("nothing was left to fetch")
"""


def overhead(work, runs):
    store, pairs, resumes = work / "site.db", [], []
    with nginx("openjdk-17-doc") as url:
        crawl = [*GRAPHCRAWL, "crawl", url, "-q", "-o", work / "site.gexf"]
        for _ in range(runs):
            pairs.append((wall_time(crawl), wall_time([*crawl, "--store", store])))
            size = store.stat().st_size
            store.unlink()
        plain, stored = map(statistics.median, zip(*pairs, strict=True))
        print(f"openjdk-17-doc: {plain:.2f} s in memory, {stored:.2f} s with a SQLite store")
        ratios = [second / first for first, second in pairs]
        print(f"  of {size / 1e6:.0f} MB: {spread(ratios, 2)} the time")

        crawled = wall_time([*crawl[:-2], "--store", store, "--max-pages", "10000"])
        for _ in range(runs):
            copy = shutil.copy(store, work / "copy.db")
            resumes.append(wall_time([sys.executable, "-c", FIRST_REQUEST, url, copy]))
    resume = statistics.median(resumes)
    print(
        f"10,000 of its pages took {crawled:.2f} s; a new process resumed them and sent its first"
    )
    print(f"  new request in {resume:.2f} s, {resume / crawled:.0%} of that", flush=True)


def scale(work, sizes):
    for pages in sizes:
        store, graph = work / f"{pages}.db", work / "large.gexf"
        with generated(pages=pages) as [url]:
            crawl = [*GRAPHCRAWL, "crawl", url, "-q", "--store", store, "-o", graph]
            seconds, megabytes = timed_with_memory(crawl, every=1.0)
            again = wall_time(crawl[:-2])
        with graph.open() as lines:
            kinds = [0, 0]
            for line in lines:
                kinds[0] += line.startswith("<node ")
                kinds[1] += line.startswith("<edge ")
        print(
            f"{kinds[0]:,} pages and {kinds[1]:,} links, stored and exported: {seconds:.0f} s,"
            f" {seconds / pages * 1e6:.0f} µs a page, {megabytes:,.0f} MB of memory,"
            f" a store of {store.stat().st_size / 1e6:,.0f} MB that replays in {again:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="0 to skip openjdk-17-doc")
    parser.add_argument("--pages", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    prepare()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        if arguments.runs:
            overhead(Path(folder), arguments.runs)
        scale(Path(folder), arguments.pages)
