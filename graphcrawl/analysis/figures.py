"""Makes a figure when the user gives no axes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def new_axes(count: int, width: float, height: float, columns: int = 3) -> list[Axes]:
    from matplotlib import pyplot

    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = pyplot.figure(figsize=(width * columns, height * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
