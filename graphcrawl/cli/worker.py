"""`graphcrawl worker`."""

from __future__ import annotations

from pathlib import Path

import click

from graphcrawl.cli.spider import run_file


@click.command(short_help="Run requests for the crawls on a Redis.")
@click.option("--redis", required=True, metavar="URL", envvar="GRAPHCRAWL_REDIS", show_envvar=True)
@click.option(
    "--spider", type=click.Path(path_type=Path), metavar="FILE.py", help="As the leader's."
)
@click.option(
    "--concurrency", type=click.IntRange(1), default=32, metavar="N", help="Requests at once. [32]"
)
def worker(redis: str, spider: Path | None, concurrency: int) -> None:
    """Serve every crawl that is given the same --redis, until Ctrl-C. Start one for each core."""
    from graphcrawl.remote.worker import serve

    serve(
        redis,
        concurrency,
        run_file(spider) if spider else {},
        lambda text: click.echo(text, err=True),
    )
