import os
import random
import subprocess
import sys
import zlib

import networkx as nx
import numpy as np
import pytest

from graphcrawl import BestFirst, GraphcrawlError, Web, crawl, demo, follows, load
from graphcrawl.cli.main import run as cli
from graphcrawl.demo.services import Bluesky
from graphcrawl.model.errors import SettingError
from graphcrawl.scores import InDegree, Scorer, Semantic, embeddings
from graphcrawl.util.words import split

MEANINGS = dict.fromkeys(["sea", "ocean", "whale", "tide", "reef", "water"], 0)
MEANINGS |= dict.fromkeys(["music", "piano", "violin", "opera"], 1)


def embed(texts):
    """Related words share an axis, and the others are hashed."""
    vectors = np.zeros((len(texts), 64))
    for vector, text in zip(vectors, texts, strict=True):
        for word in split(text):
            vector[MEANINGS.get(word, 2 + zlib.crc32(word.encode()) % 62)] += 1
    return vectors


def semantic(query="sea", relevance=None, embed=embed):
    return BestFirst(Semantic(query, relevance, embed))


def links(**anchors):
    return "".join(f'<a href="/{to}">{anchor}</a> ' for to, anchor in anchors.items())


def test_ids_and_anchors_count_by_their_meaning():
    graph = nx.DiGraph([(0, "piano"), (0, 1), (0, "whale"), (0, 2), (0, 3), (3, 0), (1, 2)])
    graph.edges[0, 3]["anchor"] = "Tide"
    assert set(crawl(0, source=graph, strategy=semantic()).order[1:3]) == {"whale", 3}
    assert crawl(0, source=graph, strategy=semantic("music")).order[1] == "piano"


def test_an_account_counts_by_its_profile():
    graph = nx.complete_graph(["ann", "bob", "cy", "di"], nx.DiGraph)
    graph.nodes["cy"]["bio"] = "Reef and whale"
    with demo.serve(Bluesky(graph)) as url:
        result = crawl("ann", source=follows.Bluesky(api_url=url), strategy=semantic())
    second = result.graph.nodes[result.order[1]]
    assert second["bio"] == "Reef and whale"
    assert not any("excerpt" in name for name in second)


def test_verdicts_overrule_the_query():
    names = [f"{word} {number}" for number in range(8) for word in ("whale", "opera")]
    graph = nx.complete_graph(["start", *names], nx.DiGraph)
    strategy = semantic(relevance=lambda node, attributes: "opera" in node)
    result = crawl("start", source=graph, strategy=strategy)
    assert result.order[1] == "whale 0"
    assert result.graph.nodes["opera 0"]["relevance"] == 1
    first = result.order.index("opera 0")
    assert all("opera" in node for node in result.order[first : first + 8])


def test_a_page_is_judged_by_its_text_and_lifts_its_links():
    graph = nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 4), (3, 0), (4, 3)])
    graph.nodes[1]["text"], graph.nodes[2]["text"] = "piano opera", "whale reef"
    result = crawl(0, source=graph, strategy=semantic())
    assert result.order == [0, 1, 2, 4, 3]
    assert [result.graph.nodes[node]["relevance"] for node in (1, 2)] == [0, 1]


def test_links_that_every_page_has_gain_nothing_from_relevant_pages():
    menu, graph = range(100, 110), nx.DiGraph()
    for page in range(20):
        graph.add_edges_from((page, to) for to in [*menu, (page + 1) % 20])
        graph.nodes[page]["text"] = "whale" if page else "welcome"
    order = crawl([0, 1], source=graph, strategy=semantic()).order
    assert order[:20] == list(range(20))


def test_a_menu_in_the_text_and_an_anchor_that_leads_anywhere_are_not_embedded(site):
    words = ["piano", "violin", "opera", "music", "reef"]
    for number, word in enumerate(words):
        onward = links(**{f"{(number + 1) % 5}": "next"})
        site.raw(number, f"<div>Ocean Whale Tide Shop</div><p>{word}</p>{onward}")
    seen = []
    strategy = semantic(embed=lambda texts: seen.extend(texts) or embed(texts))
    graph = crawl(site("0"), strategy=strategy).graph
    assert "music next" in seen
    assert graph.nodes[site("3")]["relevance"] == 0 < graph.nodes[site("4")]["relevance"]
    assert graph.nodes[site("3")]["excerpt"] == "Ocean Whale Tide Shop music next"


def test_a_redirect_passes_on_its_anchor_and_a_failure_teaches_nothing(site):
    site.raw("", links(a="piano", b="whale", missing="tide"))
    site.raw("a", links(b="whale"))
    site.redirect("b", "7")
    site.raw("7", "")
    result = crawl(site(), strategy=semantic())
    assert result.order[-1] == site("a")
    assert result.graph.nodes[site("7")]["relevance"] > 0.5
    assert "relevance" not in result.graph.nodes[site("missing")]


def test_the_order_is_the_same_in_processes_after_a_resume_and_in_a_replay(tmp_path):
    strategy, store = semantic("ocean water"), tmp_path / "crawl.db"
    with demo.serve() as url:
        live = crawl(url, strategy=strategy, processes=0)
        assert crawl(url, strategy=strategy, processes=1).order == live.order
        crawl(url, strategy=strategy, store=store, max_pages=5)
        assert crawl(url, strategy=strategy, store=store).order == live.order
        recording = crawl(url, source=Web(count_words=Semantic.terms))
    assert live.order != recording.order
    recording.export(tmp_path / "site.gexf")
    for source in live, recording, load(store), load(tmp_path / "site.gexf"):
        assert crawl(url, source=source, strategy=strategy).order == live.order


def test_each_text_is_embedded_once_and_a_page_s_links_together():
    graph = nx.complete_graph(["start", *MEANINGS], nx.DiGraph)
    batches = []
    strategy = semantic("deep", embed=lambda texts: batches.append(texts) or embed(texts))
    crawl("start", source=graph, strategy=strategy)
    assert batches == [["deep"], ["start"], list(MEANINGS)]


def test_a_visit_seldom_rescores_the_frontier():
    scored = []

    class Counter(Scorer):
        def update(self, node):
            return ()

        def score(self, node):
            scored.append(node)
            return 0

    graph = nx.star_graph(1000)
    crawl(0, source=graph, strategy=BestFirst(Semantic("sea", embed=embed) + Counter()))
    assert len(scored) < 1000 * 1000 / 2 / 5


def test_every_score_that_changes_is_reported():
    chance, words = random.Random(0), [*MEANINGS, "rock", "fire"]
    graph = nx.gnm_random_graph(80, 400, seed=0, directed=True)
    for *_, edge in graph.edges(data=True):
        edge["anchor"] = " ".join(chance.sample(words, 2))

    class Everything(InDegree):
        def update(self, node):
            return self.graph

    scorer = Semantic("sea", lambda node, attributes: node % 3 == 0, embed)
    orders = [
        crawl(0, source=graph, strategy=BestFirst(each)).order
        for each in (scorer, scorer + 0 * Everything())
    ]
    assert orders[0] == orders[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ", None, embed), "query must be"),
        ((["sea"], None, embed), "query must be"),
        (("sea", "yes", embed), "relevance must be"),
        (("sea", None, "a model"), "embed must be"),
        (("sea", None, lambda texts: [1.0, 2.0]), "one vector for each text"),
        (("sea", None, lambda texts: None), "one vector for each text"),
        (("sea", None, lambda texts: [[float("nan")]]), "NaN"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises(SettingError, match=message):
        Semantic(*arguments)


def test_vectors_of_changing_size_stop_the_crawl():
    strategy = semantic(embed=lambda texts: [[1.0] * len(texts[0])])
    with pytest.raises(GraphcrawlError, match="5 numbers after 3"):
        crawl("whale", source=nx.path_graph(["whale", "reef"]), strategy=strategy)


def test_without_the_extra_only_the_default_model_is_refused(site, monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(embeddings, "_load", embeddings._load.__wrapped__)
    assert cli(["crawl", site(), "--score", "semantic:sea", "-o", str(tmp_path / "a.gexf")])
    assert "pip install 'graphcrawl[semantic]'" in capsys.readouterr().err
    assert not site.log
    assert repr(Semantic("sea", embed=embed)) == "Semantic('sea', embed=embed)"


@pytest.fixture(scope="module")
def model():
    try:
        embeddings.default_model(["sea"])
    except GraphcrawlError as error:
        (pytest.fail if os.getenv("CI") else pytest.skip)(str(error))


def test_a_model_that_cannot_be_downloaded_is_named_before_any_request(model, site, tmp_path):
    command = [sys.executable, "-m", "graphcrawl", "crawl", site(), "--score", "semantic:sea"]
    command += ["-o", str(tmp_path / "a.gexf")]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert "could not download its model" in done.stderr
    assert "Traceback" not in done.stderr
    assert not site.log


def test_the_model_gives_a_text_the_same_bits_in_any_batch(model):
    texts = ["whale", "piano", "the deep blue sea", "", "lone \ud800", "long " * 1000]
    for text, vector in zip(texts, embeddings._run_model(texts), strict=True):
        assert np.array_equal(embeddings._run_model([text])[0], vector)


def test_the_model_finds_a_topic_that_shares_no_word_with_the_query(model, site, tmp_path):
    anchors = {"1": "Tax returns", "2": "Violin lessons", "3": "Photovoltaic panels"}
    site.raw("", links(**anchors))
    for name, anchor in anchors.items():
        site.raw(name, f"<title>{anchor}</title>" + links(**anchors))
    out = tmp_path / "out.gexf"
    options = ["--score", "semantic:solar power", "--max-pages", "2", "-o", str(out)]
    assert not cli(["crawl", site(), *options])
    assert load(out).order == [site(), site("3")]
