"""Reads CSV, TSV and their kin.

The `csv` module cannot tell whether a cell was quoted, which decides whether its spaces are padding.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from s1a.errors import UsageError
from s1a.rows.fields import USUAL_COLUMNS, Row, check_distinct, column_names
from s1a.rows.writing import unescaped

_SEPARATORS = "\t,;|"
_MOST_TITLE_LINES = 50
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 20, 100_000
_MOST_CELLS = 20_000
_SET_APART = re.compile(r"[^\n]*\n[ \t,;|]*\n")


@dataclass(frozen=True)
class _Header:
    offset: int
    separator: str
    names: list[str]


def table_rows(source: str, text: str, columns: Sequence[str]) -> list[tuple[int, Row]]:
    """Each row with the line that it starts on."""
    headers = _possible_headers(text, columns)
    if not headers:
        return []
    header = _by_names(headers, text, columns) or _by_shape(headers, text)
    records = _records(source, text, header.offset, header.separator)
    line, cells = next(records)
    names = column_names(cells, columns)
    check_distinct(names, f"{source}, line {line}")
    rows = []
    for line, cells in records:
        if _is_aside(cells, header) or _repeats(cells, names, columns):
            continue
        if len(cells) > len(names):
            raise UsageError(
                f"{source}, line {line} has more cells than the header; "
                f"put double quotes around text that holds {header.separator!r}, or name the column."
            )
        rows.append((line, {name: unescaped(cell) for name, cell in zip(names, cells, strict=False) if name}))
        rows[-1][1].update((name, "") for name in names[len(cells) :] if name)
    return rows


def has_known_header(text: str, columns: Sequence[str]) -> bool:
    return _by_names(_possible_headers(text, columns), text, columns) is not None


def _records(source: str, text: str, at: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The records that hold anything, without their empty last cells."""
    end = rf"({re.escape(separator)}|\r\n?|\n|\Z)"
    pattern = re.compile(rf'[ \xa0]*+"((?:[^"]++|"")*+)"[ \xa0]*+{end}|([^{separator}\r\n]*+){end}')
    line, start, cells = text.count("\n", 0, at) + 1, at, []
    for found in pattern.finditer(text, at):
        quoted, after_quoted, bare, after_bare = found.groups()
        cell = bare.strip() if quoted is None else quoted.replace('""', '"')
        # Many tools write TSV with no quoting at all.
        if quoted is None and separator != "\t" and cell.startswith('"') and cell.count('"') % 2:
            line += text.count("\n", start, found.start())
            raise UsageError(
                f'{source}, line {line} has a stray quote; close it, and write "" for one in text.'
            )
        cells.append(cell)
        if len(cells) > _MOST_CELLS:
            raise UsageError(f"{source}, line {line} has over {_MOST_CELLS:,} cells; give one row a line.")
        if separator not in (after_quoted, after_bare):
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line += text.count("\n", start, found.end())
            start, cells = found.end(), []


def _sample(text: str, at: int, separator: str, count: int) -> list[list[str]]:
    records = []
    try:
        for _, cells in islice(_records("", text[at : at + _SAMPLE_CHARACTERS], 0, separator), count):
            records.append(cells)
    except UsageError:
        pass  # if this is the table, reading it says so
    return records


def _possible_headers(text: str, columns: Sequence[str]) -> list[_Header]:
    """Each of the first lines, split at each separator."""
    headers = []
    for found in islice(re.finditer(r"[^\r\n]+", text), 20 * _MOST_TITLE_LINES):
        if found[0].strip(f" {_SEPARATORS}") and not re.match(r'\s*(?:# |#$|sep=.$|"# )', found[0]):
            for separator in _SEPARATORS:
                for cells in _sample(text, found.start(), separator, 1):
                    headers.append(_Header(found.start(), separator, column_names(cells, columns)))
        if len(headers) >= _MOST_TITLE_LINES * len(_SEPARATORS):
            break
    return headers


def _by_names(headers: Sequence[_Header], text: str, columns: Sequence[str]) -> _Header | None:
    expected = {*columns} or USUAL_COLUMNS
    known = [
        header
        for header in headers
        if _width(header) > 1
        and ("label" in header.names or len(expected.intersection(header.names)) >= min(2, len(expected)))
    ]
    found = min(known, key=lambda header: (header.offset, -_width(header)), default=None)
    if found is None:
        return None
    # Under a header with other names, one of ours may be a cell, or a line of a quoted cell.
    has_number = any(re.fullmatch(r"-?[\d.]+", name) for name in found.names)
    is_data = (has_number or text.count('"', 0, found.offset) % 2) and any(
        _fits(header, text) for header in headers if header.offset < found.offset
    )
    return None if is_data else found


def _by_shape(headers: Sequence[_Header], text: str) -> _Header:
    """The first line of names that the rows below it fit. A title is narrower than they are."""
    top = max((header for header in headers if header.offset == headers[0].offset), key=_width)
    if _width(top) == 1 and top.names[0] in USUAL_COLUMNS:
        return top
    in_order = sorted(headers, key=lambda header: (header.offset, -_width(header)))
    fitting = (header for header in in_order if _fits(header, text))
    first = next(fitting, top)
    if _SET_APART.match(text, first.offset):
        second = next((header for header in fitting if header.offset > first.offset), first)
        return max(first, second, key=_width)
    return first


def _fits(header: _Header, text: str) -> bool:
    if _width(header) < 2 or any(len(name) > 80 or name.isdecimal() for name in header.names):
        return False
    widths = [len(cells) for cells in _sample(text, header.offset, header.separator, _SAMPLE_ROWS)[1:]]
    return sum(1 < width <= len(header.names) for width in widths) > len(widths) / 2


def _width(header: _Header) -> int:
    return sum(map(bool, header.names))


def _is_aside(cells: Sequence[str], header: _Header) -> bool:
    """A comment, or the rule under the header of a Markdown table."""
    if header.separator == "|" and all(re.fullmatch(r"(?::?-{3,}:?)?", cell) for cell in cells):
        return True
    return len(cells) == 1 < _width(header) and cells[0].startswith("# ")


def _repeats(cells: Sequence[str], names: Sequence[str], columns: Sequence[str]) -> bool:
    """Files joined end to end repeat their header."""
    is_alike = len(cells) == len(names) > 1 and cells[-1][:1].lower() == names[-1][:1]
    return is_alike and len(cells[0]) < 100 and column_names(cells, columns) == names
