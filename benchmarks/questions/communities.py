"""How much of a group each order finds from five of its members, in as many visits as it has."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import mean

import networkx as nx
from orders import print_table, rows, shared_graphs

from graphcrawl import BestFirst, crawl, scores
from graphcrawl.sources import Expansion, Scope, Source, SourceSession, Task

SEEDS, SIZES = 5, range(50, 901)
# Each order, and whether its lists carry counts.
ORDERS = {
    "Breadth-first": ("bfs", False),
    "`Importance`": (BestFirst(scores.Importance()), False),
    "`Community`": (BestFirst(scores.Community()), False),
    "`Community`, where lists carry counts": (BestFirst(scores.Community()), True),
}


class Lists(Source):
    """Reads a graph in both directions. With counts, a list gives each entry's true degrees."""

    def __init__(self, graph, has_counts):
        self.graph, self.has_counts = graph, has_counts

    def open(self, seeds, context):
        return ListSession(seeds, self.graph, self.has_counts)


class ListSession(SourceSession):
    def __init__(self, seeds, graph, has_counts):
        super().__init__(seeds)
        self.graph, self.has_counts = graph, has_counts

    def scope(self, node):
        if not self.has_counts:
            return Scope()
        followers, following = len(self.graph.pred[node]), len(self.graph.succ[node])
        return Scope(attributes={"followers_count": followers, "following_count": following})

    def task(self, node, via):
        return Task(node, None)

    def step(self, task):
        others = nx.all_neighbors(self.graph, task.node)
        return Expansion(links={other: {"kind": "link"} for other in others})


def louvain(graph):
    # Numbers, because the order of a set of strings differs from run to run.
    names = list(graph)
    numbered = nx.Graph(nx.convert_node_labels_to_integers(graph).edges)
    return [
        {names[n] for n in group} for group in nx.community.louvain_communities(numbered, seed=0)
    ]


def subjects(graph, categories):
    pages = defaultdict(set)
    for page, path in categories:
        if page in graph:
            pages[path.split(".")[1]].add(page)
    return list(pages.values())


def shares_found(graph, groups, strategy, has_counts, runs):
    source, draws = Lists(graph, has_counts), random.Random(0)
    for group in groups * runs:
        seeds = draws.sample(sorted(group), SEEDS)
        result = crawl(
            seeds, source=source, strategy=strategy, max_pages=len(group), progress=False
        )
        yield len(group.intersection(result.order)) / len(group)


def run(folder: Path, runs: int | None = None) -> None:
    """Print the table. `runs` is the number of draws of seeds for each group, 3 by default."""
    graphs = shared_graphs(folder)
    wiki, categories = graphs["wikispeedia"], rows(folder / "wikispeedia-categories.tsv.gz")
    cases = {"wikispeedia's subjects": (wiki, subjects(wiki, categories))}
    cases.update((name, (graph, louvain(graph))) for name, graph in graphs.items())
    columns, found = [], defaultdict(list)
    for name, (graph, groups) in cases.items():
        groups = [group for group in groups if len(group) in SIZES]
        columns.append(f"{name} ({len(groups)})")
        for order, settings in ORDERS.items():
            found[order].append(list(shares_found(graph, groups, *settings, runs or 3)))
    lines = {}
    for order, by_case in found.items():
        means, pooled = list(map(mean, by_case)), mean(s for shares in by_case for s in shares)
        lines[order] = [f"{share:.3f}" for share in (*means, mean(means), pooled)]
    columns += ["Mean of the columns", "Mean of all groups"]
    print_table("Share of a group found from five of its members", columns, lines)
