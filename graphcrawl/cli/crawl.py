"""`graphcrawl crawl`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from graphcrawl.cli.orders import SCORES, read_strategy
from graphcrawl.cli.status import DONE, INTERRUPTED
from graphcrawl.errors import GraphcrawlError

if TYPE_CHECKING:
    from graphcrawl import Result

_WEB_OPTIONS = (
    "include",
    "exclude",
    "delay",
    "per_host",
    "timeout",
    "retries",
    "max_bytes",
    "user_agent",
    "count_words",
)
_PROBLEMS_SHOWN = 5


@click.command(short_help="Crawl from seed URLs and write the link graph.")
@click.argument("seeds", nargs=-1, required=True, metavar="SEED...")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    required=True,
    metavar="FILE",
    help="A .gexf, .graphml, .json or .csv. May be repeated.",
)
@click.option("--strategy", type=click.Choice(["bfs", "dfs", "best"]), help="[default: bfs]")
@click.option(
    "--score", metavar="NAME", help=f"For best: {SCORES}; or a sum, like 'opic + 2*random'."
)
@click.option("--batch", type=int, metavar="N", help="Take N nodes at a time (dfs and best).")
@click.option("--max-depth", type=int, metavar="N", help="Stay within N links of a seed.")
@click.option("--max-pages", type=int, metavar="N", help="Visit N pages.")
@click.option("--max-time", type=float, metavar="S", help="Stop after S seconds.")
@click.option("--rim", is_flag=True, help="Keep targets just beyond --max-depth as leaves.")
@click.option("--outside", is_flag=True, help="Keep targets outside the scope as leaves.")
@click.option("--include", multiple=True, metavar="REGEX", help="Follow only URLs that match.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Never follow URLs that match.")
@click.option("--delay", type=float, metavar="S", help="Between requests to a host. [0.25]")
@click.option("--per-host", type=int, metavar="N", help="Connections to a host. [2]")
@click.option("--timeout", type=float, metavar="S", help="For one request, in all. [30]")
@click.option("--retries", type=int, metavar="N", help="Further tries after a fault. [2]")
@click.option("--max-bytes", type=int, metavar="N", help="The largest page. [32 MiB]")
@click.option("--user-agent", metavar="TEXT", help="[graphcrawl/VERSION]")
@click.option("--count-words", metavar="WORDS", help="Count these in each page, for compare.")
@click.option("--concurrency", type=int, metavar="N", help="Requests at once, in all. [128]")
@click.option("--processes", type=int, metavar="N", help="Worker processes. [as needed]")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary.")
def crawl(
    seeds: tuple[str, ...],
    outputs: tuple[str, ...],
    strategy: str | None,
    score: str | None,
    batch: int | None,
    quiet: bool,
    **options: Any,
) -> int:
    """Crawl the sites of the SEED URLs, and write their link graph.

    Ctrl-C stops the crawl and writes what it has. Loopback hosts get 8 connections and no delay.
    """
    from graphcrawl import Crawler, Web
    from graphcrawl.export.formats import check_output

    given = {name: value for name, value in options.items() if value is not None}
    web = Web(**{name: given.pop(name) for name in _WEB_OPTIONS if name in given})
    crawler = Crawler(
        seeds,
        source=web,
        strategy=read_strategy(strategy, score, batch),
        progress=False if quiet else None,
        **given,
    )
    for output in outputs:
        check_output(output)
    return _deliver(crawler.run(), outputs, quiet)


def _deliver(result: Result, outputs: tuple[str, ...], quiet: bool) -> int:
    problems = result.seed_problems()
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"{len(problems) - _PROBLEMS_SHOWN:,} more seeds"]
    interrupted = result.stopped == "interrupted"
    # An earlier output is worth more than a graph of nothing.
    if not result.reasons("visited"):
        if interrupted:
            raise click.Abort
        cause = "; ".join(problems) or f"{result.stopped} was reached first"
        raise GraphcrawlError(f"nothing could be crawled: {cause}")
    for problem in problems:
        click.echo(f"graphcrawl: could not crawl {problem}", err=True)
    if not quiet:
        click.echo(result.summary(), err=True)
    for output in outputs:
        for path in result.export(output):
            if not quiet:
                click.echo(f"wrote {path}", err=True)
    return INTERRUPTED if interrupted else DONE
