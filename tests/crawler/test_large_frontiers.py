"""Which nodes of a large frontier are fetched ahead, and in which order."""

import pytest
from server import tangle

from graphcrawl import BestFirst, Web, crawl
from graphcrawl.crawler import prefetch
from graphcrawl.crawler.scheduler import Scheduler

PAGES = 200


@pytest.fixture
def few_tasks(monkeypatch):
    def limit():
        monkeypatch.setattr(prefetch, "_MOST_TASKS", 10)
        monkeypatch.setattr(prefetch, "_PLENTY", 5)

    return limit


def star(serve):
    leaves = {page: str(page) for page in range(PAGES)}  # each with a text of its own
    return serve({"hub": " ".join(leaves.values()), **leaves})


@pytest.mark.parametrize("strategy", ["bfs", "dfs", "best"])
@pytest.mark.parametrize("budget", [None, 120])
def test_the_order_and_the_requests_are_the_same(site, few_tasks, strategy, budget):
    tangle(site, PAGES)
    expected = crawl(site("0"), strategy=strategy, max_pages=budget).order
    requests = sorted(site.fetched)
    site.log.clear()
    few_tasks()
    assert crawl(site("0"), strategy=strategy, max_pages=budget).order == expected
    assert sorted(site.fetched) == requests


def test_tasks_are_bounded_and_still_run_in_parallel(serve, few_tasks, monkeypatch):
    few_tasks()
    site = star(serve)
    site.latency = lambda path: 0.04 * (path[1:].isdigit() and int(path[1:]) > PAGES - 40)
    tasks, add = [], Scheduler.add
    monkeypatch.setattr(Scheduler, "add", lambda s, task: (add(s, task), tasks.append(s.backlog())))
    assert len(crawl(site("hub")).order) == len(tasks) == PAGES + 1
    assert max(tasks) < PAGES / 4
    assert site.most_active > 2


def test_a_long_queue_at_one_host_does_not_hold_up_another(serve, few_tasks):
    few_tasks()
    first, second = star(serve), star(serve)
    normal, seen = first.routes["/20"], []

    def wait(request):
        for _ in range(500):
            if len(second.fetched) > PAGES or first.closed.wait(0.01):
                break
        seen.append(len(second.fetched))
        normal(request)

    first.route(20, wait)
    crawl([first("hub"), second("hub")])
    assert seen == [PAGES + 1]


@pytest.mark.parametrize("batch", [1, "auto"])
@pytest.mark.parametrize("is_large", [False, True])
def test_with_no_budget_the_best_pages_are_still_fetched_first(serve, few_tasks, batch, is_large):
    """Otherwise a crawl that is stopped would hold the oldest pages."""
    if is_large:
        few_tasks()
    site = star(serve)
    site.latency = lambda path: 0.002
    last_first = BestFirst(lambda url: int(url.rpartition("/")[2].replace("hub", "0")), batch=batch)
    crawl(site("hub"), source=Web(per_host=2, delay=0.001, cut_views=False), strategy=last_first)
    ranks = sorted(map(int, site.fetched[1:41]))
    assert ranks[5] > PAGES - 50
