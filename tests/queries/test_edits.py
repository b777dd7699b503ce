"""A diff puts edited pages first, and has no rows for what differs on each visit."""

import random
from itertools import count

import networkx as nx
import pytest
from server import html

from graphcrawl import Fields, Store, Web, analysis, crawl, load

NOINDEX = '<meta name=robots content="noindex,nofollow">'
WORDS = "apple river stone paper cloud tiger maple ocean piano grape chair lemon".split()  # noqa: SIM905


def prose(seed, sentences=6):
    chance = random.Random(seed)
    return " ".join(" ".join(chance.choices(WORDS, k=9)) + "." for _ in range(sentences))


def rows(old, new, site):
    table = analysis.diff(old, new)
    return [f"{r['change']} {site.names(filter(None, [r['page'], r['target']]))}" for r in table]


class Blog:
    """Twelve posts, which a home page and two categories quote. No markup shows the template."""

    def __init__(self, site):
        self.site, self.banner, self.name, self.menu = site, "Open daily", "Blog", ["/"]
        self.posts = {f"p{n}": [f"Post {n}", prose(n)] for n in range(12)}

    def crawl(self, **options):
        names = list(self.posts)
        for path, listed in {"": names[:4], "c0": names[::2], "c1": names[1::2]}.items():
            quotes = (f"<a href=/{n}>{self.posts[n][0]}</a><p>{self.posts[n][1]}" for n in listed)
            self.put(path, path, "".join(quotes) + html("/c0", "/c1"))
        for at, (name, (title, text)) in enumerate(self.posts.items()):
            self.put(name, title, f"<h1>{title}</h1><p>{text}</p>{html(f'/c{at % 2}')}")
        return crawl(self.site(), **options)

    def put(self, path, title, body):
        head = f"<title>{title} | {self.name}</title><body><div>{self.banner}</div>"
        self.site.raw(path, head + html(*self.menu) + body)


@pytest.mark.parametrize("suffix", [None, "gexf", "graphml", "json"])
def test_edited_posts_come_before_their_listings(site, tmp_path, suffix):
    blog = Blog(site)
    old = blog.crawl()
    if suffix:
        old.export(tmp_path / f"old.{suffix}")
        old = load(tmp_path / f"old.{suffix}")
    assert analysis.diff(old, blog.crawl()).note == "Nothing changed."
    blog.posts["p0"][1] += " One more sentence."
    blog.posts["p7"][1] = blog.posts["p7"][1].replace(" ", " not ", 1)
    blog.posts["p8"][0] = "Renamed"
    new = blog.crawl()
    found = rows(old, new, site)
    assert sorted(found[:3]) == ["changed p0", "changed p7", "changed p8"]
    assert sorted(found[3:]) == ["changed ", "changed c0", "changed c1"]
    row = next(row for row in analysis.diff(old, new) if row["page"] == site("p8"))
    assert row["before"].startswith("title: Post 8 | Blog; content: ")
    assert row["after"].startswith("title: Renamed | Blog; content: ")


def test_a_category_comes_after_the_page_that_joined_it(serve):
    site = serve({"": "cat a b c", "cat": "a b", "a": "cat", "b": "cat c", "c": "a"})
    old = crawl(site())
    site.page("cat", "a", "b", "c")
    site.page("c", "a", "cat")
    assert rows(old, crawl(site()), site)[:2] == ["changed c", "changed cat"]


def test_a_template_change_is_said_once_and_hides_no_edit(site):
    blog = Blog(site)
    blog.posts["p3"][1] = "<p>".join(prose(n, 10) for n in range(60))
    old = blog.crawl()
    blog.banner, blog.name, blog.menu = "Closed on Sundays", "Journal", ["/", "/p11"]
    blog.posts["p4"][1] += " More."
    new = blog.crawl()
    found = [row for row in rows(old, new, site) if not row.startswith("moved")]
    assert found == ["changed p4", "changed c0", "added  p11"]
    assert "The template changed on 15 pages" in analysis.diff(old, new).note


def test_fields_are_compared_if_both_crawls_took_them(site, tmp_path):
    def priced(price):
        def handler(page):
            yield Fields(price=price, tags=["a", "é"])

        return crawl(site(), source=Web(handler=handler))

    site.page("")
    priced(3).export(tmp_path / "old.gexf")
    old = load(tmp_path / "old.gexf")
    assert not analysis.diff(old, priced(3))
    assert not analysis.diff(crawl(site()), priced(3))
    assert [(r["before"], r["after"]) for r in analysis.diff(old, priced(4))] == [
        ("price: 3", "price: 4")
    ]


def test_a_profile_changes_but_not_its_counts():
    def account(**profile):
        graph = nx.DiGraph(service="github")
        graph.add_node("S", state="visited", depth=0, **profile)
        return graph

    old = account(bio="Hi", followers_count=1)
    assert not analysis.diff(old, account(bio="Hi", name="Ann", followers_count=2))
    assert analysis.diff(old, account(bio="Bye"))["after"] == ["bio: Bye"]


def test_an_older_crawl_with_no_hashes_has_no_edits(site):
    site.raw("", "<p>Text")
    old, new = crawl(site()), crawl(site())
    del old.graph.nodes[site()]["content_hash"], old.graph.nodes[site()]["minhash"]
    table = analysis.diff(old, new)
    assert not table
    assert "content hash in only one crawl: 1" in table.note


def test_a_recrawl_sees_an_edit_among_unchanged_replies(site, tmp_path):
    texts, statuses = {"/": html("/a", "/b"), "/a": "<p>One", "/b": "<p>Two"}, []

    def answer(request):
        text = texts.get(request.path, "")
        tag = f'"{len(text)}"'
        statuses.append(304 if request.headers.get("If-None-Match") == tag else 200)
        request.reply(text * (statuses[-1] == 200), statuses[-1], {"ETag": tag})

    site.fallback = answer
    runs = [crawl(site(), store=Store(tmp_path / "s.db", run=name)) for name in "12"]
    texts["/b"] = "<p>Three"
    runs.append(crawl(site(), store=Store(tmp_path / "s.db", run="3")))
    assert statuses.count(304) == 5
    assert rows(*runs[:2], site) == []
    assert rows(*runs[1:], site) == ["changed b"]


def wiki(site):
    """A chain of articles, each with a history that shows a clock and links to a clock's URL."""
    clock = count()

    def history(request):
        tick = next(clock)
        body = f"<p>Seen {tick} times</p>" + html(f"{request.path}&from={tick}")
        request.reply(NOINDEX + (body if "from" not in request.path else ""))

    site.fallback = history
    for n in range(30):
        links = html(f"/a{(n + 1) % 30}", "/a0", "/random", f"/a{n}?action=history")
        site.raw(f"a{n}", f"<p>{prose(n)}</p>{links}")
    site.raw("orphan", prose("orphan") + html("/a20", "/orphan?action=history"))


@pytest.mark.parametrize("limits", [{}, {"max_depth": 6}, {"max_pages": 25}])
def test_a_random_link_and_views_make_no_rows(site, limits):
    wiki(site)
    crawls = []
    for target in "a9", "a22", "orphan":
        site.redirect("random", target)
        crawls.append(crawl(site("a0"), **limits))
    assert [rows(old, new, site) for old in crawls for new in crawls] == [[]] * 9
    assert site("random") in analysis.diff(*crawls[:2]).note


def test_real_changes_show_beside_a_random_link(site):
    wiki(site)
    site.redirect("random", "a9")
    old = crawl(site("a0"))
    site.redirect("random", "a22")
    site.raw("a27", prose(27) + html("/a28", "/a0", "/random", "/a29", "/new"))
    site.raw("new", prose("new") + html("/new?action=history"))
    assert set(rows(old, crawl(site("a0")), site)) == {
        *("changed a27", "added new", "moved a29", "added a27 a29", "added a27 new")
    }


@pytest.mark.parametrize(("status", "target"), [(301, "b"), (308, "b"), (302, "gone")])
def test_a_permanent_or_broken_redirect_is_a_change(serve, status, target):
    site = serve({"": "go a b", "a": "b", "b": "a"})
    site.raw("go", "", status, {"Location": "/a"})
    old = crawl(site())
    site.raw("go", "", status, {"Location": f"/{target}"})
    assert "redirected go" in rows(old, crawl(site()), site)


@pytest.mark.parametrize("head", [NOINDEX, "<link rel=canonical href=/>", "<input type=password>"])
def test_a_mark_on_every_page_makes_none_a_view(site, head):
    site.raw("", head + html("/?id=1"))
    site.raw("?id=1", head + "<p>Before")
    old = crawl(site())
    site.raw("?id=1", head + "<p>After")
    assert rows(old, crawl(site()), site) == ["changed ?id=1"]


def test_a_page_that_became_a_soft_404_is_broken(serve):
    site = serve({"": "a b", "a": "c b", "b": "a", "c": ""})
    old = crawl(site())
    site.raw("a", "<title>Page not found</title>" + html("/"))
    new = crawl(site())
    assert rows(old, new, site) == ["broken a", "broken  a", "broken b a"]
    assert rows(new, old, site) == ["fixed a"]
    assert rows(new, crawl(site()), site) == []


def test_a_soft_404_that_only_one_crawl_confirmed_is_no_change(serve):
    site = serve({"": "a b"})
    for name in "ab":
        site.raw(name, "<p>We could not find that product")
    old, new = crawl(site(), max_pages=2), crawl(site())
    assert [each.graph.nodes[site("a")].get("soft_404") for each in (old, new)] == [None, True]
    assert rows(old, new, site) == rows(new, old, site) == []
