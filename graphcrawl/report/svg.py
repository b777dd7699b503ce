"""Small charts as SVG. Importing matplotlib for them would take as long as a whole report."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from html import escape

Point = tuple[float, float]

_WIDTH, _HEIGHT = 600, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 24, 10, 42
_MOST_TICKS = 6
_LINE_HEIGHT, _LETTER_WIDTH = 18, 7.5


class Chart:
    """Axes for x from `left` to `right`, and for y from 0 to `top`. `is_share` makes y percent."""

    def __init__(self, left: float, right: float, top: float, is_share: bool = False) -> None:
        self._left, self._right, self._top = left, right, 1.05 * (top or 1)
        self._is_share = is_share
        self._marks: list[str] = []

    def _place(self, x: float, y: float) -> Point:
        across = (x - self._left) / (self._right - self._left) * (_WIDTH - _LEFT - _RIGHT)
        up = y / self._top * (_HEIGHT - _TOP - _BOTTOM)
        return round(_LEFT + across, 1), round(_HEIGHT - _BOTTOM - up, 1)

    def bar(self, x: float, width: float, low: float, high: float, color: str) -> None:
        (x0, y0), (x1, y1) = self._place(x - width / 2, low), self._place(x + width / 2, high)
        self._marks.append(f'<path d="M{x0} {y0}H{x1}V{y1}H{x0}z" fill="{color}"/>')

    def dots(self, points: Iterable[Point], color: str) -> None:
        self._stroke("".join("M{} {}h0".format(*self._place(*each)) for each in points), color, 4)

    def line(self, points: Iterable[Point], color: str) -> None:
        if steps := ["{} {}".format(*self._place(*each)) for each in points]:
            self._stroke(f"M{'L'.join(steps)}h0", color, 2)

    def _stroke(self, path: str, color: str, width: int) -> None:
        self._marks.append(
            f'<path d="{path}" fill="none" stroke="{color}" stroke-width="{width}" '
            'stroke-linecap="round" stroke-linejoin="round"/>'
        )

    def svg(self, across: str, up: str, legend: Iterable[tuple[str, str]] = ()) -> str:
        """`across` and `up` name the axes. `legend` has names and colours, and goes below."""
        base, end = _HEIGHT - _BOTTOM, _WIDTH - _RIGHT
        lines, texts = f"M{_LEFT} {_TOP}V{base}H{end}", []
        for tick in _ticks(self._left, self._right):
            x = self._place(tick, 0)[0]
            lines += f"M{x} {base}v4"
            texts.append(_text(x, base + 18, f"{tick:,}"))
        scale, unit = (100, "%") if self._is_share else (1, "")
        for tick in _ticks(0, self._top * scale):
            y = self._place(0, tick / scale)[1]
            lines += f"M{_LEFT} {y}h-4"
            texts.append(_text(_LEFT - 7, y + 4, f"{tick:,}{unit}", "end"))
        texts.append(_text((_LEFT + end) / 2, _HEIGHT - 5, across))
        texts.append(f'<g transform="rotate(-90)">{_text(-(_TOP + base) / 2, 12, up)}</g>')
        x, y = math.inf, _HEIGHT
        for name, color in legend:
            width = 32 + _LETTER_WIDTH * len(name)
            if x + width > _WIDTH:
                x, y = _LEFT, y + _LINE_HEIGHT
            texts.append(f'<path d="M{x} {y - 5}h10v-10h-10z" fill="{color}"/>')
            texts.append(_text(x + 15, y - 5, name, "start"))
            x += width
        return (
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT if x == math.inf else y}" font-size="13" '
            f'fill="currentColor">{"".join(self._marks)}'
            f'<path d="{lines}" fill="none" stroke="currentColor"/>{"".join(texts)}</svg>'
        )


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>'


def _ticks(low: float, high: float) -> Iterator[int]:
    """Round whole numbers between the two.

    >>> list(_ticks(-0.5, 1234))
    [0, 500, 1000]
    """
    least = max((high - low) / _MOST_TICKS, 1)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    return iter(range(math.ceil(low / step) * step, math.floor(high) + 1, step))
