"""What a crawl fetches besides pages: files to save, and checks of outside links and assets."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphcrawl.model.expansion import CHECK_OK, QUEUED, SKIPPED, Expansion, Node
from graphcrawl.model.reasons import ACTION, ASSET, BOT_CHALLENGE, OUT_OF_SCOPE
from graphcrawl.model.task import Task
from graphcrawl.sources.base import Context
from graphcrawl.sources.web.fetches.auxiliary import Download
from graphcrawl.sources.web.fetches.base import Fetch
from graphcrawl.sources.web.settings import WebSettings
from graphcrawl.traversal.discovery import is_action


class DownloadsAndChecks:
    """Downloads and link checks. Their nodes are added last, so they change no order or depth."""

    def __init__(
        self, settings: WebSettings, context: Context, make_task: Callable[[str, Fetch], Task[Any]]
    ) -> None:
        self._checks, self._context, self._make_task = settings.checks, context, make_task
        self._folder = Path(settings.files).expanduser().absolute()
        self._used_by: dict[Node, list[Node]] = {}
        #: The download tasks, by case-folded file name.
        self._downloads: dict[str, Task[Any]] = {}

    def commit(self, page: Node, expansion: Expansion) -> None:
        """Record a page's assets and start its downloads. The first page to use a name gets it."""
        used = self._used_by[page] = list(map(sys.intern, expansion.assets))
        for url, name in expansion.files:
            if (task := self._downloads.get(name.casefold())) is None:
                task = self._make_task(
                    f"file:{name}", Download(url=url, folder=self._folder, name=name)
                )
                task.use_cache = (self._folder / name).exists()
                self._downloads[name.casefold()] = task
                self._context.submit(task)
            if task.node == url:
                used.append(url)
            else:
                self._context.notify(
                    f"{url} was not saved, because {task.node} has the name {name}"
                )

    def finish(self, stopped: str) -> None:
        """Add assets to the graph. Unless the crawl was cut short, await downloads and checks."""
        self._add_to_graph()
        tasks = list(self._downloads.values())
        if stopped in ("finished", "max_pages", "max_requests") and self._checks:
            tasks += [self._make_task("check", Fetch(url=url)) for url in self._to_check()]
        try:
            if stopped in ("finished", "max_pages", "max_requests", "stopped"):
                for task, outcome in zip(tasks, self._context.run(tasks), strict=True):
                    self._note(task.node, outcome)
        finally:
            for task in tasks:
                if arrived := self._context.outcome(task):
                    self._note(task.node, arrived)

    def _add_to_graph(self) -> None:
        graph, nodes = self._context.graph, self._context.graph.nodes
        for page, targets in self._used_by.items():
            for target in targets:
                if target not in graph:
                    graph.add_node(target, state=SKIPPED, reason=ASSET, parent=page, depth=math.inf)
                if nodes[target].get("reason") == ASSET:
                    nodes[target]["depth"] = min(nodes[target]["depth"], nodes[page]["depth"] + 1)
                if not graph.has_edge(page, target):
                    graph.add_edge(page, target, kind=ASSET)

    def _to_check(self) -> list[Node]:
        graph, urls = self._context.graph, []
        used = {target for targets in self._used_by.values() for target in targets}
        downloaded = {task.node for task in self._downloads.values()}
        for node, attributes in graph.nodes(data=True):
            reason, edges = attributes.get("reason"), graph.pred[node].values()
            is_wanted = node in used or (reason == OUT_OF_SCOPE and "external" in self._checks)
            if not is_wanted or node in downloaded or attributes["state"] not in (SKIPPED, QUEUED):
                continue
            if reason == ACTION or (edges and all(map(is_action, edges))):
                attributes["unchecked"] = ACTION
            else:
                urls.append(node)
        return urls

    def _note(self, node: Node, outcome: Expansion) -> None:
        attributes = self._context.graph.nodes[node]
        attributes.update(outcome.attributes)
        if outcome.state == SKIPPED or outcome.reason == BOT_CHALLENGE:
            attributes["unchecked"] = outcome.reason
        else:
            attributes["check"] = outcome.reason or CHECK_OK
