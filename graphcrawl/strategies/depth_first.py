from collections.abc import Iterable, Sequence

from graphcrawl.model.errors import check_count
from graphcrawl.model.expansion import Node
from graphcrawl.traversal.strategy import Strategy


class DepthFirst(Strategy):
    """Visits nodes in the order of `nx.dfs_preorder_nodes`, with links taken in document order.

    `batch=N` takes the top N nodes at once. That is another order, equally reproducible, which can
    fetch N at a time under a page budget.
    """

    last_offer_wins = True

    def __init__(self, *, batch: int = 1) -> None:
        check_count("batch", batch, 1)
        self.batch = batch

    def start(self) -> None:
        # A dict, so that a node moves to the top when linked again. A stack with a seen-set
        # gives a different order on any graph with cross links.
        self._stack: dict[Node, None] = {}

    def offer(self, nodes: Sequence[Node]) -> None:
        for node in reversed(nodes):
            self._stack.pop(node, None)
            self._stack[node] = None

    def take(self) -> Node:
        return self._stack.popitem()[0]

    def peek(self) -> Iterable[Node]:
        return reversed(self._stack)

    def __repr__(self) -> str:
        return "DepthFirst()" if self.batch == 1 else f"DepthFirst(batch={self.batch})"
