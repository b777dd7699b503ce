"""Times each main feature through the command line, a script and a notebook's cell.

Each runs once, in a new process or kernel, so its time includes its imports. CPU time includes
worker processes, but not the servers.
"""

import os
import sys
import tempfile
from contextlib import chdir

import networkx as nx
from harness import GRAPHCRAWL, nginx, timed, timed_in_notebook, times_row
from wiki import Wiki

from graphcrawl import crawl, demo
from graphcrawl.demo import services

SITE = "postgresql-doc-15"
ACCOUNTS = 2000
BROKEN_LINKS = 3  # the exit status of `check`

# A command's arguments, and the code that does the same.
FEATURES = {
    "check": ("check {url}", "print(g.check('{url}'))"),
    "path": ("path {url} {goal}", "print(g.shortest_path('{url}', '{goal}'))"),
    "wiki": (
        "wiki {wiki}w/api.php Page0 --max-depth 9 -o out/wiki.gexf",
        "source = g.MediaWiki('{wiki}w/api.php')\n"
        "g.crawl('Page0', source=source, max_depth=9).export('out/wiki.gexf')",
    ),
    "follows": (
        "follows github user0 --api-url {github} --max-depth 9 -o out/follows.gexf",
        "source = g.follows.GitHub(api_url='{github}')\n"
        "g.crawl('user0', source=source, max_depth=9).export('out/follows.gexf')",
    ),
    "estimate": ("analyze walk.gexf estimate", "print(g.analysis.estimates(g.load('walk.gexf')))"),
    "text": (
        "crawl {url} --text out/pages.jsonl",
        "g.crawl('{url}', source=g.Web(text='out/pages.jsonl'))",
    ),
    "warc": (
        "crawl {url} --warc out/site.warc.gz",
        "g.crawl('{url}', source=g.Web(warc='out/site.warc.gz'))",
    ),
    "report": (
        "report site.gexf -o out/report.html",
        "g.load('site.gexf').export('out/report.html')",
    ),
    "menus": (
        "export site.gexf --without-menus -o out/content.gexf",
        "g.analysis.without_menus(g.load('site.gexf')).export('out/content.gexf')",
    ),
}


def seconds(job):
    """Wall and CPU time. The output folder starts empty, since a WARC file is appended to."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.symlink(folder, "out")
        try:
            return timed_in_notebook(job) if isinstance(job, str) else timed(job, BROKEN_LINKS)
        finally:
            os.unlink("out")


def report(row):
    accounts = nx.barabasi_albert_graph(ACCOUNTS, 5, seed=0).to_directed()
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        nginx(SITE) as url,
        demo.serve(Wiki(accounts)) as wiki,
        demo.serve(services.GitHub(accounts)) as github,
    ):
        site = crawl(url, progress=False)
        site.export("site.gexf")
        large = nx.barabasi_albert_graph(10 * ACCOUNTS, 5, seed=0)
        crawl(0, source=large, strategy="walk", max_requests=ACCOUNTS).export("walk.gexf")
        places = {"url": url, "goal": site.order[-1], "wiki": wiki, "github": github}
        for name in FEATURES:
            arguments, code = (each.format(**places) for each in FEATURES[name])
            code = f"import graphcrawl as g\n{code}"
            command = seconds([*GRAPHCRAWL, *arguments.split()])
            others = {
                "a script": seconds([sys.executable, "-c", code]),
                "a notebook's cell": seconds(code),
            }
            for interface, other in others.items():
                times_row(
                    row, f"`{name}` from {interface}, against the command", "1x", [other], [command]
                )
