"""Results as bars in an SVG file, which follows the reader's light or dark theme."""

from collections.abc import Iterator, Mapping
from html import escape

from evals.speed.report import cell
from evals.speed.results import Result, Row, Table

_WIDTH, _MARGIN, _LABELS, _BARS, _LINE = 820, 20, 180, 400, 22
# It paints its own background, since the page around it may not follow the same theme.
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.caption, text.ours { font-weight: 600 }
.paper { fill: #ffffff } .bar { fill: #8c959f } .bar.ours { fill: #0969da } .note { fill: #59636e }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .paper { fill: #0d1117 } .bar { fill: #6e7681 } .bar.ours { fill: #4493f8 } .note { fill: #9198a1 }
}"""


def svg(results: Mapping[str, Result]) -> str:
    shapes: list[str] = []
    y = _MARGIN
    for table in (table for result in results.values() for table in result.tables if table.charted):
        shapes += _panel(table, y)
        y += (len(table.rows) + 2) * _LINE
    note = "Medians; shorter is better. Each panel has its own linear scale."
    shapes.append(f'<text class="note" x="{_MARGIN}" y="{y + 8}">{note}</text>')
    height = y + 8 + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img">',
            "<title>The time that s1a and other browser agents take</title>",
            f"<style>{_STYLE}\n</style>",
            f'<rect class="paper" width="{_WIDTH}" height="{height}" rx="6"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _panel(table: Table, top: int) -> Iterator[str]:
    yield f'<text class="caption" x="{_MARGIN}" y="{top + 12}">{escape(table.caption)}</text>'
    timed = [(float(row[table.charted] or 0), row) for row in table.rows]
    longest, left = max(ms for ms, _ in timed) or 1, _MARGIN + _LABELS
    for line, (ms, row) in enumerate(sorted(timed, key=lambda pair: (not pair[0], pair[0])), start=1):
        y, width = top + line * _LINE, max(1, ms / longest * _BARS) if ms else 0
        title = escape(str(row[""]))
        kind = "ours" if title.startswith("s1a") else "peer"
        yield f'<text class="{kind}" x="{left - 8}" y="{y + 12}" text-anchor="end">{title}</text>'
        yield f'<rect class="bar {kind}" x="{left}" y="{y}" width="{width:.1f}" height="15"/>'
        figure = f"{cell(ms)} ms" if ms else "no fresh state"
        yield (
            f'<text x="{left + width + 6:.1f}" y="{y + 12}"><tspan>{figure}</tspan>'
            f'<tspan class="note" dx="8">{_remarks(row)}</tspan></text>'
        )


def _remarks(row: Row) -> str:
    failures = [f"{row[kind]} {kind}" for kind in ("stale", "timed out", "failed") if row.get(kind)]
    return ", ".join([f"n={row['n']}", *failures])
