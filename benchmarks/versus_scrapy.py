"""Crawl Debian documentation sites with graphcrawl and with tuned Scrapy, in alternating runs."""

import argparse
import json
import statistics
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

from harness import SITES, machine, nginx, spread, timed_with_memory, wall_time

import graphcrawl


def links(adjacency):
    """Pages and links, unescaped: the two crawlers spell some characters differently."""
    pages = {unquote(page) for page in adjacency}
    return pages, {(unquote(page), unquote(to)) for page in adjacency for to in adjacency[page]}


def compare(package, strategy, runs, work):
    ours_file, theirs_file = Path(work, "ours.gexf"), Path(work, "theirs.json")
    with nginx(package) as url:
        ours = [sys.executable, "-m", "graphcrawl", "crawl", url, "-q", "-o", ours_file]
        ours += ["--strategy", strategy]
        theirs = [sys.executable, Path(__file__).with_name("tuned_scrapy.py"), url, theirs_file]
        # Memory first, which also warms the file cache for both.
        memory = timed_with_memory(ours)[1], timed_with_memory(theirs)[1]
        rounds = [list(map(wall_time, (ours, [*theirs, "--bare"], theirs))) for _ in range(runs)]

    our_pages, our_links = links(graphcrawl.load(ours_file).graph.adj)
    their_pages, their_links = links(json.loads(theirs_file.read_text()))
    for name, differ in ("pages", our_pages ^ their_pages), ("links", our_links ^ their_links):
        if differ:
            sys.exit(f"{package}: {len(differ)} {name} differ, such as {sorted(differ)[:5]}")

    our_time, _, their_time = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"| {package} | {len(our_pages):,} | {len(our_links):,} "
        f"| {our_time:.2f} s | {their_time:.2f} s "
        f"| {spread([same / mine for mine, _, same in rounds])} "
        f"| {spread([bare / mine for mine, bare, _ in rounds])} "
        f"| {memory[0]:.0f} MB | {memory[1]:.0f} MB | {memory[0] / memory[1]:.2f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", action="append", choices=SITES)
    parser.add_argument("--strategy", default="bfs", choices=["bfs", "dfs", "best"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{machine()}, Scrapy {version('scrapy')}. Both must find the same pages and links.\n")
    print("| Site | Pages | Links | graphcrawl | Scrapy | Speed | Against bare Scrapy", end=" ")
    print("| Memory | Scrapy's | Ratio |")
    print("|---" * 10 + "|", flush=True)
    with tempfile.TemporaryDirectory() as work:
        for package in arguments.site or SITES:
            compare(package, arguments.strategy, arguments.runs, work)


if __name__ == "__main__":
    main()
