"""Times each main feature through the command line, a script and a notebook's cell.

Each runs once, in a new process or kernel, so its time includes its imports. CPU time includes
worker processes, but not the servers.
"""

import argparse
import inspect
import json
import os
import sys
import tempfile
import time
from contextlib import chdir

import networkx as nx
from harness import GRAPHCRAWL, SITES, machine, nginx, prepare, wall_time
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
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


def clocks(itself):
    """Wall seconds, and the CPU seconds of the children that have ended, and perhaps our own."""
    used = os.times()
    children = used.children_user + used.children_system
    return time.perf_counter(), children + itself * (used.user + used.system)


def in_process(command):
    before = clocks(itself=False)
    wall_time(command, allowed=BROKEN_LINKS)
    return before, clocks(itself=False)


def in_notebook(code):
    start = f"import os, time\n{inspect.getsource(clocks)}before = clocks(itself=True)"
    end = "import json; print(json.dumps([before, clocks(itself=True)]))"
    notebook = new_notebook(cells=[new_code_cell(each) for each in (start, code, end)])
    return json.loads(NotebookClient(notebook).execute().cells[-1].outputs[0].text)


def seconds(interface, job):
    """Wall and CPU time. The output folder starts empty, since a WARC file is appended to."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.symlink(folder, "out")
        try:
            return [after - before for before, after in zip(*interface(job), strict=True)]
        finally:
            os.unlink("out")


def report(row, names=FEATURES, package=SITE):
    accounts = nx.barabasi_albert_graph(ACCOUNTS, 5, seed=0).to_directed()
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        nginx(package) as url,
        demo.serve(Wiki(accounts)) as wiki,
        demo.serve(services.GitHub(accounts)) as github,
    ):
        site = crawl(url, progress=False)
        site.export("site.gexf")
        large = nx.barabasi_albert_graph(10 * ACCOUNTS, 5, seed=0)
        crawl(0, source=large, strategy="walk", max_requests=ACCOUNTS).export("walk.gexf")
        places = {"url": url, "goal": site.order[-1], "wiki": wiki, "github": github}
        for name in names:
            arguments, code = (each.format(**places) for each in FEATURES[name])
            code = f"import graphcrawl as g\n{code}"
            command = seconds(in_process, [*GRAPHCRAWL, *arguments.split()])
            others = {
                "a script": seconds(in_process, [sys.executable, "-c", code]),
                "a notebook's cell": seconds(in_notebook, code),
            }
            for interface, other in others.items():
                times = (f"{wall:.2f} s ({cpu:.2f} s CPU)" for wall, cpu in (other, command))
                ratio = f"{command[0] / other[0]:.1f}x ({command[1] / other[1]:.1f}x by CPU)"
                row(f"`{name}` from {interface}, against the command line", "1x", *times, ratio)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FEATURES, help=f"of: {', '.join(FEATURES)}")
    parser.add_argument("--site", choices=SITES, default=SITE)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in FEATURES]:
        parser.error(f"no feature is named {unknown[0]!r}; see --help")
    prepare()
    print(
        f"{machine()}\n\n| Work | Target | It | The command line | Speed |\n|---|---|---|---|---|"
    )
    report(
        lambda *cells: print("|", " | ".join(cells), "|", flush=True), options.names, options.site
    )
