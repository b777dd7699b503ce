from collections.abc import Iterable
from hashlib import blake2b

from graphcrawl.model.expansion import Node
from graphcrawl.scores.base import Scorer


class Random(Scorer):
    """A fixed draw from [0, 1) for each node, which depends only on `seed` and the node's id."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def update(self, node: Node) -> Iterable[Node]:
        return ()

    def score(self, node: Node) -> float:
        digest = blake2b(ascii((self.seed, str(node))).encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48

    def __repr__(self) -> str:
        return f"Random({self.seed})"
