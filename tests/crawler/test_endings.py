"""However a crawl ends, what was fetched is in the result."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from server import html

from graphcrawl import (
    BestFirst,
    Crawler,
    GraphcrawlError,
    Strategy,
    TryAgain,
    Web,
    crawl,
    load,
    pipelines,
)
from graphcrawl.runners.base import Report
from graphcrawl.runners.threads import ThreadRunner

SPIDER = "def start(page):\n    yield {'url': page.url}\n    yield from page.links()\n"


class Sites:
    """Several sites, on each of which a page never answers."""

    def __init__(self, serve, seed):
        chance = random.Random(seed)
        self.sites, self.answered, self.stuck = [serve() for _ in range(5)], set(), set()
        for site in self.sites:
            site.robots("")
            for page in range(25):
                links = [f"/{to}" for to in (page + 1, *chance.sample(range(25), 3)) if to < 25]
                site.route(page, self.answer(site, html(*links)))
            site.route(chance.randrange(5, 25), self.hang(site))
        if seed % 2:  # the crawl then ends before its seeds have settled
            self.sites[1].route(0, self.hang(self.sites[1]))
        self.seeds = [site("0") for site in self.sites]

    def answer(self, site, body):
        def handle(request):
            request.reply(body)
            self.answered.add(site(request.path[1:]))

        return handle

    def hang(self, site):
        def handle(request):
            self.stuck.add(site(request.path[1:]))
            site.closed.wait(20)

        return handle

    def wait_until_stuck(self):
        deadline, count = time.monotonic() + 20, -1
        while (not self.stuck or count != len(self.answered)) and time.monotonic() < deadline:
            count = len(self.answered)
            time.sleep(0.3)

    def check(self, result):
        nodes = result.graph.nodes
        assert set(result.order) == self.answered
        assert {nodes[url]["state"] for url in self.stuck} == {"queued"}
        assert [nodes[url]["order"] for url in result.order] == list(range(len(result.order)))
        assert result.graph.graph["exact_order"] < len(result.order)


def start(sites, folder, *options, **streams):
    (folder / "spider.py").write_text(SPIDER)
    command = [sys.executable, "-m", "graphcrawl", "crawl", *sites.seeds, "--spider", "spider.py"]
    command += ["-o", "a.gexf", "-o", "a.csv", "--items", "items.csv", "--items", "items.jsonl"]
    return subprocess.Popen([*command, *options], cwd=folder, **streams)


def check_outputs(sites, folder):
    sites.check(load(folder / "a.gexf"))
    assert set(load(folder / "a.csv").order) == sites.answered
    rows = (folder / "items.csv").read_text("utf-8-sig").replace('"', "").split()
    assert set(rows[1:]) == sites.answered


posix = pytest.mark.skipif(sys.platform != "linux", reason="it needs signals and /dev/full")


@posix
@pytest.mark.parametrize(
    ("seed", "name", "options"),
    [(0, "SIGINT", []), (1, "SIGTERM", []), (2, "SIGHUP", ["--processes", "2"])],
)
def test_each_signal_keeps_every_page(serve, tmp_path, seed, name, options):
    sites = Sites(serve, seed)
    with start(sites, tmp_path, "--store", "a.db", *options, stderr=subprocess.PIPE) as process:
        sites.wait_until_stuck()
        for _ in range(2):  # as `timeout` sends it
            process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 128 + getattr(signal, name)
    check_outputs(sites, tmp_path)
    sites.check(load(tmp_path / "a.db"))


@posix
@pytest.mark.parametrize(("seed", "stderr"), [(3, "broken pipe"), (4, "full"), (6, "closed")])
def test_a_useless_stderr_costs_nothing(serve, tmp_path, seed, stderr):
    sites = Sites(serve, seed)
    with open("/dev/full", "w") as full:
        streams = {
            "broken pipe": {"stderr": subprocess.PIPE},
            "full": {"stderr": full},
            "closed": {"preexec_fn": lambda: os.close(2)},
        }
        with start(sites, tmp_path, **streams[stderr]) as process:
            sites.wait_until_stuck()
            if process.stderr:
                process.stderr.close()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
    check_outputs(sites, tmp_path)


def test_a_sink_that_cannot_write_costs_no_other_output(serve, tmp_path):
    sites = Sites(serve, 8)
    # Its path is taken after the check that it can be written.
    sites.sites[0].latency = lambda path: (tmp_path / "items.jsonl").mkdir(exist_ok=True) or 0
    with start(sites, tmp_path, "-q", stderr=subprocess.PIPE, text=True) as process:
        [line] = process.communicate(timeout=20)[1].splitlines()
    assert (process.returncode, "JsonLines failed" in line) == (1, True)
    assert set(load(tmp_path / "a.gexf").order) == sites.answered
    assert len((tmp_path / "items.csv").read_text().split()) == 1 + len(sites.answered)


@pytest.mark.parametrize(
    ("seed", "strategy"), [(10, "bfs"), (11, "bfs"), (12, "dfs"), (14, "best")]
)
def test_max_time_keeps_every_page_and_says_how_far_the_order_is_exact(serve, seed, strategy):
    sites = Sites(serve, seed)
    with Crawler(sites.seeds, strategy=strategy, max_time=1.5) as crawler:
        told = [visit.node for visit in crawler]
    result = crawler.result
    sites.check(result)
    assert (result.stopped, told) == ("max_time", result.order)
    assert sites.stuck <= set(crawler.frontier())

    for site in sites.sites:
        site.closed.set()  # which ends the waits
    exact = result.graph.graph["exact_order"]
    whole = crawl(
        sites.seeds, strategy=strategy, source=Web(retries=0, timeout=0.3), max_pages=exact
    )
    assert result.order[:exact] == whole.order


def test_a_stop_from_another_thread_keeps_every_page(serve):
    sites = Sites(serve, 16)
    crawler = Crawler(sites.seeds)
    threading.Thread(target=lambda: (sites.wait_until_stuck(), crawler.stop())).start()
    sites.check(crawler.run())


def test_a_failing_sink_keeps_every_page_and_item(serve):
    sites, written = Sites(serve, 18), []

    class Failing(pipelines.Sink):
        def __call__(self, item):
            if len(written) == 6:
                raise OSError("full")
            written.append(item)

    def handler(page):
        return [{"url": page.url}, *page.links()]

    with pytest.raises(GraphcrawlError, match="Failing failed") as caught:
        crawl(sites.seeds, handler=handler, pipelines=Failing())
    result = caught.value.result
    assert set(result.order) == sites.answered
    assert [item["url"] for item in written + result.items] == result.order


def test_a_failing_score_keeps_every_page(serve):
    site = serve({"": "a b c", "a": "bad", "b": "", "c": ""})
    with pytest.raises(GraphcrawlError, match="the score of") as caught:
        crawl(site(), strategy=BestFirst(lambda node: 1 / ("bad" not in node)))
    assert {site(name) for name in site.fetched} == set(caught.value.result.order)


def test_a_strategy_that_spins_is_named(site):
    class Stuck(Strategy):
        def start(self):
            self.first = None

        def offer(self, nodes):
            self.first = self.first or nodes[0]

        def take(self):
            return self.first

    site.page("", "a")
    with pytest.raises(GraphcrawlError, match=r"Stuck\(\) was offered .*/a' but never"):
        crawl(site(), strategy=Stuck())


@pytest.mark.parametrize("allowed", [0, 2])
def test_threads_that_cannot_start_cost_no_page(serve, monkeypatch, allowed):
    site = serve({"": " ".join(map(str, range(40)))} | {str(n): "" for n in range(40)})
    started, real = [], threading.Thread.start

    def start(thread):
        if thread.name.startswith("graphcrawl"):
            if len(started) == allowed:
                raise RuntimeError("can't start new thread")
            started.append(thread)
        real(thread)

    monkeypatch.setattr(threading.Thread, "start", start)
    if allowed:
        assert crawl(site()).reasons("visited").total() == 41
    else:
        with pytest.raises(GraphcrawlError, match="cannot go on: can't start new thread"):
            crawl(site())


class NeedsTwo(Exception):
    def __init__(self, one, two):
        super().__init__(one)


def test_a_worker_process_survives_what_handlers_print_and_yield(site):
    site.reset({"": "print lock odd", "print": "", "lock": "", "odd": ""})
    leader = os.getpid()

    def handler(page):
        if os.getpid() == leader:
            raise TryAgain("the workers are not up yet", after=0.3)
        if page.url.endswith("print"):
            subprocess.run([sys.executable, "-c", "print('noise' * 9999)"], check=True)
        values = {"lock": threading.Lock(), "odd": NeedsTwo(1, 2)}
        return [{"value": values.get(page.url.rpartition("/")[2])}, *page.links()]

    result = crawl(site(), source=Web(handler=handler, retries=20), processes=2, max_time=30)
    assert result.items == [{"value": None}] * 2
    assert [reason.partition(" cannot")[0] for reason in result.reasons("failed")] == [
        "the field 'value', a lock,",
        "the field 'value', a NeedsTwo,",
    ]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_a_poll_that_is_woken_after_its_deadline_does_not_wait_for_the_next_report():
    runner = ThreadRunner(executor=None)
    next_report = threading.Timer(5, runner.inbox.put, [Report(0, [], [], last=True)])
    next_report.start()
    previous = signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.1))
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    try:
        assert runner.poll(0.05) == []
    finally:
        next_report.cancel()
        signal.signal(signal.SIGALRM, previous)
