"""`graphcrawl crawl`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphcrawl.cli.merging import merged, merging_options
from graphcrawl.cli.orders import SCORES, read_strategy
from graphcrawl.cli.output import deliver_graph
from graphcrawl.cli.spider import load_spider
from graphcrawl.cli.status import DONE, INTERRUPTED
from graphcrawl.cli.store import store_options, take_store
from graphcrawl.cli.web import take_web, web_options
from graphcrawl.errors import GraphcrawlError, SettingError

if TYPE_CHECKING:
    from graphcrawl import Result

_PROBLEMS_SHOWN = 5


@click.command(short_help="Crawl from seed URLs and write the link graph.")
@click.argument("seeds", nargs=-1, metavar="SEED...")
@click.option("--seeds", "seed_file", metavar="FILE", help="More seeds, as text or CSV.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="A .gexf, .graphml, .json or .csv. May be repeated.",
)
@click.option("--spider", type=click.Path(path_type=Path), metavar="FILE.py", help="Your handlers.")
@click.option("--items", multiple=True, metavar="FILE", help="A .jsonl, .csv or .db; - to print.")
@click.option("--strategy", type=click.Choice(["bfs", "dfs", "best"]), help="[default: bfs]")
@click.option(
    "--score", metavar="NAME", help=f"For best: {SCORES}; or a sum, like 'opic + 2*random'."
)
@click.option("--batch", type=int, metavar="N", help="Take N nodes at a time (dfs and best).")
@click.option("--max-depth", type=int, metavar="N", help="Stay within N links of a seed.")
@click.option("--max-pages", type=int, metavar="N", help="Visit N pages.")
@click.option("--max-pages-per-site", type=int, metavar="N", help="Visit N pages of a site.")
@click.option("--max-time", type=float, metavar="S", help="Stop after S seconds.")
@click.option("--rim", is_flag=True, help="Keep targets just beyond --max-depth as leaves.")
@click.option("--outside", is_flag=True, help="Keep targets outside the scope as leaves.")
@store_options
@merging_options
@web_options
@click.option("--concurrency", type=int, metavar="N", help="Requests at once, in all. [128]")
@click.option("--processes", type=int, metavar="N", help="Worker processes. [as needed]")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary.")
def crawl(
    seeds: tuple[str, ...],
    seed_file: str | None,
    outputs: tuple[str, ...],
    spider: Path | None,
    items: tuple[str, ...],
    strategy: str | None,
    score: str | None,
    batch: int | None,
    by: str | None,
    merge_canonical: bool,
    quiet: bool,
    **options: Any,
) -> int:
    """Crawl the sites of the SEED URLs, and write their link graph.

    Ctrl-C stops the crawl and writes what it has. Loopback hosts get 8 connections and no delay.
    """
    from graphcrawl import Crawler, read_seeds
    from graphcrawl.export.formats import check_output
    from graphcrawl.pipelines import Sink
    from graphcrawl.sources.base import listed

    given = {name: value for name, value in options.items() if value is not None}
    store = take_store(given, outputs)
    if not (outputs or spider or store):
        raise SettingError("say where the graph goes, with -o or --output")
    if items and not spider:
        raise SettingError("--items goes with --spider; --extract puts its fields on the nodes")
    theirs = load_spider(spider) if spider else {}
    web = take_web(given, theirs.get("web"))
    pipelines = [*listed(theirs.get("pipelines") or ()), *items]
    if not any(isinstance(each, Sink | str | os.PathLike) for each in pipelines):
        pipelines.append("-")  # `result.items` would end with the process
    columns = read_seeds(seed_file) if seed_file else {}
    given["outside"] |= by is not None
    crawler = Crawler(
        [*seeds, *columns] or theirs.get("seeds") or [],
        pipelines=pipelines,
        on=theirs.get("on"),
        source=web,
        store=store,
        strategy=read_strategy(strategy, score, batch),
        progress=False if quiet else None,
        **given,
    )
    for output in outputs:
        check_output(output)
    try:
        result = crawler.run()
    except GraphcrawlError as error:
        if error.result and error.result.reasons("visited"):  # what was crawled is not lost
            deliver_graph(error.result, outputs, quiet)
        raise
    _report(result, quiet)
    deliver_graph(merged(result, by, merge_canonical, columns), outputs, quiet)
    return INTERRUPTED if result.stopped == "interrupted" else DONE


def _report(result: Result, quiet: bool) -> None:
    problems = result.seed_problems()
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"{len(problems) - _PROBLEMS_SHOWN:,} more seeds"]
    # An earlier output is worth more than a graph of nothing.
    if not result.reasons("visited"):
        if result.stopped == "interrupted":
            raise click.Abort
        cause = "; ".join(problems) or f"{result.stopped} was reached first"
        raise GraphcrawlError(f"nothing could be crawled: {cause}")
    for problem in problems:
        click.echo(f"graphcrawl: could not crawl {problem}", err=True)
    if not quiet:
        click.echo(result.summary(), err=True)
