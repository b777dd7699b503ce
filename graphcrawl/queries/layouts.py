"""Where to draw each node."""

from __future__ import annotations

import cmath
import math
from collections import Counter
from itertools import accumulate, chain, product
from typing import Any

import networkx as nx
import numpy as np

from graphcrawl.model.expansion import Graph, Node
from graphcrawl.queries.common import Crawled, as_result, is_follow_graph
from graphcrawl.queries.menus import without_web_menus
from graphcrawl.queries.sampling import best_connected, outward, plain_subgraph
from graphcrawl.queries.trees import preorder

Positions = dict[Node, tuple[float, float]]

_MOST_FOR_SPRINGS = 150
_MOST_FOR_FORCES = 400
_GOLDEN = (math.sqrt(5) - 1) / 2


def layout(crawled: Crawled) -> Positions:
    """Positions within the unit circle, the same for the same graph.

    A small graph is laid out by springs. A large one, in linear time, as a disc: the seeds in the
    middle, a ring for each click further out, and each page's descendants in its sector.
    A site's menus count as clicks, but only place a page that no link in content does.
    A follow graph is laid out by forces, with the best connected accounts standing for the rest.
    """
    result = as_result(crawled, any_graph=True)
    graph = result.graph
    if is_follow_graph(graph) and graph.number_of_edges():
        return _clusters(graph)
    content = without_web_menus(graph)
    positions = _disc(graph, content, result.seeds)
    if 2 < len(graph) <= _MOST_FOR_SPRINGS and nx.is_connected(plain := _springs(graph, content)):
        springs = nx.kamada_kawai_layout(plain, pos=positions, weight=None)
        reach = max(math.hypot(*place) for place in springs.values())
        return {node: (float(x / reach), float(y / reach)) for node, (x, y) in springs.items()}
    return positions


def _springs(graph: Graph, content: Graph) -> nx.Graph[Any]:
    """The content's links, undirected, and just enough of the others to hold them together."""
    plain = plain_subgraph(content, content)
    parts: nx.utils.UnionFind[Node] = nx.utils.UnionFind()
    for one, other in chain(content.edges, graph.edges):
        if parts[one] != parts[other]:
            parts.union(one, other)
            plain.add_edge(one, other)
    return plain


def _clusters(graph: Graph) -> Positions:
    core = plain_subgraph(graph, best_connected(graph, _MOST_FOR_FORCES))
    largest = max(nx.connected_components(core), key=len)
    core = plain_subgraph(core, largest)
    forces = nx.spring_layout(core, iterations=100, seed=1, method="force")
    places = {node: complex(*place) for node, place in forces.items()}
    spread = float(np.median(np.abs(list(places.values())))) or 1.0
    for position, (node, placed) in enumerate(outward(graph, places)):
        middle = sum(places[each] for each in placed) / len(placed) if placed else 0j
        # A node with few neighbours is placed further from them, and further out.
        reach = (
            spread
            * (0.3 / len(placed) ** 0.7 if placed else 2)
            * math.sqrt(0.1 + position * math.sqrt(2) % 1)
        )
        places[node] = middle * (1 + 0.3 / (len(placed) or 1)) + cmath.rect(
            reach, math.tau * _GOLDEN * position
        )
    furthest = max(map(abs, places.values())) or 1
    return {node: (places[node].real / furthest, places[node].imag / furthest) for node in graph}


def _disc(graph: Graph, content: Graph, seeds: list[Node]) -> Positions:
    children, rings = _shortest_paths(graph, content, seeds)
    # A ring's area follows its share of the nodes, so the disc is evenly dense.
    sizes = [count for _, count in sorted(Counter(rings.values()).items())]
    inside = [0, *accumulate(sizes)]
    placed: Counter[int] = Counter()
    positions = {}
    for node in preorder(children):
        ring = rings[node]
        position, size = placed[ring], sizes[ring]
        placed[ring] += 1
        across = 0.5 if size < 50 else 0.05 + 0.9 * (position * _GOLDEN % 1)
        radius = (
            math.sqrt((inside[ring] + across * size) / len(graph)) if inside[ring + 1] > 1 else 0
        )
        angle = math.tau * ((position + 0.5) / size + (ring * _GOLDEN if size < 4 else 0))
        positions[node] = radius * math.cos(angle), radius * math.sin(angle)
    return positions


def _shortest_paths(
    graph: Graph, content: Graph, seeds: list[Node]
) -> tuple[dict[Node | None, list[Node]], dict[Node, int]]:
    """A breadth-first forest, whatever order made the graph. What no seed reaches is outermost."""
    layer = [seed for seed in seeds if seed in graph] or list(graph)[:1]
    children: dict[Node | None, list[Node]] = {None: list(layer)}
    rings = dict.fromkeys(layer, 0)
    ring = 0
    while layer:
        ring += 1
        for links, node in product(dict.fromkeys([content, graph]), layer):
            found = [target for target in links.adj[node] if target not in rings]
            children.setdefault(node, []).extend(found)
            rings.update(dict.fromkeys(found, ring))
        layer = [child for node in layer for child in children[node]]
    unreached = [node for node in graph if node not in rings]
    children[None] += unreached
    return children, rings | dict.fromkeys(unreached, ring)
