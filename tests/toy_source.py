"""A toy source, written from docs/sources.md alone: the documented interface is enough."""

from dataclasses import dataclass, field

from graphcrawl.sources import CachePolicy, Continue, Expansion, Host, Source, SourceSession, Task


@dataclass(frozen=True)
class ToySource(Source):
    """A dict of lists that hands out each node's neighbours `page_size` at a time.

    `requests` logs each step as `(node, offset)`. A node in `failing` fails on its last page.
    """

    neighbors: dict
    concurrency: int = 1
    failing: frozenset = frozenset()
    page_size: int = 2
    requests: list = field(default_factory=list, compare=False)

    def open(self, seeds, context):
        return ToySession(seeds, self)


class ToySession(SourceSession):
    """One crawl of a `ToySource`. A task's payload is the tuple of neighbours found so far."""

    def __init__(self, seeds, toy):
        super().__init__(seeds)
        self.toy = toy
        self.cache_policy = CachePolicy("Toy", page_size=toy.page_size)

    def task(self, node, via):
        return Task(node, payload=(), host=Host("toy", connections=self.toy.concurrency))

    def step(self, task):
        toy, offset = self.toy, len(task.payload)
        toy.requests.append((task.node, offset))
        neighbors = toy.neighbors[task.node]
        found = (*task.payload, *neighbors[offset : offset + toy.page_size])
        if len(found) < len(neighbors):
            return Continue(found)
        if task.node in toy.failing:
            return Expansion("failed", "out of order")
        return Expansion(links={target: {"kind": "link"} for target in found})
