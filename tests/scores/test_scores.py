import gzip

import networkx as nx
import pytest
from hypothesis import given, settings
from worlds import Naive, highest, max_depths, worlds

from graphcrawl import BestFirst, GraphcrawlError, Strategy, Web, crawl, demo
from graphcrawl.scores import (
    OPIC,
    Community,
    Focused,
    Importance,
    InDegree,
    Keywords,
    PageRank,
    Random,
    Scorer,
    Topic,
)


def is_even(node, attributes):
    return int(node[-1]) % 2 == 0


SCORERS = [
    InDegree(),
    OPIC(),
    PageRank(),
    PageRank(every=3),
    Importance(),
    Community(),
    Keywords("n1 n2"),
    Random(3),
    Focused(is_even),
    Topic("n1 n4"),
    2 * OPIC() + Importance() - Random(1),
]
each_scorer = pytest.mark.parametrize("scorer", SCORERS, ids=repr)


class RescoreEverything(Strategy):
    """Best-first with no heap, which ignores what a scorer says has changed."""

    def __init__(self, scorer):
        self.scorer = scorer

    def start(self):
        self.scorer, self.queued, self.seeds = self.scorer.open(self.graph), set(), None

    def observe(self, node, nearer):
        self.queued.discard(node)
        self.scorer.update(node)

    def offer(self, nodes):
        if self.seeds is None:
            self.seeds = list(nodes) if self.scorer.seeds_first else []
        self.queued.update(nodes)

    def take(self):
        if self.seeds:
            return self.seeds.pop(0)
        return max(sorted(self.queued, key=self.discovered.get), key=self.scorer.score)


def labelled(graph):
    nx.set_node_attributes(graph, {node: f"about {node}" for node in graph}, "title")
    nx.set_edge_attributes(graph, {(u, v): f"from {u}" for u, v in graph.edges}, "anchor")
    return graph


def orders(seeds, graph, scorer, **options):
    strategies = BestFirst(scorer), RescoreEverything(scorer)
    return [crawl(seeds, source=graph, strategy=each, **options).order for each in strategies]


@each_scorer
@settings(max_examples=100)
@given(world=worlds(20), max_depth=max_depths)
def test_the_order_is_that_of_rescoring_the_whole_frontier(scorer, world, max_depth):
    quick, naive = orders(world.seeds, labelled(world.recording()), scorer, max_depth=max_depth)
    assert quick == naive


@each_scorer
def test_so_it_is_on_a_larger_graph(scorer):
    graph = nx.relabel_nodes(nx.gnm_random_graph(400, 3000, seed=2, directed=True), "n{}".format)
    quick, naive = orders("n0", labelled(graph), scorer)
    assert quick == naive
    assert len(quick) > 390


def cash(naive, node):
    seeds = set(naive.world.seeds)
    held = {each: (each in seeds) / len(seeds) for each in naive.graph}
    for page in naive.done:
        share = held[page] / max(naive.graph.out_degree(page), 1)
        for target in naive.graph[page]:
            held[target] += share
    return held[node]


@settings(max_examples=150)
@given(world=worlds(), max_depth=max_depths)
def test_opic_matches_its_definition(world, max_depth):
    options = {"source": world.recording(), "strategy": BestFirst(OPIC()), "max_depth": max_depth}
    assert crawl(world.seeds, **options).order == Naive(world, max_depth).run(highest(cash))


def test_pagerank_is_that_of_the_graph_so_far():
    graph = nx.gnm_random_graph(60, 240, seed=1, directed=True)
    seen = crawl(0, source=graph, strategy=BestFirst(PageRank(every=5)), max_pages=20).graph
    truth = nx.pagerank(seen, tol=1e-12, max_iter=500)
    queued = [node for node, state in seen.nodes(data="state") if state == "queued"]
    ratios = [seen.nodes[node]["score"] / truth[node] for node in queued]
    assert ratios == pytest.approx([ratios[0]] * len(queued), rel=1e-4)


@each_scorer
@settings(max_examples=60)
@given(world=worlds(20), max_depth=max_depths)
def test_a_recording_replays_alike_without_what_it_left_out(scorer, world, max_depth):
    web = labelled(world.recording())
    for page in list(world.links)[::2]:
        web.add_edge(page, "outside9")
        web.add_node("outside9", state="skipped", reason="scope")
    options = {"strategy": BestFirst(scorer), "max_depth": max_depth}
    recording = crawl(world.seeds, source=web, **options)
    assert crawl(world.seeds, source=recording, **options).order == recording.order


def test_keywords_weigh_the_url_the_anchors_and_the_parents_title():
    graph = nx.DiGraph()
    graph.add_node("S", title="Deep sea life")
    graph.add_edge("S", "http://sea.test/plain")
    graph.add_edge("S", "http://h.test/DeepSea/whales")
    graph.add_edge("S", "http://h.test/a", anchor="Whale song, whaler")
    strategy = BestFirst(Keywords(["deep sea", "whale"]))
    scores = crawl("S", source=graph, strategy=strategy, max_pages=1).graph.nodes(data="score")
    assert [score for _, score in scores] == [0, 0.5, 2.5, 1.5]


def test_random_depends_on_its_seed_alone():
    def order(seed):
        return crawl(0, source=nx.complete_graph(9), strategy=BestFirst(Random(seed))).order

    assert order(1) == order(1) != order(2)


def test_a_sum_weighs_scorers_and_functions():
    scorer = sum([3 * InDegree(), InDegree() * 0.5]) - (lambda node: node)
    graph = crawl(0, source=nx.star_graph(2), strategy=BestFirst(scorer), max_pages=1).graph
    assert dict(graph.nodes(data="score")) == {0: 0, 1: 2.5, 2: 1.5}


@pytest.mark.parametrize("scorer", [Importance(), Topic("x"), Community()])
def test_no_seed_is_crowded_out(scorer):
    graph = nx.union(nx.complete_graph(5), nx.empty_graph([9]))
    assert crawl([0, 9], source=graph, strategy=BestFirst(scorer), max_pages=2).order == [0, 9]


def test_importance_finds_more_pagerank_than_breadth_first_or_opic(shared):
    with gzip.open(shared("graphs/twitter-follows.tsv.gz")) as file:
        graph = nx.read_edgelist(file, create_using=nx.DiGraph)
    seeds = sorted(max(nx.strongly_connected_components(graph), key=len))[::1000]
    truth = nx.pagerank(graph)

    def found(strategy):
        orders = (crawl(n, source=graph, strategy=strategy, max_pages=550).order for n in seeds)
        return sum(truth[node] for order in orders for node in order)

    assert found("best") > max(found("bfs"), found(BestFirst(OPIC())))


def test_focused_learns_from_a_word_in_the_url_and_through_redirects():
    graph = nx.DiGraph()
    for number in range(6):
        for section in ("sport", "space"):
            graph.add_edge("S", f"/{section}/{number}")
            graph.add_edge(f"/{section}/{number}", f"{section[2]}{number}", kind="redirect")
    strategy = BestFirst(Focused(lambda node, attributes: node[0] == "a"))
    result = crawl("S", source=graph, strategy=strategy)
    assert " ".join(result.order[:8]) == "S o0 a0 a1 a2 a3 a4 a5"
    assert result.graph.nodes["a0"]["relevance"] == 1


def test_focused_learns_which_pages_have_good_links():
    graph = nx.DiGraph([(0, 1), (0, 2), (1, 10), (1, 11), (1, 12), (2, 20), (2, 21), (2, 22)])
    strategy = BestFirst(Focused(lambda node, attributes: node < 3 or node >= 20))
    assert crawl(0, source=graph, strategy=strategy).order == [0, 1, 2, 10, 20, 21, 22, 11, 12]


@pytest.mark.parametrize("processes", [0, 1])
def test_topic_reads_the_text_and_not_the_scripts(site, processes):
    site.latency = lambda path: 0.3 * processes
    site.raw("", "<nav>ice</nav><script>ice</script><!-- ice --><p>Ice,<br>more ices; nice.</p>")
    own = crawl(site(), strategy=BestFirst(Topic("ice fog")), processes=processes).graph.nodes[
        site()
    ]
    assert (own["words"], own["mentions:ice"], own["mentions:fog"]) == (4, 2, 0)
    assert 0.3 < own["relevance"] < 0.7


def test_a_topic_replays_on_a_recording_that_counted_its_words():
    strategy = BestFirst(Topic("ocean water"))
    with demo.serve() as url:
        live = crawl(url, strategy=strategy)
        recording = crawl(url, source=Web(count_words="water ocean"))
    assert crawl(url, source=recording, strategy=strategy).order == live.order
    assert live.order.index(f"{url}water") < recording.order.index(f"{url}water") / 2


@pytest.mark.parametrize("bad", [lambda: float("nan"), lambda: 1 / 0, lambda: "yes"])
def test_a_bad_relevance_names_the_node(bad):
    strategy = BestFirst(Focused(lambda node, attributes: bad() if node == 2 else 1))
    with pytest.raises(GraphcrawlError, match="visit to 2"):
        crawl(0, source=nx.path_graph(4), strategy=strategy)


@pytest.mark.parametrize(
    "scorer", [each for each in SCORERS if not isinstance(each, PageRank | Community)], ids=repr
)
def test_rescoring_follows_what_changed_and_not_the_frontier(scorer):
    calls = []

    class Counter(Scorer):
        def update(self, node):
            return ()

        def score(self, node):
            calls.append(node)
            return 0

    star = nx.relabel_nodes(nx.star_graph(2000), "n{}".format)
    crawl("n0", source=star, strategy=BestFirst(scorer + Counter()))
    assert len(calls) < 100_000  # rescoring the frontier at each step takes 2,000,000


def test_importance_follows_the_contents_that_every_page_links_to():
    # 40 chapters of 30 pages. Each page links to the contents, its chapter and its neighbours.
    graph = nx.DiGraph(("contents", (chapter, 0)) for chapter in range(40))
    for chapter in range(40):
        for page in range(30):
            near = [(chapter, (page + step) % 30) for step in (1, -1, -page)]
            graph.add_edges_from(((chapter, page), target) for target in [*near, "contents"])
    order = crawl((0, 15), source=graph, strategy="best", max_pages=60).order
    assert sum((chapter, 0) in order for chapter in range(40)) == 40


def test_focused_leaves_a_barren_region():
    graph = nx.complete_graph(30, nx.DiGraph)
    graph.add_edges_from([(1, "door"), ("door", "prize")])
    strategy = BestFirst(Focused(lambda node, attributes: node == "prize"))
    assert "prize" in crawl(0, source=graph, strategy=strategy, max_pages=5).order
