"""Prints the table of speed targets. Each row is a ratio from alternating runs."""

import argparse
import csv
import json
import statistics
import sys
import tempfile
import time
import tracemalloc
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

import growth
import networkx as nx
from harness import (
    GRAPHCRAWL,
    SITES,
    generated,
    machine,
    nginx,
    prepare,
    spread,
    timed_with_memory,
    wall_time,
)
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from graphcrawl import Web, crawl, load

HERE = Path(__file__).parent
LARGE = "openjdk-17-doc"


def row(work, target, ours, theirs, ratio):
    print(f"| {work} | {target} | {ours} | {theirs} | {ratio} |", flush=True)


def seconds_row(work, target, ours, theirs):
    times = (f"{statistics.median(each):.2f} s" for each in (ours, theirs))
    row(work, target, *times, spread([b / a for a, b in zip(ours, theirs, strict=True)]))


def agree(what, ours, theirs):
    """Unescaped, since crawlers spell some characters differently."""
    if differ := set(map(unquote, ours)) ^ set(map(unquote, theirs)):
        sys.exit(f"{what}: {len(differ)} differ, such as {sorted(differ)[:5]}")


def links(adjacency):
    return [f"{page} {to}" for page in adjacency for to in adjacency[page]]


class Table:
    def __init__(self, work, runs, peers_python):
        self.work, self.runs, self.peers_python = work, runs, peers_python
        self.our_file, self.their_file = work / "ours.gexf", work / "theirs.json"

    def ours(self, url, *options):
        return [*GRAPHCRAWL, "crawl", url, "-q", "-o", self.our_file, *options]

    def peer(self, name, url, *options, python=sys.executable):
        return [python, HERE / "peers" / f"{name}.py", url, self.their_file, *options]

    def alternate(self, *jobs):
        """The times of each command or function, which take turns."""
        rounds = [[timed(job) for job in jobs] for _ in range(self.runs)]
        return zip(*rounds, strict=True)

    def check(self, what, with_links=True):
        ours, theirs = load(self.our_file).graph.adj, json.loads(self.their_file.read_text())
        agree(f"pages of {what}", ours, theirs)
        if with_links:
            agree(f"links of {what}", links(ours), links(theirs))
        return len(ours)

    def large(self):
        with nginx(LARGE) as url:
            scrapy = self.peer("tuned_scrapy", url)
            # Memory first, which also warms the file cache for both.
            ours, theirs = (timed_with_memory(each)[1] for each in (self.ours(url), scrapy))
            orders = [self.ours(url, "--strategy", name) for name in ("dfs", "best", "bfs")]
            dfs, best, bfs, bare, tuned = self.alternate(*orders, [*scrapy, "--bare"], scrapy)
            seconds_row(f"{LARGE}, {self.check(LARGE):,} pages, breadth-first", "5x", bfs, tuned)
            row(
                "The same, in memory",
                "less",
                f"{ours:.0f} MB",
                f"{theirs:.0f} MB",
                f"{theirs / ours:.1f}x",
            )
            seconds_row("The same, against bare Scrapy", "", bfs, bare)
            for name, times, command in zip(("Depth", "Best"), (dfs, best), orders, strict=False):
                wall_time(command)
                self.check(name)
                seconds_row(f"{name}-first", "3x", times, tuned)

    def doors(self):
        """The other ways in, against the command line. Each includes its imports."""
        with nginx(LARGE) as url:
            code = f"import graphcrawl; graphcrawl.crawl({url!r}).export({str(self.our_file)!r})"
            notebook = NotebookClient(
                new_notebook(cells=[new_code_cell("pass"), new_code_cell(code)])
            )

            def in_notebook():
                marks = notebook.execute().cells[1].metadata.execution
                start, end = (marks[f"iopub.status.{name}"] for name in ("busy", "idle"))
                return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()

            script = [sys.executable, "-c", code]
            rounds = [
                (wall_time(script), in_notebook(), wall_time(self.ours(url)))
                for _ in range(self.runs)
            ]
        script, cell, command = zip(*rounds, strict=True)
        seconds_row("A script, against the command line", "", script, command)
        seconds_row("A notebook's cell, against the command line", "", cell, command)

    def small(self):
        for package in [each for each in SITES if each != LARGE]:
            with nginx(package) as url:
                times = self.alternate(self.ours(url), self.peer("tuned_scrapy", url))
            seconds_row(f"{package}, {self.check(package):,} pages", "3x", *times)

    def handler(self):
        files = [self.work / name for name in ("ours.jsonl", "theirs.jsonl")]
        with nginx(LARGE) as url:
            ours = self.ours(url, "--spider", HERE / "three_fields.py", "--items", files[0])
            theirs = self.peer("tuned_scrapy", url, "--items", files[1])
            moved, default, tuned = self.alternate([*ours, "--processes", "2"], ours, theirs)
        self.check("the handler")
        items = (map(json.loads, file.read_text().splitlines()) for file in files)
        # Spaces are ignored: we put one at a <br> or a block's edge, and Scrapy's text has none.
        texts = (["|".join(v or "" for v in item.values()) for item in each] for each in items)
        agree("items", *([text.replace(" ", "") for text in each] for each in texts))
        seconds_row(f"{LARGE} with a handler of three fields", "2x", default, tuned)
        seconds_row("The same, with `--processes 2`", "", moved, tuned)

    def hosts(self):
        pages, delay, latency = 60, 0.25, 0.1
        with generated(sites=200, pages=pages, latency=latency) as seeds:
            results = [
                crawl(seeds, source=Web(delay=delay, per_host=2), progress=False)
                for _ in range(self.runs)
            ]
        assert all(len(result.order) == 200 * pages for result in results)
        least = pages * delay + latency  # robots.txt, then each page after its delay
        times = [result.graph.graph["seconds"] for result in results]
        share = f"{least / statistics.median(times):.0%}"
        row(
            "200 polite hosts, against the least time",
            "90%",
            f"{statistics.median(times):.2f} s",
            f"{least:.2f} s",
            share,
        )

    def slow(self):
        with generated(pages=3000, slow=5) as [url]:
            times = self.alternate(
                self.ours(url, "--per-host", "32"), self.peer("tuned_scrapy", url)
            )
        self.check("slow pages")
        seconds_row("One page in 100 takes 5 s; 32 connections each", "1x", *times)

    def redirects(self):
        with generated(pages=10_000) as [direct], generated(pages=10_000, redirects=1) as [other]:
            times = self.alternate(self.ours(direct), self.ours(other))
        assert len(load(self.our_file).order) == 10_000
        seconds_row("Direct links, against every link redirecting", "at most 2.5x", *times)

    def offline(self):
        with nginx(LARGE) as url:
            result = crawl(url, progress=False)
        graph, [seed] = result.graph, result.seeds
        assert crawl(seed, source=graph).order[1:] == [to for _, to in nx.bfs_edges(graph, seed)]
        times = self.alternate(
            partial(crawl, seed, source=graph),
            lambda: (list(nx.bfs_edges(graph, seed)), graph.copy()),
        )
        seconds_row("Replay, against `nx.bfs_edges` and a copy", "0.1x", *times)
        graph.graph.clear()  # networkx cannot write its list of seeds
        writers = (
            partial(result.export, self.our_file),
            partial(nx.write_gexf, graph, self.work / "nx.gexf"),
        )
        seconds_row("GEXF, against `nx.write_gexf`", "3x", *self.alternate(*writers))
        ours, theirs = map(traced_megabytes, writers)
        row(
            "The same, in memory",
            "flat",
            f"{ours:.0f} MB",
            f"{theirs:.0f} MB",
            f"{theirs / ours:.0f}x",
        )

    def start(self):
        scrapy = [sys.executable, "-m", "scrapy", "--help"]
        seconds_row("`--help`", "4x", *self.alternate([*GRAPHCRAWL, "--help"], scrapy))
        with generated(pages=10) as [url]:
            times = self.alternate(self.ours(url), self.peer("tuned_scrapy", url))
        seconds_row(f"A crawl of {self.check('ten pages')} pages", "4x", *times)

    def peers(self):
        """One run each, since some take minutes."""
        python, stats = self.peers_python, self.work / "wget2.csv"
        with nginx(LARGE) as url:
            commands = {"stock Scrapy": self.peer("stock_scrapy", url)}
            if python:
                commands["minet"] = self.peer("with_minet", url, python=python)
                commands["Crawlee"] = self.peer("with_crawlee", url, python=python)
            for name, command in commands.items():
                times = [wall_time(self.ours(url))], [wall_time(command)]
                self.check(name, with_links=False)
                seconds_row(f"{LARGE}, against {name}", "", *times)
            wget = [
                "wget2",
                "-q",
                "-r",
                "-l",
                "inf",
                "--robots=off",
                "--delete-after",
                "--max-threads=8",
            ]
            wget += ["--ignore-tags=link,script,img,object", f"--stats-site=csv:{stats}"]
            times = (
                [wall_time(self.ours(url))],
                [wall_time([*wget, "-P", self.work, url], allowed=8)],
            )
        with stats.open() as file:
            agree(
                "pages of wget2",
                load(self.our_file).graph,
                [r["URL"].partition("#")[0] for r in csv.DictReader(file)],
            )
        seconds_row(f"{LARGE}, against wget2, which builds no graph", "", *times)

    def growth(self):
        growth.report(row)


def timed(job):
    if not callable(job):
        return wall_time(job)
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def traced_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


PARTS = "large doors small handler hosts slow redirects offline start peers growth"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS.split(), help=f"of: {PARTS}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", metavar="PYTHON", help="one that has minet and Crawlee")
    arguments = parser.parse_args()
    prepare()
    print(f"{machine()}, Scrapy {version('scrapy')}\n")
    print("| Work | Target | graphcrawl | The other | Ratio |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        table = Table(Path(folder), arguments.runs, arguments.peers)
        for part in arguments.parts:
            getattr(table, part)()
