"""Best-first under a budget, on many polite hosts: python budgets.py [FOLDER]

Its time is compared with breadth-first's, and what it finds with the exact best-first order, which
is replayed. FOLDER holds wikispeedia, whose pages are spread over the hosts by a hash of the name.
"""

import random
import sys
import time
from pathlib import Path

import networkx as nx
from generated import address
from harness import generated
from orders import SUBJECTS, core, rows

from graphcrawl import BestFirst, Web, crawl, scores

LATENCY = 0.2
POLITE = Web(delay=0.25, per_host=2, scope="anywhere")  # the defaults for a public host
TARGET = "at most 1.5x"


def timed(seeds, strategy, budget):
    started = time.perf_counter()
    result = crawl(seeds, source=POLITE, strategy=strategy, progress=False, **budget)
    hosts = {page.split("/")[2] for page in result.order}
    assert result.graph.graph["requests"] == len(result.order) + len(hosts), "a request was wasted"
    return time.perf_counter() - started, result


def compare(row, name, seeds, graph, budget, topics=()):
    def share(worth, found, score):
        exact = crawl(seeds, source=graph, strategy=BestFirst(score), **budget)
        return [sum(worth.get(page, 0) for page in each.order) for each in (found, exact)]

    breadth_first = timed(seeds, "bfs", budget)[0]
    seconds, result = timed(seeds, "best", budget)
    ours, exact = share(nx.pagerank(graph), result, scores.Importance())
    kept = f"{ours / exact:.1%} of the PageRank"
    if topics:
        found = []
        for pages in topics:
            score = scores.Focused(lambda page, _, pages=pages: page in pages)
            result = crawl(seeds, source=graph, strategy=BestFirst(score, batch="auto"), **budget)
            found.append(share(dict.fromkeys(pages, 1), result, score))
        ours, exact = map(sum, zip(*found, strict=True))
        kept += f", {ours / exact:.1%} of the on-topic pages"
    [(limit, pages)] = budget.items()
    row(
        f'`"best"`, {name}, `{limit}={pages}`, against breadth-first',
        TARGET,
        f"{seconds:.1f} s",
        f"{breadth_first:.1f} s",
        f"{seconds / breadth_first:.2f}x its time; {kept}",
    )


def separate_sites(row, hosts, budgets):
    with generated(sites=hosts, pages=300, latency=LATENCY) as seeds, generated(pages=300) as [url]:
        site, graph = crawl(url, progress=False).graph, nx.DiGraph()
        for seed in seeds:
            rename = {page: page.replace(url.split("/")[2], seed.split("/")[2]) for page in site}
            graph.add_edges_from((rename[a], rename[b]) for a, b in site.edges)
        for budget in budgets:
            compare(row, f"{hosts} separate sites", seeds, graph, budget)


def linked_sites(row, folder, hosts, starts, budgets):
    links = folder / "wikispeedia-links.tsv.gz"
    with generated(sites=hosts, links=links, latency=LATENCY) as urls:
        origins = [url.rsplit("/", 2)[0] for url in urls]
        graph = nx.relabel_nodes(nx.DiGraph(rows(links)), lambda name: address(name, origins))
        categories = rows(folder / "wikispeedia-categories.tsv.gz")
        topics = [
            {address(page, origins) for page, path in categories if path.split(".")[1] == subject}
            for subject in SUBJECTS
        ]
        names = sorted(core(graph), key=lambda url: url.rpartition("/")[2])
        seeds = random.Random(0).sample(names, starts)
        name = f"wikispeedia on {hosts} hosts from {starts} seed{'s' * (starts > 1)}"
        for budget in budgets:
            compare(row, name, seeds, graph, budget, topics)


def report(row, folder=Path("../shared/graphs")):
    separate_sites(row, 20, [{"max_pages": 400}, {"max_pages_per_site": 20}])
    separate_sites(row, 200, [{"max_pages": 3000}, {"max_pages_per_site": 15}])
    if folder.is_dir():
        linked_sites(row, folder, 20, 1, [{"max_pages": 500}, {"max_pages_per_site": 25}])
        linked_sites(row, folder, 200, 1, [{"max_pages": 1000}])
        linked_sites(row, folder, 200, 200, [{"max_pages": 1000}])


if __name__ == "__main__":
    report(lambda *cells: print(*cells, sep=" | ", flush=True), *map(Path, sys.argv[1:]))
