"""`graphcrawl demo`."""

from __future__ import annotations

from pathlib import Path

import click

from graphcrawl.cli.output import save_picture
from graphcrawl.model.errors import OutputError


@click.command(short_help="Crawl a small bundled site three ways, and draw the orders.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(path_type=Path),
    default="graphcrawl-demo",
    show_default=True,
    metavar="FOLDER",
    help="Where site.gexf and orders.png go.",
)
def demo(folder: Path) -> None:
    """Serve a small site on loopback, crawl it three ways, and draw the three orders."""
    from graphcrawl import analysis, crawl, demo

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {folder}: {error.strerror}") from error
    strategies = {"Breadth-first": "bfs", "Depth-first": "dfs", "Best-first": "best"}
    with demo.serve() as url:
        results = {
            name: crawl(url, strategy=strategy, progress=False)
            for name, strategy in strategies.items()
        }
    for name, result in results.items():
        pages = [page.removeprefix(url) or "/" for page in result.order[:8]]
        click.echo(f"{name:<14}{' '.join(pages)} ...", err=True)
    first = results["Breadth-first"]
    click.echo(first.summary(), err=True)
    first.export(folder / "site.gexf", layout=True, size="pagerank", color="depth", timeline=True)
    click.echo(f"wrote {folder / 'site.gexf'}", err=True)
    save_picture(lambda: analysis.plot_orders(results), folder / "orders.png")
