from collections import deque
from collections.abc import Iterable, Sequence

from graphcrawl.model.expansion import Node
from graphcrawl.traversal.strategy import Strategy


class BreadthFirst(Strategy):
    """Visits nodes in the order of `nx.bfs_edges`, with links taken in document order."""

    first_in_first_out = True

    def start(self) -> None:
        self._queue: deque[Node] = deque()

    def offer(self, nodes: Sequence[Node]) -> None:
        self._queue.extend(nodes)

    def take(self) -> Node:
        return self._queue.popleft()

    def peek(self) -> Iterable[Node]:
        return self._queue
