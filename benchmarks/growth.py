"""How time and memory grow with ten times the pages. Each measurement has a process of its own."""

import json
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
from harness import LONGEST_RUN, generated

import graphcrawl
from graphcrawl import BestFirst, analysis, crawl, demo, follows, load, scores
from graphcrawl.demo import services

SIZES = 3000, 30_000


def with_fields(page):
    return [{"title": page.first("title"), "heading": page.first("h1")}, *page.links()]


def followed(site):
    with demo.serve(services.GitHub(nx.convert_node_labels_to_integers(site.graph))) as url:
        return crawl("user0", source=follows.GitHub(api_url=url), max_depth=100)


def drawn(ax):
    (ax[0] if isinstance(ax, list) else ax).figure.savefig("picture.png")


def replayed(score):
    return lambda url, site: crawl(url, source=site, strategy=BestFirst(score))


FEATURES = {
    "breadth-first": lambda url, site: crawl(url),
    "depth-first": lambda url, site: crawl(url, strategy="dfs"),
    "best-first": lambda url, site: crawl(url, strategy="best"),
    "a handler": lambda url, site: crawl(url, handler=with_fields),
    "a store": lambda url, site: crawl(url, store="site.db"),
    "resuming": lambda url, site: crawl(url, store="site.db"),
    "follows": lambda url, site: followed(site),
    "replay": lambda url, site: crawl(url, source=site),
    "OPIC": replayed(scores.OPIC()),
    "PageRank": replayed(scores.PageRank()),
    "Topic": replayed(scores.Topic("page")),
    **{
        f"writing {kind}": lambda url, site, kind=kind: site.export(f"site.{kind}")
        for kind in ("gexf", "graphml", "json", "csv")
    },
    **{
        f"reading {kind}": lambda url, site, kind=kind: load(f"site.{kind}")
        for kind in ("gexf", "graphml", "json", "csv", "db")
    },
    "diff": lambda url, site: analysis.diff(site, site),
    "compare": lambda url, site: analysis.compare(site),
    "top pages": lambda url, site: analysis.top_pages(site),
    "communities": lambda url, site: analysis.communities(site),
    "bridges": lambda url, site: analysis.bridges(site),
    "DataFrames": lambda url, site: (site.nodes, site.edges),
    "plot_orders": lambda url, site: drawn(analysis.plot_orders(site)),
    "plot_tree": lambda url, site: drawn(analysis.plot_tree(site)),
    "the report": lambda url, site: site.export("report.html"),
}


def measure(name, url):
    """Imports are done beforehand, or they would flatter the small size."""
    import matplotlib.pyplot  # noqa: F401
    import pandas  # noqa: F401
    import scipy.sparse  # noqa: F401
    import sqlalchemy  # noqa: F401

    site = graphcrawl.Result(pickle.loads(Path("site.pickle").read_bytes()))
    started = time.perf_counter()
    FEATURES[name](url, site)
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000]))


def at_size(pages):
    with tempfile.TemporaryDirectory() as folder, generated(pages=pages) as [url]:
        Path(folder, "site.pickle").write_bytes(pickle.dumps(crawl(url, progress=False).graph))
        options = {"cwd": folder, "timeout": LONGEST_RUN, "stderr": subprocess.DEVNULL}
        command = [sys.executable, Path(__file__).resolve()]
        return {
            name: json.loads(subprocess.check_output([*command, name, url], **options))
            for name in FEATURES
        }


def report(row):
    small, large = map(at_size, SIZES)
    for name in FEATURES:
        (first, least), (second, most) = small[name], large[name]
        ratios = f"{second / first:.1f}x the time, {most / least:.1f}x the memory"
        row(
            f"Ten times the pages: {name}",
            "at most 12x",
            f"{first:.2f} s",
            f"{second:.2f} s",
            ratios,
        )


if __name__ == "__main__":
    measure(*sys.argv[1:])
