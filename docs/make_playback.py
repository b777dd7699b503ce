"""Rewrites playback.png: the report of a comparison on a random geometric graph."""

import math
import tempfile
from pathlib import Path

import networkx as nx
from playwright.sync_api import sync_playwright

from graphcrawl import RandomWalk, analysis, scores
from graphcrawl.sources.web.browser import find_chromium

STRATEGIES = {
    "Breadth-first": "bfs",
    "Depth-first": "dfs",
    "Best-first, by in-degree": scores.InDegree(),
    "Random walk": RandomWalk(seed=0),
}

near = nx.random_geometric_graph(1500, 0.047, seed=1)
near = near.subgraph(max(nx.connected_components(near), key=len))
middle = min(near, key=lambda node: math.dist(near.nodes[node]["pos"], (0.5, 0.5)))
graph = nx.relabel_nodes(nx.DiGraph(near), "page {}".format)
comparison = analysis.compare(graph, f"page {middle}", STRATEGIES, at=250)
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    [report] = comparison.export(f"{folder}/a.html")
    browser = playwright.chromium.launch(executable_path=find_chromium(None))
    page = browser.new_page(viewport={"width": 1250, "height": 900}, device_scale_factor=1.5)
    page.goto(report.as_uri())
    page.wait_for_selector("body[aria-busy=false]")
    page.locator("#explorer").screenshot(path=Path(__file__).with_name("playback.png"))
