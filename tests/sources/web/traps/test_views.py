"""Learning which URLs are views: each sign, and the honest sites that look like them."""

import hashlib
import random
from urllib.parse import urlsplit

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcrawl import Crawler, HttpResponse, Web, crawl

ROOT = "http://127.0.0.1:9"  # never contacted: `downloader` answers
TEXT = {"Content-Type": "text/plain"}
NOINDEX = '<meta name="robots" content="noindex">'
NOFOLLOW = '<meta name="robots" content="noindex,nofollow">'


def prose(key, sentences=12):
    """Text that no other key has."""
    digits = hashlib.shake_128(str(key).encode()).hexdigest(20 * sentences)
    letters = digits.translate(str.maketrans("0123456789", "ghijklmn  "))
    return "".join(f"<p>{letters[at : at + 40]}.</p>" for at in range(0, len(letters), 40))


def page(text="", *links, head=""):
    menu = '<nav><a href="/">Home</a></nav>'
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return f"<head>{head}</head>{menu}<main>{text}{anchors}</main>"


def source_of(pages, log=None, **options):
    def download(request):
        path = request.url.removeprefix(ROOT)
        if log is not None and path != "/robots.txt":
            log.append(path)
        if isinstance(found := pages.get(path), HttpResponse):
            return found
        headers = {"Content-Type": "text/html"}
        return HttpResponse((found or "").encode(), status=200 if found else 404, headers=headers)

    return Web(downloader=download, **options)


def visited(result):
    return [url.removeprefix(ROOT) for url in result.order]


def wiki(view_url, view, size=120, article_url="/wiki/A{}".format, head=""):
    """Articles that link to one another, each with a view. Gives the pages and the articles."""
    chance, pages = random.Random(1), {}
    for n in range(size):
        others = [(n + 1) % size, *chance.sample(range(size), 3)]
        links = [view_url.format(n), *map(article_url, others)]
        pages[article_url(n)] = page(prose(n), *links, head=head)
    articles = set(pages)
    pages |= {view_url.format(n): view(n, pages[article_url(n)]) for n in range(size)}
    pages["/"] = page("Welcome", article_url(0), head=head)
    return pages, articles


def form(n, _):
    return page(prose(("edit", n)), head=NOFOLLOW)


VIEWS = {
    "noindex": ("/index.php?title=A{}&action=info", form, "/index.php?action=info&title=*"),
    "noindex, in the path": ("/wiki/A{}/history", form, "/wiki/*/history"),
    "noindex, with a prefix": ("/wiki/Special:Cite/A{}", form, "/wiki/Special:*"),
    "noindex, follow": (
        "/source?page=A{}",
        lambda n, _: page(prose(("edit", n)), f"/wiki/A{n}", head=NOINDEX),
        "/source?page=*",
    ),
    "a canonical elsewhere": (
        "/revision?id={}",
        lambda n, _: page(prose(("old", n)), head=f'<link rel="canonical" href="/wiki/A{n}">'),
        "/revision?id=*",
    ),
    "the same content": ("/wiki/A{}?skin=print", lambda _, html: html, "/wiki/*?skin=print"),
    "nearly the same content": (
        "/wiki/A{}?print=1",
        lambda n, html: html.replace("<main>", f"<main><p>Printed copy {n}</p>"),
        None,
    ),
    "a copy in another folder": ("/print/A{}", lambda _, html: html, "/print/*"),
    "a copy of one page": ("/share?url=/wiki/A{}", lambda *_: page("Share"), "/share?url=*"),
    "a login form": (
        "/account?next=A{}",
        lambda n, _: page(f"Then to A{n} <input type=password>"),
        "/account?next=*",
    ),
    "a redirect to a login": (
        "/watch/A{}",
        lambda *_: HttpResponse(status=302, headers={"Location": "/login"}),
        "/watch/*",
    ),
}


@pytest.mark.parametrize("strategy", ["bfs", "dfs", "best"])
@pytest.mark.parametrize("kind", VIEWS)
def test_views_are_cut_by_name_with_no_wasted_request(kind, strategy):
    url, view, shape = VIEWS[kind]
    (pages, articles), log = wiki(url, view), []
    result = crawl(ROOT, source=source_of(pages, log), strategy=strategy)
    assert articles <= set(visited(result))
    [(reason, cut)] = result.reasons("skipped").items()
    assert reason == f"view: {shape}" if shape else reason.startswith("view: /wiki/*")
    assert cut >= (50 if kind.startswith("a copy") else 85)
    assert len(log) == len(set(log))
    assert len(log) - (len(result.graph) - cut) <= (0 if strategy == "bfs" else 8)
    assert crawl(ROOT, source=source_of(pages, per_host=1), strategy=strategy).order == result.order
    assert crawl(ROOT, source=result, strategy=strategy).order == result.order


def test_over_http_the_order_is_breadth_first_and_a_budget_gives_a_prefix(site, tmp_path):
    pages, _ = wiki(*VIEWS["noindex"][:2])
    site.robots("")
    site.fallback = lambda request: request.reply(pages[request.path])
    site.latency = lambda path: random.Random(path).random() / 500
    whole = crawl(site())
    kept = whole.graph.subgraph(whole.order)
    assert whole.order == [
        site(),
        *(to for _, to in nx.bfs_edges(whole.graph, site()) if to in kept),
    ]
    site.log.clear()
    store = tmp_path / "crawl.db"
    assert crawl(site(), max_pages=60, store=store).order == whole.order[:60]
    assert len(site.fetched) == 60
    assert crawl(site(), store=store).order == whole.order
    assert len(site.fetched) == len(whole.order)


@pytest.mark.parametrize("option", ["cut_views", "cut_traps"])
def test_views_can_be_kept(option):
    pages, _ = wiki(*VIEWS["noindex"][:2])
    assert set(visited(crawl(ROOT, source=source_of(pages, **{option: False})))) == set(pages)


def test_a_cut_view_can_be_added_as_a_seed():
    pages, _ = wiki(*VIEWS["noindex"][:2])
    cut = []

    def add_one(_):
        if not cut:
            cut.append(next(n for n, why in crawler.graph.nodes(data="reason") if why))
            crawler.add(cut)

    crawler = Crawler(ROOT, source=source_of(pages), on={"drained": add_one})
    assert crawler.run().order[-1:] == cut


def test_a_page_that_a_handler_scrapes_is_real():
    def scrape(found):
        yield from found.links()
        yield {"url": found.url}

    pages, _ = wiki(*VIEWS["noindex"][:2])
    assert len(crawl(ROOT, source=source_of(pages), handler=scrape).items) == len(pages)


def test_a_site_whose_articles_share_the_views_script_is_crawled_whole():
    url = "/index.php?title=A{}".format
    pages, articles = wiki(*VIEWS["noindex"][:2], article_url=url)
    tools = [f"/index.php?title=Tool{n}" for n in range(30)]
    pages |= {tool: page(prose(tool), head=NOFOLLOW) for tool in tools}
    pages["/"] = page("Welcome", "/about", *tools, url(0))
    pages["/about"] = page("About us")
    result = crawl(ROOT, source=source_of(pages))
    assert articles <= set(visited(result))
    assert result.reasons("skipped")["view: /index.php?action=info&title=*"] > 100


@pytest.mark.parametrize("open_pages", [0, 5])
def test_a_site_that_says_noindex_everywhere_is_crawled_whole(open_pages):
    pages, articles = wiki("/wiki/A{}", lambda _, html: html, head=NOFOLLOW)
    others = {f"/about{n}": page(prose(("about", n))) for n in range(open_pages)}
    pages |= others | {"/": page("Welcome", *others, "/wiki/A0", head="" if others else NOFOLLOW)}
    assert articles <= set(visited(crawl(ROOT, source=source_of(pages))))


def blog(head, listing_url, is_pager, known):
    """Only the listings lead to the posts after the first `known`, which the home page lists."""
    posts = [f"/post/{n}" for n in range(200)]
    pages = {post: page(prose(post)) for post in posts}
    listings = [listing_url.format(n) for n in range(1, 51)]
    for n, listing in enumerate(listings):
        onward = listings[n + 1 : n + 2] if is_pager else []
        pages[listing] = page(prose(listing, 1), *posts[4 * n : 4 * n + 4], *onward, head=head)
    pages["/"] = page("Welcome", "/about", *posts[:known], *listings[: 1 if is_pager else None])
    return pages | {"/about": page("About us")}, set(posts)


@pytest.mark.parametrize("strategy", ["bfs", "dfs"])
@pytest.mark.parametrize("known", [0, 100, 180])
@pytest.mark.parametrize("is_pager", [True, False])
@pytest.mark.parametrize("url", ["/?view=list&page={}", "/archive/{}"])
@pytest.mark.parametrize("head", [NOINDEX, NOFOLLOW, '<link rel="canonical" href="/">'])
def test_a_listing_that_alone_leads_to_real_pages_is_followed(head, url, is_pager, known, strategy):
    pages, posts = blog(head, url, is_pager, known)
    assert posts <= set(visited(crawl(ROOT, source=source_of(pages), strategy=strategy)))


def test_a_real_page_among_the_samples_brings_back_what_was_cut():
    urls = [f"/index.php?view=item&id={n}" for n in range(100)]
    pages = {url: page(prose(url), head=NOFOLLOW if n < 30 else "") for n, url in enumerate(urls)}
    pages |= {"/": page("Welcome", "/about", *urls), "/about": page("About us")}
    result = crawl(ROOT, source=source_of(pages))
    assert set(visited(result)) == set(pages)
    assert {result.graph.nodes[ROOT + url]["depth"] for url in urls} == {1}
    assert crawl(ROOT, source=source_of(pages, per_host=1)).order == result.order


def test_what_is_brought_back_beyond_a_budget_is_not_fetched():
    urls = [f"/index.php?view=item&id={n}" for n in range(100)]
    pages = {url: page(prose(url), head=NOFOLLOW if n < 30 else "") for n, url in enumerate(urls)}
    pages |= {"/": page("Welcome", "/about", *urls), "/about": page("About us")}
    result = crawl(ROOT, source=source_of(pages), max_pages=len(urls) - 30)
    assert result.graph.graph["requests"] == len(result.order) + 1  # and robots.txt


def test_a_translation_with_few_pages_of_its_own_is_crawled_whole():
    pages = {"/": page("Languages", "/en/", "/da/")}
    for language in "en", "da":
        texts = {f"/{language}/P{n}": prose((n, n == 70 and language)) for n in range(100)}
        pages |= {url: page(text) for url, text in texts.items()}
        pages[f"/{language}/"] = page(language, *texts)
    assert set(visited(crawl(ROOT, source=source_of(pages)))) == set(pages)


def test_sorted_listings_end():
    folders = [f"/pub/F{n}/" for n in range(60)]
    sorts = [f"?C={column};O={way}" for column in "NMSD" for way in "AD"]
    pages = {"/": page("Index", *folders)}
    for folder in folders:
        rows = [prose((folder, n), 1) for n in range(9)]
        for at, sort in enumerate(["", *sorts]):
            pages[folder + sort] = page("".join(rows[at:] + rows[:at]), *sorts)
    result = crawl(ROOT, source=source_of(pages))
    assert set(folders) <= set(visited(result))
    assert len(result.order) < 100


def test_a_site_is_not_crawled_twice_for_a_session_id_on_its_first_links():
    plain = [f"/p{n}" for n in range(100)]
    pages = {"/": page("Welcome", *(f"{url};jsessionid=A1B2" for url in plain))}
    for n, url in enumerate(plain):
        pages[url] = pages[f"{url};jsessionid=A1B2"] = page(prose(url), plain[n - 1])
    result = crawl(ROOT, source=source_of(pages))
    assert {urlsplit(url).path.partition(";")[0] for url in visited(result)} == {"/", *plain}
    assert result.reasons("skipped")["trap: session id"] > 85


def test_every_file_at_every_revision_is_cut_and_every_revision_is_not(tmp_path):
    files, revisions = [f"src/F{n}" for n in range(25)], range(1000, 1030)
    commits = [f"/repo/commit/?id={id}" for id in revisions]
    pages = {"/": page("Log", *(f"/repo/tree/{file}" for file in files), *commits)}
    pages |= {f"/repo/tree/{file}": page(prose(file)) for file in files}
    real = set(pages) | set(commits)
    for commit, id in zip(commits, revisions, strict=True):
        tree = {f"/repo/tree/{file}?id={id}": page(prose(file) + str(id)) for file in files}
        raw = {url.replace("tree", "raw"): HttpResponse(headers=TEXT) for url in tree}
        tree = {url: html + page("", url.replace("tree", "raw")) for url, html in tree.items()}
        pages |= raw | tree | {commit: page(prose(id), *tree)}
    source, store = source_of(pages), tmp_path / "crawl.db"
    found = visited(crawl(ROOT, source=source, store=store))
    assert real <= set(found)
    assert len(found) < len(pages) / 8
    assert visited(crawl(ROOT, source=source, store=store)) == found


def revised_files(rewritten):
    """40 files at 40 revisions, which are copies but for those `rewritten`. Gives the real ones."""
    files, revisions = [f"/repo/tree/src/F{n}" for n in range(40)], range(1000, 1040)
    pages = {"/": page("Log", *files, *(f"/repo/commit/?id={id}" for id in revisions))}
    pages |= {file: page(prose(file)) for file in files}
    real = set(pages)
    for at, id in enumerate(revisions):
        tree = {f"{file}?id={id}": file for file in files}
        pages[f"/repo/commit/?id={id}"] = page(prose(id), *tree)
        real |= set(tree) if at in rewritten else set()
        pages |= {url: page(prose(url if url in real else file)) for url, file in tree.items()}
    return pages, real


@pytest.mark.parametrize("revision", range(10, 40, 3))
def test_one_run_of_real_samples_does_not_bring_back_many_hundred_views(revision):
    pages, _ = revised_files(rewritten={revision})
    assert len(crawl(ROOT, source=source_of(pages)).order) < len(pages) / 8


def test_a_long_run_of_real_samples_brings_back_many_hundred_pages():
    pages, real = revised_files(rewritten=range(10, 40))
    assert real <= set(visited(crawl(ROOT, source=source_of(pages))))


URLS = (
    "/index.php?title=Page{n}",
    "/index.php?option=content&view=article&id={n}",
    "/item?id={n}",
    "/?p={n}",
    "/forum.php?f={group}&t={n}",
    "/shop/{group}/list?page={rank}",
    "/stats?year={group}&region={rank}",
    "/doc/{rank}?lang={word}",
    "/calendar/{year}/{month}?id={n}",
    "/wiki/Help:Page{n}",
)
TEXTS = (
    lambda n: prose(n),
    lambda n: prose(n, 1) + prose("the terms of sale", 40),
    lambda n: f"<h1>Item {n}</h1>" + prose("the terms of sale", 40),
    lambda n: f"<table><td>{n * 7919 % 1009}<td>{n * 104729 % 99991}</table>",
    lambda n: f"Page {n}",
)
HEADS = (
    lambda url: "",
    lambda url: NOFOLLOW,
    lambda url: f'<link rel="canonical" href="{url}">',
    lambda url: '<link rel="canonical" href="/">',
    lambda url: f'<link rel="canonical" href="https://elsewhere.test{url}">',
)


@settings(max_examples=40)
@given(
    forms=st.lists(st.sampled_from(URLS), min_size=1, max_size=3),
    text=st.sampled_from(TEXTS),
    head=st.sampled_from(HEADS),
    login_box=st.sampled_from(["", "<form><input type=password></form>"]),
    fan_out=st.sampled_from([1, 3, 150]),
    strategy=st.sampled_from(["bfs", "dfs"]),
    chance=st.randoms(use_true_random=True),
)
def test_no_page_of_an_honest_site_is_lost(forms, text, head, login_box, fan_out, strategy, chance):
    def url_of(n):
        group, rank = divmod(n, 12)
        parts = {"word": "abcdefghijklmn"[group], "year": 2000 + group, "month": rank + 1}
        return chance.choice(forms).format(n=n, group=group, rank=rank, **parts)

    urls = ["/", *map(url_of, range(150))]
    pages = {}
    for n, url in enumerate(urls):
        links = [*urls[n * fan_out + 1 : (n + 1) * fan_out + 1], *chance.sample(urls[: n + 1], 1)]
        pages[url] = page(text(n), *links, head=head(url)) + login_box
    result = crawl(ROOT, source=source_of(pages), strategy=strategy)
    assert set(visited(result)) == set(pages), result.reasons("skipped")
