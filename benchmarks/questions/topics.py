"""How much of a short crawl is on topic, from a subject's name alone and with verdicts."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import mean

import networkx as nx
from orders import SUBJECTS, core, print_table, rows

from graphcrawl import BestFirst, crawl, scores

PAGES = 100


def strategies(query, pages):
    def on_topic(node, attributes):
        return node in pages

    return {
        "Breadth-first": "bfs",
        "`Topic`, from the name alone": BestFirst(scores.Topic(query)),
        "`Semantic`, from the name alone": BestFirst(scores.Semantic(query)),
        "`Focused`, with verdicts": BestFirst(scores.Focused(on_topic)),
        "`Semantic`, with verdicts": BestFirst(scores.Semantic(query, on_topic)),
    }


def run(folder: Path, runs: int | None = None) -> None:
    """Print the table. `runs` is the number of seeds for each subject, 10 by default."""
    graph = nx.DiGraph(rows(folder / "wikispeedia-links.tsv.gz"))
    categories = rows(folder / "wikispeedia-categories.tsv.gz")
    connected, shares = core(graph), defaultdict(list)
    for subject in SUBJECTS:
        pages = {page for page, path in categories if path.split(".")[1] == subject} & set(graph)
        starts = sorted(pages & connected)
        seeds = random.Random(0).sample(starts, min(runs or 10, len(starts)))
        for name, strategy in strategies(subject.replace("_", " "), pages).items():
            crawls = (crawl(s, source=graph, strategy=strategy, max_pages=PAGES) for s in seeds)
            shares[name].append(mean(len(pages & set(each.order)) / PAGES for each in crawls))
    lines = {
        name: [f"{mean(each):.3f}", *(f"{share:.2f}" for share in each)]
        for name, each in shares.items()
    }
    columns = ["Mean", *(subject.replace("_", " ") for subject in SUBJECTS)]
    print_table(f"On-topic share of the first {PAGES} pages of wikispeedia", columns, lines)
