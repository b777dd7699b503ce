"""How many lists `shortest_path` reads, between random nodes of the largest strong component."""

import random
from pathlib import Path
from statistics import mean, median

import networkx as nx
from orders import core, rows

from graphcrawl import Neighbors, load, shortest_path

# A search from one end reads a hundred times as much, so it gets only this share of the pairs.
ONE_END_SHARE = 10


def search(graph, start, goal, both_ends):
    """The lists that a search reads, counted as calls, and whether its path is proven and right."""
    calls = []

    def counted(neighbors):
        return lambda node: calls.append(node) or neighbors(node)

    predecessors = counted(graph.predecessors) if both_ends else None
    source = Neighbors(counted(graph.successors), predecessors)
    result = shortest_path(start, goal, source=source, progress=False)
    path = result.path
    is_path = nx.is_path(graph, path) and (path[0], path[-1]) == (start, goal)
    is_shortest = is_path and len(path) - 1 == nx.shortest_path_length(graph, start, goal)
    return len(calls), is_shortest and result.proven


def run(folder: Path, runs: int | None = None) -> None:
    runs = runs or 500
    few = max(runs // ONE_END_SHARE, 1)
    graphs = {
        "wikispeedia": nx.DiGraph(rows(folder / "wikispeedia-links.tsv.gz")),
        "enwiki-math": load(folder / "enwiki-math.graphml.gz").graph,
        "twitter-follows": nx.DiGraph(rows(folder / "twitter-follows.tsv.gz")),
    }
    print(f"\nLists read for a shortest path, over {runs} random pairs ({few} from one end)\n")
    print("| Graph | Proven and shortest | Mean | Median | Most | Mean from one end |")
    print("|---" * 6 + "|")
    for name, graph in graphs.items():
        chance, nodes = random.Random(0), sorted(core(graph))
        pairs = [chance.sample(nodes, 2) for _ in range(runs)]
        reads, right = zip(*(search(graph, *pair, True) for pair in pairs), strict=True)
        one_end = mean(search(graph, *pair, False)[0] for pair in pairs[:few])
        cells = f"{mean(reads):.1f} | {median(reads):g} | {max(reads)} | {one_end:,.0f}"
        print(f"| {name} | {sum(right)} of {runs} | {cells} |", flush=True)
