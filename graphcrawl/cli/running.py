"""What the crawling commands share: the options of a traversal, and running it to its outputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from signal import SIGINT
from typing import TYPE_CHECKING, Any

import click
from click import option

from graphcrawl.cli.orders import SCORES, read_strategy
from graphcrawl.cli.output import deliver_graph
from graphcrawl.cli.status import DONE, SIGNALLED
from graphcrawl.cli.store import store_options, take_store
from graphcrawl.cli.topics import stacked, topic
from graphcrawl.crawler.interrupt import Interrupt
from graphcrawl.model.errors import GraphcrawlError, SettingError
from graphcrawl.util.stderr import say

if TYPE_CHECKING:
    from graphcrawl import Result

_PROBLEMS_SHOWN = 5
concurrency_option = option(
    "--concurrency", type=int, metavar="N", help="Requests at once, in all. [128]"
)
processes_option = option(
    "--processes", type=int, metavar="N", help="Worker processes; 0 for none. [as needed]"
)
traversal_options = stacked(
    topic("scope"),
    option("--seeds", "seed_file", metavar="FILE", help="More seeds, as text or CSV."),
    topic("output"),
    option(
        "-o",
        "--output",
        "outputs",
        multiple=True,
        metavar="FILE",
        help="A .gexf, .graphml, .json, .csv, .html report or .xml sitemap. May be repeated.",
    ),
    option("-q", "--quiet", is_flag=True, help="Show no progress and no summary."),
    topic("order"),
    option(
        "--strategy",
        type=click.Choice(["bfs", "dfs", "best", "walk"]),
        help="Breadth-, depth- or best-first, or a random walk. [bfs]",
    ),
    option("--walk-seed", type=int, metavar="N", help="For walk: its random seed. [0]"),
    option(
        "--score", metavar="NAME", help=f"For best: {SCORES}; or a sum, like 'opic + 2*random'."
    ),
    option("--batch", metavar="N|auto", help="Take N nodes at a time. [best: auto; dfs: 1]"),
    topic("limits"),
    option("--max-depth", type=int, metavar="N", help="Stay within N links of a seed."),
    option("--max-pages", type=int, metavar="N", help="Visit N pages or accounts."),
    option("--max-requests", type=int, metavar="N", help="Make N requests, retries aside."),
    option("--max-pages-per-site", type=int, metavar="N", help="Visit N pages of a site."),
    option("--max-time", type=float, metavar="S", help="Stop after S seconds."),
    option("--rim", is_flag=True, help="Keep targets just beyond --max-depth as leaves."),
    topic("parallel"),
    concurrency_option,
    option("--redis", metavar="URL", help="Have requests run by the workers there."),
    store_options,
)


def run_crawl(
    seeds: Any,
    given: dict[str, Any],
    reshape: Callable[[Result], Result] = lambda result: result,
) -> int:
    """Run a crawl, write its outputs and return the exit status.

    `given` holds the traversal's options, and any other arguments of `Crawler`.
    """
    from graphcrawl import Crawler
    from graphcrawl.export.formats import check_output

    outputs: Sequence[str] = given.pop("outputs")
    quiet, store = given.pop("quiet"), take_store(given)
    text, warc = (getattr(given.get("source"), name, None) for name in ("text", "warc"))
    if not (outputs or store or given.get("pipelines") or text or warc):
        raise SettingError("say where the graph goes, with -o or --output")
    names = "strategy", "score", "batch", "walk_seed"
    strategy = read_strategy(*(given.pop(name, None) for name in names))
    crawler = Crawler(
        seeds, store=store, strategy=strategy, progress=False if quiet else None, **given
    )
    for output in outputs:
        check_output(output)
    failure: BaseException | None = None
    try:
        crawler.run()
    except Exception as error:
        failure = error
    result = crawler.result
    # Write outputs before any message, deferring signals meanwhile. A crawl that visited nothing
    # does not overwrite earlier outputs.
    if has_pages := bool(result.reasons("visited")):
        try:
            with Interrupt(deferring=True):
                deliver_graph(reshape(result), outputs, quiet)
        except Exception as error:
            if failure:
                say(f"graphcrawl: {error}")
            failure = failure or error
    if "texts" in result.graph.graph and not quiet:
        say(f"wrote the text of {result.graph.graph['texts']:,} pages to {text}")
    if failure and not has_pages:
        raise failure
    if not has_pages and result.stopped == "interrupted":
        say("graphcrawl: interrupted")
    else:
        _report(result, quiet or bool(failure))
    if failure:
        raise failure
    return SIGNALLED + (crawler.signal or SIGINT) if result.stopped == "interrupted" else DONE


def _report(result: Result, quiet: bool) -> None:
    problems = result.seed_problems()
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"{len(problems) - _PROBLEMS_SHOWN:,} more seeds"]
    if not result.reasons("visited"):
        cause = "; ".join(problems) or f"{result.stopped} was reached first"
        raise GraphcrawlError("\n".join([f"nothing could be crawled: {cause}", *result.hints()]))
    for problem in problems:
        say(f"graphcrawl: could not crawl {problem}")
    if not quiet:
        say(result.summary())
