"""What every strategy must do, on a replayed graph and over HTTP."""

import heapq
import random
import time

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from server import Site, html
from worlds import Naive, budgets, highest, max_depths, top_of_stack, worlds

from graphcrawl import BestFirst, BreadthFirst, Crawler, DepthFirst, Strategy, Web, crawl, scores


def number(node):
    return int(node.rpartition("n")[2])


class HighestNumber(Strategy):
    """As a user would write one: it keeps repeats, and never hears of redirects or limits."""

    def start(self):
        self.heap = []

    def offer(self, nodes):
        for node in nodes:
            heapq.heappush(self.heap, (-number(node), node))

    def take(self):
        return heapq.heappop(self.heap)[1]


most_linked = highest(lambda naive, node: naive.graph.in_degree(node))

# Each with how the naive oracle chooses for it.
STRATEGIES = [
    (BreadthFirst(), None),
    (DepthFirst(), top_of_stack),
    (DepthFirst(batch=3), top_of_stack),
    (BestFirst(scores.InDegree()), most_linked),
    (BestFirst(scores.InDegree(), batch=3), most_linked),
    (BestFirst(lambda node: number(node) % 3), highest(lambda _, node: number(node) % 3)),
    (HighestNumber(), highest(lambda _, node: number(node))),
]
each_strategy = pytest.mark.parametrize(
    ("strategy", "choose"), STRATEGIES, ids=[repr(strategy) for strategy, _ in STRATEGIES]
)


def expected_order(world, strategy, choose, max_depth):
    if choose is None:
        return [node for node in world.breadth_first() if node in world.depths(max_depth)]
    return Naive(world, max_depth).run(choose, strategy.batch)


def check_graph(graph, order):
    """Depth is the distance within the graph, and parents form a tree of real edges."""
    assert [graph.nodes[node]["order"] for node in order] == list(range(len(order)))
    distances = nx.multi_source_dijkstra_path_length(
        graph, set(graph.graph["seeds"]), weight=lambda u, v, edge: edge["kind"] != "redirect"
    )
    assert dict(graph.nodes(data="depth")) == distances
    tree = nx.DiGraph([(parent, node) for node, parent in graph.nodes(data="parent") if parent])
    assert all(graph.has_edge(*edge) for edge in tree.edges)
    assert nx.is_directed_acyclic_graph(tree)
    for node, own in graph.nodes(data=True):
        assert None not in own.values()
        assert "parent" in own or own["depth"] == 0
        assert ("reason" in own) == (own["state"] in ("failed", "skipped"))
        assert ("order" in own) == (own["state"] in ("visited", "failed"))
        assert own["state"] != "redirect" or graph.out_degree(node) == 1


@each_strategy
@settings(max_examples=250)
@given(world=worlds(), max_depth=max_depths, budget=budgets)
def test_replay_matches_the_oracle(strategy, choose, world, max_depth, budget):
    options = {"source": world.recording(), "strategy": strategy, "max_depth": max_depth}
    whole = crawl(world.seeds, **options)
    assert whole.order == expected_order(world, strategy, choose, max_depth)
    assert {node: whole.graph.nodes[node]["depth"] for node in whole.order} == world.depths(
        max_depth
    )
    check_graph(whole.graph, whole.order)

    part = crawl(world.seeds, max_pages=budget, rim=True, **options)
    assert part.order == whole.order[:budget]
    check_graph(part.graph, part.order)


@settings(max_examples=300)
@given(world=worlds())
def test_depth_first_is_networkx_preorder(world):
    assert crawl(world.seeds, source=world.recording(), strategy="dfs").order == world.depth_first()


@settings(max_examples=100)
@given(world=worlds())
def test_parents_are_the_networkx_trees(world):
    links = nx.DiGraph([(page, to) for page in world.links for to in world.links[page]])
    links.add_node(seed := world.seeds[0])
    for name, edges in ("bfs", nx.bfs_edges), ("dfs", nx.dfs_edges):
        result = crawl(seed, source=links, strategy=name)
        tree = [(result.graph.nodes[node]["parent"], node) for node in result.order[1:]]
        assert tree == list(edges(links, seed))


@pytest.fixture(scope="module")
def one_site():
    with Site() as site:
        yield site


def contents(graph):
    return list(graph.nodes(data=True)), list(graph.edges(data=True))


@each_strategy
@settings(max_examples=30)
@given(world=worlds(), max_depth=max_depths, budget=budgets, jitter=st.integers(0, 999))
def test_http_matches_the_oracle_at_any_concurrency(
    strategy, choose, one_site, world, max_depth, budget, jitter
):
    site, delays = one_site, random.Random(jitter)
    seeds = [site(seed) for seed in world.seeds]
    options = {"strategy": strategy, "max_depth": max_depth, "max_pages": budget}
    expected = expected_order(world, strategy, choose, max_depth)[:budget]
    graphs = []
    for connections in (1, 4, 32):
        world.publish(site)
        site.latency = lambda path: delays.choice([0, 0, 0.001, 0.004])
        result = crawl(seeds, source=Web(per_host=connections), **options)
        assert site.names(result.order).split() == expected
        assert len(site.fetched) == len(set(site.fetched))
        # Seeds are fetched before the first commit, since their redirects decide the scope.
        allowed = {*expected, *world.redirects, *map(world.final, world.seeds)}
        assert set(site.fetched) <= allowed - world.forbidden
        assert site.most_active <= connections
        check_graph(result.graph, result.order)
        graphs.append(contents(result.graph))
    assert graphs[0] == graphs[1] == graphs[2]

    world.publish(site)
    recording = crawl(seeds)
    assert contents(crawl(seeds, source=recording, **options).graph) == graphs[0]


@each_strategy
@settings(max_examples=15)
@given(world=worlds(), max_depth=max_depths, budget=budgets, jitter=st.integers(0, 999))
def test_handlers_and_middleware_keep_the_order(
    strategy, choose, one_site, world, max_depth, budget, jitter
):
    site, naps = one_site, random.Random(jitter)

    def nap():
        time.sleep(naps.choice([0, 0, 0.001, 0.004]))

    def middleware(request, send):
        nap()
        return send(request)

    def handler(page):
        nap()
        yield {"page": page.url, **page.params}
        yield from page.links(None, handler, {"first_linked_from": page.url})

    expected = expected_order(world, strategy, choose, max_depth)[:budget]
    options = {"strategy": strategy, "max_depth": max_depth, "max_pages": budget}
    items = []
    for connections in (1, 4, 32):
        world.publish(site)
        web = Web(handler=handler, middleware=middleware, per_host=connections)
        result = crawl([site(seed) for seed in world.seeds], source=web, **options)
        assert site.names(result.order).split() == expected
        assert len(site.fetched) == len(set(site.fetched))
        items.append(result.items)
    assert items[0] == items[1] == items[2]
    assert site.names(item["page"] for item in items[0]).split() == [
        n for n in expected if n in world.links
    ]


def publish_with_cookies(site, world, setters, cookie_links):
    """Some redirects set a cookie, and a page shows other links to one who brings it."""
    world.publish(site)
    for name in setters & world.redirects.keys():
        site.redirect(name, world.redirects[name], {"Set-Cookie": f"via={name}"})
    for name, links in world.links.items():

        def page(request, links=links):
            cookie = request.headers.get("Cookie")
            request.reply(html(*(cookie_links if cookie else links), title=cookie))

        site.route(name, page)


@each_strategy
@settings(max_examples=20)
@given(world=worlds(), budget=budgets, jitter=st.integers(0, 999))
def test_cookies_that_redirects_set_give_one_graph_at_any_concurrency(
    strategy, choose, one_site, world, budget, jitter
):
    site, chance = one_site, random.Random(jitter)
    # Every page gets a redirect of its own, linked from a page that is drawn at random.
    pages = sorted(world.links)
    for at, page in enumerate(pages):
        world.redirects[f"n{100 + at}"] = page
        links = world.links[chance.choice(pages)]
        links.insert(chance.randint(0, len(links)), f"n{100 + at}")
    setters = {name for name in sorted(world.redirects) if chance.random() < 0.8}
    cookie_links = chance.sample(pages, min(2, len(pages)))
    graphs = []
    for connections in (1, 4, 32):
        publish_with_cookies(site, world, setters, cookie_links)
        site.latency = lambda path: chance.choice([0, 0, 0.001, 0.004])
        web = Web(per_host=connections)
        result = crawl(map(site, world.seeds), source=web, strategy=strategy, max_pages=budget)
        check_graph(result.graph, result.order)
        graphs.append(contents(result.graph))
    assert graphs[0] == graphs[1] == graphs[2]


@each_strategy
@settings(max_examples=4)
@given(world=worlds(), status=st.sampled_from([502, 503, 504]), jitter=st.integers(0, 999))
def test_a_failing_section_changes_no_other_page_at_any_concurrency(
    strategy, choose, one_site, world, status, jitter
):
    site, chance = one_site, random.Random(jitter)
    section = [f"n{100 + at}" for at in range(20)]
    world.seeds = ["n99"]
    world.links["n99"] = [*section, *chance.sample(sorted(world.links), len(world.links))]
    world.failing.update(section)
    expected = expected_order(world, strategy, choose, None)
    graphs = []
    for connections in (1, 8):
        world.publish(site)
        for name in section:
            site.raw(name, "", status)
        result = crawl(site("n99"), source=Web(per_host=connections, retries=1), strategy=strategy)
        assert site.names(result.order).split() == expected
        assert result.reasons("failed")[f"http {status}"] == len(section)
        graphs.append(contents(result.graph))
    assert graphs[0] == graphs[1]


@each_strategy
def test_one_strategy_object_serves_interleaved_crawls(strategy, choose):
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 90, seed=1, directed=True), "n{}".format)
    first, second = (Crawler("n0", source=graph, strategy=strategy) for _ in range(2))
    alone = crawl("n0", source=graph, strategy=strategy).order
    assert [(a.node, b.node) for a, b in zip(first, second, strict=True)] == [(n, n) for n in alone]
