"""A score that learns, from the meaning of words and from links, which pages are on topic."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from graphcrawl.model.errors import SettingError, brief, function_name
from graphcrawl.model.expansion import QUEUED, REDIRECT, VISITED, Node
from graphcrawl.scores.base import Scorer
from graphcrawl.scores.embeddings import Embed, Embeddings, Vector, default_model
from graphcrawl.scores.focused import Relevance, judge
from graphcrawl.scores.page_text import LinkTexts, PageTexts
from graphcrawl.util.words import EXCERPT_TERM

# The first weight of the links, with verdicts and with similarities, which vary far less.
_LINK_WEIGHT_JUDGED, _LINK_WEIGHT_SIMILAR = 0.1, 1.5
# A node counts as having this many more in-links from average pages, so that one says little.
_PRIOR_LINKS = 2
# All scores are refreshed when the visits have grown by this share, which bounds the cost.
_GROWTH = 1 / 20


class Semantic(Scorer):
    """How relevant a page is likely to be, by the meaning of its URL, anchors or profile.

    It starts from their similarity to `query`, and learns from each visited page and its links.
    `relevance(node, attributes)` judges a visited page, from 0 to 1. By default that is the
    similarity of its text to the query. The verdict is kept as the node's `relevance`.

    `embed(texts)` returns a vector for each text of a list. The default is all-MiniLM-L6-v2,
    which needs `pip install 'graphcrawl[semantic]'` and is downloaded on first use.
    """

    seeds_first = True
    terms = (EXCERPT_TERM,)

    def __init__(
        self, query: str, relevance: Relevance | None = None, embed: Embed | None = None
    ) -> None:
        if not isinstance(query, str) or not query.strip():
            raise SettingError(f"query must be some words in a string, not {brief(query)}")
        if relevance is not None and not callable(relevance):
            raise SettingError(
                f"relevance must be a function of (node, attributes): {brief(relevance)}"
            )
        if embed is not None and not callable(embed):
            raise SettingError(f"embed must be a function of a list of texts, not {brief(embed)}")
        self.query, self.relevance, self.embed = query, relevance, embed
        self._embed = default_model if embed is None else embed
        # Done here, so that a missing model or a bad `embed` is reported before any request.
        [self._query] = Embeddings(self._embed)([query])

    def start(self) -> None:
        self._embeddings = Embeddings(self._embed, len(self._query))
        self._link_texts, self._page_texts = LinkTexts(), PageTexts()
        self._vectors: dict[Node, Vector] = {}
        #: Nodes whose text is new. They are embedded together, when the first is needed.
        self._pending = dict.fromkeys(self.graph)
        #: For each node, the number of visited pages that link to it, and their verdicts' sum.
        self._links: Counter[Node] = Counter()
        self._link_verdicts: dict[Node, float] = defaultdict(float)
        self._visits, self._verdict_sum = 0, 0.0
        link_weight = _LINK_WEIGHT_SIMILAR if self.relevance is None else _LINK_WEIGHT_JUDGED
        self._ridge = _Ridge([*self._query, link_weight, 0.0])
        self._refresh()

    def update(self, node: Node) -> Iterable[Node]:
        data = self._dicts.nodes[node]
        if data["state"] == REDIRECT:
            return self._pass_on(node)
        if data["state"] != VISITED:  # a page that was not read says nothing about the topic
            self._vectors.pop(node, None)
            return ()
        verdict = self._learn(node)
        for target, edge in self._dicts.successors[node].items():
            if self._dicts.nodes[target]["state"] == QUEUED:
                self._links[target] += 1
                self._link_verdicts[target] += verdict
                self._describe(target, edge.get("anchor"))
        if self._visits < self._due:
            return self._dicts.successors[node]
        self._refresh()
        return [*self._vectors, *self._pending]

    def score(self, node: Node) -> float:
        if node in self._pending or node not in self._vectors:
            self._pending[node] = None
            self._embed_pending()
        by_words = float(self._vectors[node].dot(self._word_weights))
        return by_words + self._link_weight * self._link_evidence(node) + self._intercept

    def _link_evidence(self, node: Node) -> float:
        """How much better than average the pages that link to `node` were.

        For a link that every page has, as in a menu, that is nothing.
        """
        links = self._links[node]
        above_average = self._link_verdicts.get(node, 0.0) - links * self._mean_verdict
        return above_average / (links + _PRIOR_LINKS)

    def _learn(self, node: Node) -> float:
        data = self._dicts.nodes[node]
        before = self._link_texts.of(node, data)
        # A page teaches twice if it has a text: by what led to it, and by what it says.
        texts = dict.fromkeys([before, self._page_texts.add(data) or before])
        vectors = self._embeddings(texts)
        if self.relevance is None:
            verdict = float(vectors[-1].dot(self._query))
        else:
            verdict = judge(self.relevance, node, data)
        data["relevance"] = min(max(verdict, 0.0), 1.0)
        for vector in vectors:
            self._ridge.learn(vector, self._link_evidence(node), verdict)
        self._visits += 1
        self._verdict_sum += verdict
        self._vectors.pop(node, None)
        self._pending.pop(node, None)
        return verdict

    def _pass_on(self, redirect: Node) -> Iterable[Node]:
        """Credit the links and words that led to a redirect to its target."""
        self._vectors.pop(redirect, None)
        for target in self._dicts.successors[redirect]:
            if self._dicts.nodes[target]["state"] == QUEUED:
                self._links[target] += self._links[redirect]
                self._link_verdicts[target] += self._link_verdicts[redirect]
                self._describe(target, self._link_texts.of(redirect, self._dicts.nodes[redirect]))
        return self._dicts.successors[redirect]

    def _describe(self, node: Node, anchor: object) -> None:
        has_new_words = bool(anchor) and self._link_texts.add_anchor(node, str(anchor))
        if has_new_words or node not in self._vectors:
            self._pending[node] = None

    def _embed_pending(self) -> None:
        texts = (self._link_texts.of(node, self._dicts.nodes[node]) for node in self._pending)
        self._vectors.update(zip(self._pending, self._embeddings(texts), strict=True))
        self._pending.clear()

    def _refresh(self) -> None:
        """Adopt what was learned. Until the next refresh, only new links change a score."""
        weights = self._ridge.weights
        self._word_weights = weights[:-2].astype(self._query.dtype)
        self._link_weight, self._intercept = float(weights[-2]), float(weights[-1])
        self._mean_verdict: float = self._verdict_sum / max(self._visits, 1)
        self._due = self._visits + max(1, int(self._visits * _GROWTH))

    def __repr__(self) -> str:
        functions = {"relevance": self.relevance, "embed": self.embed}
        given = (f"{name}={function_name(f)}" for name, f in functions.items() if f is not None)
        return f"Semantic({', '.join([repr(self.query), *given])})"


class _Ridge:
    """Ridge regression toward prior weights, by recursive least squares.

    The features are an embedding, the evidence of the links, and a constant.
    """

    def __init__(self, prior: list[float]) -> None:
        import numpy as np

        self.weights = np.array(prior, dtype=float)
        self._covariance = np.eye(len(prior))

    def learn(self, embedding: Vector, link_evidence: float, verdict: float) -> None:
        import numpy as np

        features = np.append(embedding, [link_evidence, 1.0])
        # einsum, unlike `@`, gives the same bits for any number of BLAS threads.
        direction = np.einsum("ij,j->i", self._covariance, features)
        gain = direction / (1 + features.dot(direction))
        self.weights += gain * (verdict - features.dot(self.weights))
        self._covariance -= np.outer(gain, direction)
