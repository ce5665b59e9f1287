"""A matrix's scores as bars with their intervals, in an SVG that follows the reader's light or dark theme."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from typing import Any

from s1a.errors import one_line
from s1a.measure.matrix.tables import figure, interval

_WIDTH, _MARGIN, _LABELS, _BARS, _LINE, _BAR = 880, 20, 170, 340, 24, 16
_BASELINES = ("rule", "random")
# It paints its own background, since the page around it may not follow the same theme.
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 } .caption { font-weight: 600 }
.paper { fill: #ffffff } .bar { fill: #54aeff } .baseline { fill: #afb8c1 } .note { fill: #59636e }
.error { fill: #cf222e } .whisker { stroke: #1f2328; fill: none } .axis { stroke: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .paper { fill: #0d1117 } .bar { fill: #1f6feb } .baseline { fill: #545d68 } .note { fill: #9198a1 }
  .error { fill: #ff7b72 } .whisker { stroke: #e6edf3 } .axis { stroke: #6e7681 }
}"""


def svg(cells: Sequence[Mapping[str, Any]]) -> str:
    shapes: list[str] = []
    y = _MARGIN
    for env, grouped in groupby(cells, key=lambda cell: cell["env"]):
        panel = list(grouped)
        shapes.append(f'<text class="caption" x="{_MARGIN}" y="{y + 12}">{_text(env, 100)}</text>')
        shapes += _panel(panel, y + _LINE)
        y += (len(panel) + 1) * _LINE + _LINE // 2
    note = "Mean score, with its 95% interval; higher is better. Each environment has its own scale."
    height = y + 12 + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img">',
            "<title>The mean score of each model in each environment</title>",
            f"<style>{_STYLE}\n</style>",
            f'<rect class="paper" width="{_WIDTH}" height="{height}" rx="6"/>',
            *shapes,
            f'<text class="note" x="{_MARGIN}" y="{y + 12}">{note}</text>',
            "</svg>\n",
        ]
    )


def _panel(cells: Sequence[Mapping[str, Any]], top: int) -> Iterator[str]:
    reached = [0, *(end for cell in cells for end in (cell["mean_score"] or 0, *(cell["ci95"] or ())))]
    low, high = min(reached), max(reached)
    if low == 0 and high <= 1:  # a rate is shown out of the whole
        high = 1
    left = _MARGIN + _LABELS

    def x(value: float) -> float:
        return round(left + (value - low) / (high - low) * _BARS, 1)

    for line, cell in enumerate(cells):
        y = top + line * _LINE
        yield f'<text x="{left - 12}" y="{y + 12}" text-anchor="end">{_text(cell["model"], 22)}</text>'
        if cell["episodes"]:
            start, end = sorted([x(0), x(cell["mean_score"])])
            kind = "baseline" if cell["model"].partition(":")[0] in _BASELINES else "bar"
            yield f'<rect class="{kind}" x="{start}" y="{y}" width="{end - start:.1f}" height="{_BAR}"/>'
        if cell["ci95"]:
            start, end = map(x, cell["ci95"])
            yield f'<path class="whisker" d="M{start} {y + 4}v8m0 -4H{end}m0 -4v8"/>'
        yield f'<text x="{left + _BARS + 16}" y="{y + 12}">{_remarks(cell)}</text>'
    yield f'<path class="axis" d="M{x(0)} {top - 4}v{len(cells) * _LINE}"/>'


def _remarks(cell: Mapping[str, Any]) -> str:
    if not cell["episodes"]:
        return '<tspan class="note">not played</tspan>'
    about = ", ".join(filter(None, [interval(cell), f"n={cell['episodes']:,}"]))
    errors = f'<tspan class="error" dx="8">{cell["errors"]:,} failed</tspan>' if cell["errors"] else ""
    return f'<tspan>{figure(cell["mean_score"])}</tspan><tspan class="note" dx="8">{about}</tspan>{errors}'


def _text(name: str, limit: int) -> str:
    return escape(one_line(name, limit))
