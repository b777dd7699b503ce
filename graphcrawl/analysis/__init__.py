"""Questions about a crawl. Each function takes a `Result` or its graph."""

from graphcrawl.analysis.changes import diff
from graphcrawl.analysis.comparison import Comparison, compare
from graphcrawl.analysis.follows import (
    bridges,
    communities,
    most_followed,
    mutual_follows,
    whom_to_follow,
)
from graphcrawl.analysis.joining import join
from graphcrawl.analysis.layouts import layout
from graphcrawl.analysis.merging import by_site, merge_canonical
from graphcrawl.analysis.plots import plot_communities, plot_curves, plot_orders, plot_tree
from graphcrawl.analysis.rank import pagerank
from graphcrawl.analysis.site import (
    broken_links,
    dead_ends,
    orphans,
    pages_by_depth,
    redirects,
    top_pages,
)
from graphcrawl.analysis.steps import Explanation, explain, trace
from graphcrawl.analysis.table import Table
from graphcrawl.analysis.trees import classify_edges, tree

__all__ = [
    "Comparison",
    "Explanation",
    "Table",
    "bridges",
    "broken_links",
    "by_site",
    "classify_edges",
    "communities",
    "compare",
    "dead_ends",
    "diff",
    "explain",
    "join",
    "layout",
    "merge_canonical",
    "most_followed",
    "mutual_follows",
    "orphans",
    "pagerank",
    "pages_by_depth",
    "plot_communities",
    "plot_curves",
    "plot_orders",
    "plot_tree",
    "redirects",
    "top_pages",
    "trace",
    "tree",
    "whom_to_follow",
]
