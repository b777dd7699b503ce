"""The question `estimate` of the command `analyze`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from graphcrawl.cli.output import PICTURES, check_paths, deliver_table, save_picture

if TYPE_CHECKING:
    from graphcrawl import Result


def deliver_estimates(walk: Result, attributes: Sequence[str], outputs: Sequence[Path]) -> None:
    """Write the table of estimates. A picture shows how the first attribute's converged."""
    from graphcrawl import analysis

    check_paths(outputs, (".csv", *PICTURES))
    pictures = [path for path in outputs if path.suffix.lower() in PICTURES]
    deliver_table(analysis.estimates(walk, *attributes), [p for p in outputs if p not in pictures])
    for path in pictures:
        save_picture(lambda: analysis.plot_estimate(walk, *attributes[:1]), path)
