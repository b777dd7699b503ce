"""What changed between two crawls."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from graphcrawl.model.content import CONTENT_HASH, SOFT_404
from graphcrawl.model.expansion import (
    CHECK_OK,
    FAILED,
    QUEUED,
    REDIRECT,
    VISITED,
    Attributes,
    Graph,
    Node,
)
from graphcrawl.queries.common import Crawled, as_result, final_targets, printable, redirect_target
from graphcrawl.queries.coverage import Coverage
from graphcrawl.queries.crawled_graph import CrawledGraph
from graphcrawl.queries.edits import Edits
from graphcrawl.queries.listings import Listings
from graphcrawl.queries.site import broken_links
from graphcrawl.queries.table import Table
from graphcrawl.queries.views import origin, steady
from graphcrawl.util.collector import collector_paused

Row = tuple[str, str, Node, Node | None, Any, Any]

_CHANGES = ("broken", "fixed", "added", "removed", "redirected", "changed", "moved")


@collector_paused()
def diff(before: Crawled, after: Crawled) -> Table:
    """Pages that were edited, then pages and links that were added, removed, broken or moved.

    An edit is a change of content, title or fields. A change is listed only where both crawls could
    see it. Views, and links that lead somewhere new on each visit, make no rows.

    >>> import networkx as nx
    >>> from graphcrawl import crawl
    >>> old, new = (crawl("S", source=nx.DiGraph(e)) for e in (["SA", "AB"], ["SA", "SB"]))
    >>> [(row["change"], row["page"], row["target"]) for row in diff(old, new)]
    [('moved', 'B', None), ('added', 'S', 'B'), ('removed', 'A', 'B')]
    """
    old, new, views, random = steady(as_result(before).graph, as_result(after).graph)
    crawls = CrawledGraph(old), CrawledGraph(new)
    by_old, by_new = Coverage(*crawls), Coverage(*reversed(crawls))
    edits = Edits(old, new, views)
    found = (row for row in _page_changes(old, new, by_old, by_new) if row[2] not in views)
    pages = _with_edits(sorted(found, key=_rank), old, new, edits, views)
    relinked = _link_changes(*crawls, by_old, by_new)
    links = sorted(
        (row for row in relinked if row[3] not in views or row[0] == "broken"), key=_rank
    )
    links, in_menus = _without_menus(links, edits)
    unchecked = len({*_uncompared(old, new, by_new), *_uncompared(new, old, by_old)} - views)
    notes = []
    if template := list(dict.fromkeys(edits.in_template + in_menus)):
        notes.append(f"The template changed on {len(template):,} pages, such as {template[0]}.")
    if random:
        notes.append(
            f"Temporary redirects that lead elsewhere now: {len(random):,}, such as {random[0]}."
        )
    if edits.unhashed:
        notes.append(f"Pages with a content hash in only one crawl: {edits.unhashed:,}.")
    if unchecked:
        notes.append(f"Pages not compared, since a crawl did not get to them: {unchecked:,}.")
    counts = Counter(row[:2] for row in pages + links)
    parts = [f"{n:,} {what}{'s' * (n > 1)} {change}" for (change, what), n in counts.items()]
    nothing = "No change was seen" if unchecked or edits.unhashed else "Nothing changed"
    lead = ", ".join(parts) or ("No page's own content changed" if template else nothing)
    note = printable(" ".join([f"{lead}.", *notes]))
    return Table(
        ["change", "what", "page", "target", "before", "after"], pages + links, note, unchecked
    )


def _with_edits(
    rows: list[Row], old: Graph, new: Graph, edits: Edits, views: set[Node]
) -> list[Row]:
    """The edited pages, then `rows`, with the pages that only echo a change before the moves."""
    if not edits.pages:
        return rows
    listings = Listings(old, new, edits.pages, views)
    came_or_went = {
        page
        for change, _, page, *_ in rows
        if change != "moved"
        and any(CONTENT_HASH in each.nodes.get(page, ()) for each in (old, new))
    }
    edited: list[Row] = []
    echoes: list[Row] = []
    for page in sorted(edits.pages, key=listings.likeness):
        edit = edits.pages[page]
        row = "changed", "page", page, None, edit.describe(0), edit.describe(1)
        (echoes if listings.is_echo(page, came_or_went) else edited).append(row)
    first_move = sum(row[0] != "moved" for row in rows)
    return edited + rows[:first_move] + echoes + rows[first_move:]


def _without_menus(links: list[Row], edits: Edits) -> tuple[list[Row], list[Node]]:
    """Keep one row for a link that most of a site gained or lost. Also return those pages."""
    alike = defaultdict(list)
    for change, _, page, target, *_ in links:
        if change != "broken" and page in edits.compared:
            alike[change, target, origin(page)].append(page)
    menus = {key: pages for key, pages in alike.items() if edits.is_site_wide(pages)}
    repeats = {(*key[:2], page) for key, pages in menus.items() for page in pages[1:]}
    kept = [row for row in links if (row[0], row[3], row[2]) not in repeats]
    return kept, [page for pages in menus.values() for page in pages]


def _rank(row: Row) -> int:
    return _CHANGES.index(row[0])


def _outcome(graph: Graph, node: Node) -> Any:
    data = graph.nodes[node]
    outcome = "soft 404" if data.get(SOFT_404) else data["state"]
    return redirect_target(graph, node) or data.get("reason", outcome)


def _state(data: Attributes) -> str:
    return FAILED if data.get(SOFT_404) else str(data["state"])


def _is_same_reply(then: Attributes, now: Attributes) -> bool:
    """Whether a page is as it was, though only one crawl may have known it for a soft 404."""
    if not then.get("state") == now.get("state") == VISITED:
        return False
    name = CONTENT_HASH if CONTENT_HASH in then and CONTENT_HASH in now else "title"
    return then.get(name) == now.get(name)


def _was_answered(graph: Graph, node: Node) -> bool:
    """Whether the site decided the node's outcome, and not the crawl's own limits or rules."""
    data = graph.nodes.get(node, {})
    return data.get("state") in (VISITED, FAILED, REDIRECT) or data.get("reason") == "robots"


def _uncompared(one: Graph, other: Graph, by_other: Coverage) -> Iterator[Node]:
    for node, data in one.nodes(data=True):
        is_open = node in by_other.least_depths and not _was_answered(other, node)
        if is_open and (data["state"] == QUEUED or _was_answered(one, node)):
            yield node


def _page_changes(old: Graph, new: Graph, by_old: Coverage, by_new: Coverage) -> Iterator[Row]:
    for node in old:
        if node not in by_new.least_depths:
            yield "removed", "page", node, None, _outcome(old, node), None
    for node, now in new.nodes(data=True):
        if node not in by_old.least_depths:
            yield "added", "page", node, None, None, _outcome(new, node)
        if (then := old.nodes.get(node)) is None:
            continue
        outcomes = _outcome(old, node), _outcome(new, node)
        differs = outcomes[0] != outcomes[1] and not _is_same_reply(then, now)
        if differs and _was_answered(old, node) and _was_answered(new, node):
            yield _change_of(_state(then), _state(now)), "page", node, None, *outcomes
        is_deeper = by_new.least_depths[node] > then.get("depth", math.inf)
        if is_deeper or by_old.least_depths[node] > now.get("depth", math.inf):
            yield "moved", "page", node, None, then.get("depth"), now.get("depth")


def _change_of(then: str, now: str) -> str:
    if now == FAILED != then:
        return "broken"
    if now == REDIRECT:
        return "redirected"
    return "fixed" if (then, now) == (FAILED, VISITED) else "changed"


def _link_changes(
    old: CrawledGraph, new: CrawledGraph, by_old: Coverage, by_new: Coverage
) -> Iterator[Row]:
    added = _links_only_in(new.graph, old.graph, by_old)
    for (page, target), anchor in added.items():
        yield "added", "link", page, target, None, anchor
    for (page, target), anchor in _links_only_in(old.graph, new.graph, by_new).items():
        yield "removed", "link", page, target, anchor, None
    finals = final_targets(old.graph)
    for row in broken_links(new):
        page, target = row["page"], row["target"]
        then = old.graph.nodes.get(finals.get(target, target), {})
        now = new.graph.nodes[row["redirects_to"] or target]
        was_page = then and _state(then) == VISITED and not _is_same_reply(then, now)
        worked = was_page or then.get("check") == CHECK_OK
        if page is not None and (worked or (page, target) in added):
            yield "broken", "link", page, target, None, row["reason"]


def _links_only_in(one: Graph, other: Graph, by_other: Coverage) -> dict[tuple[Node, Node], Any]:
    """The links that are in `one` and known to be absent from `other`, each with its anchor."""
    pages = {page for page, _ in by_other.lacks} | (one.nodes.keys() - by_other.least_depths.keys())
    return {
        (page, target): edge.get("anchor")
        for page, links in one.adjacency()
        if page in pages and not any(_stands_in(each.nodes.get(page, {})) for each in (one, other))
        for target, edge in links.items()
        if (page, target) in by_other.lacks or page not in by_other.least_depths
    }


def _stands_in(data: Attributes) -> bool:
    """A page that became a redirect or a soft 404, or ceased to be one, has its own row."""
    return data.get("state") == REDIRECT or bool(data.get(SOFT_404))
