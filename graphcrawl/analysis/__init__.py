"""Questions about a crawl. Each function takes a `Result` or its graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphcrawl.analysis.comparison import Comparison, compare
    from graphcrawl.analysis.convergence import plot_estimate
    from graphcrawl.analysis.curves import plot_curves
    from graphcrawl.analysis.joining import join
    from graphcrawl.analysis.merging import by_site, merge_canonical, without_menus
    from graphcrawl.analysis.plots import plot_communities, plot_orders, plot_tree
    from graphcrawl.analysis.steps import Explanation, explain, trace
    from graphcrawl.queries.changes import diff
    from graphcrawl.queries.duplicates import duplicates
    from graphcrawl.queries.estimation import (
        Estimate,
        estimate,
        estimate_degrees,
        estimate_size,
        estimates,
    )
    from graphcrawl.queries.follows import (
        bridges,
        communities,
        most_followed,
        mutual_follows,
        whom_to_follow,
    )
    from graphcrawl.queries.layouts import layout
    from graphcrawl.queries.rank import pagerank
    from graphcrawl.queries.site import (
        broken_links,
        dead_ends,
        orphans,
        pages_by_depth,
        redirects,
        top_pages,
    )
    from graphcrawl.queries.table import Table
    from graphcrawl.queries.targets import broken_targets
    from graphcrawl.queries.trees import classify_edges, tree

__all__ = [
    "Comparison",
    "Estimate",
    "Explanation",
    "Table",
    "bridges",
    "broken_links",
    "broken_targets",
    "by_site",
    "classify_edges",
    "communities",
    "compare",
    "dead_ends",
    "diff",
    "duplicates",
    "estimate",
    "estimate_degrees",
    "estimate_size",
    "estimates",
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
    "plot_estimate",
    "plot_orders",
    "plot_tree",
    "redirects",
    "top_pages",
    "trace",
    "tree",
    "whom_to_follow",
    "without_menus",
]

# Each name is imported when first used, since some need the crawler, numpy or scipy.
_HOMES = {
    "analysis.comparison": "Comparison compare",
    "analysis.convergence": "plot_estimate",
    "analysis.curves": "plot_curves",
    "analysis.joining": "join",
    "analysis.merging": "by_site merge_canonical without_menus",
    "analysis.plots": "plot_communities plot_orders plot_tree",
    "analysis.steps": "Explanation explain trace",
    "queries.changes": "diff",
    "queries.duplicates": "duplicates",
    "queries.estimation": "Estimate estimate estimate_degrees estimate_size estimates",
    "queries.follows": "bridges communities most_followed mutual_follows whom_to_follow",
    "queries.layouts": "layout",
    "queries.rank": "pagerank",
    "queries.site": "broken_links dead_ends orphans pages_by_depth redirects top_pages",
    "queries.table": "Table",
    "queries.targets": "broken_targets",
    "queries.trees": "classify_edges tree",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"graphcrawl.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
