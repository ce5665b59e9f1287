"""Reads a file of rows, whose content says whether it is JSON Lines, JSON, TOML or a table."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from s1a.errors import UsageError, one_line
from s1a.rows.documents import Placed, json_rows, toml_rows
from s1a.rows.fields import Row, check_distinct, column_names
from s1a.rows.table import has_known_header, table_rows
from s1a.textfiles import MAX_BYTES, decode_as_saved, read_bytes, unfenced

_BINARY_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"%PDF", b"SQLite format", b"{\\rtf")
_COMMENTS = r"(?:\s*+(?:#|//)[^\n]*+)*+\s*+"
_JSON_START = r'\{|\[\s*+(?:[\[{"\d\]/#-]|\Z)'
_TOML_START = r"""\[\[?\s*(?:[^\W\d][\w. -]*|"[^"\n]*")\]\]?[ \t]*(?:#|\n|\Z)|(?!sep=.\n)[\w.-]++\s*="""


def read_rows(path: Path, columns: Sequence[str] = ()) -> list[Row]:
    """The rows, with their field names trimmed and in lower case. A table's cells are text.

    `columns` are names to expect. They tell a header from a title, and match however they are spelt.
    """
    return list(read_placed_rows(path, columns).values())


def read_placed_rows(path: Path, columns: Sequence[str] = ()) -> dict[str, Row]:
    """The rows by their place, such as "cases.csv, line 7", with which a message can start."""
    placed = _parse(path, _text(path), columns)
    on_line = Counter(line for line, _ in placed)
    names: dict[tuple[str, ...], list[str]] = {}
    rows = {}
    for number, (line, row) in enumerate(placed, 1):
        place = [f"line {line}"] * (line > 0) + [f"row {number}"] * (line == 0 or on_line[line] > 1)
        where = ", ".join([str(path), *place])
        if not isinstance(row, dict):
            raise UsageError(
                f"{where} is not an object but {one_line(repr(row), 30)}; name each row's fields."
            )
        if (given := tuple(row)) not in names:
            names[given] = column_names(given, columns)
            check_distinct(names[given], where)
        if any(value not in ("", None) for value in row.values()):
            rows[where] = dict(zip(names[given], row.values(), strict=True))
    if not rows:
        raise UsageError(f"{path} has no rows; give a header with rows below it, or one JSON object a line.")
    return rows


def _text(path: Path) -> str:
    raw = read_bytes(path)
    if raw.startswith(b"\x1f\x8b"):
        import gzip

        try:
            raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise UsageError(f"{path} is a damaged gzip file; fetch or pack it again.") from None
        if len(raw) > MAX_BYTES:
            raise UsageError(f"{path} unpacks to over {MAX_BYTES // 2**20} MiB; split it.")
    text = "\0" if raw.startswith(_BINARY_MARKS) else decode_as_saved(raw)
    first_line = re.match(r"[^\r\n]*+\r?", text)
    assert first_line
    if "\0" in first_line[0]:
        raise UsageError(f"{path} is a workbook, an archive or another binary file; save it as CSV or JSON.")
    # In a file of Unix lines, a carriage return inside quotes is part of the text.
    return unfenced(re.sub(r"\r\r?\n|\r", "\n", text) if first_line[0].endswith("\r") else text)


def _parse(path: Path, text: str, columns: Sequence[str]) -> Placed:
    source = str(path)
    looks_like = [(toml_rows, _TOML_START), (json_rows, _JSON_START)]
    failure = None
    for read, start in looks_like:
        if re.match(f"{_COMMENTS}(?:{start})", text):
            try:
                return read(source, text, columns)
            except UsageError as error:
                failure = failure or error
    if has_known_header(text, columns) and not (failure and re.match(_COMMENTS + r'[\[{]\s*[{"]', text)):
        return table_rows(source, text, columns)
    if failure:
        raise failure
    # A title above JSON. One word there is a header, above cells that hold JSON.
    titled = re.match(r'\s*+[^\n ]++ (?:[^\n]*+\n\s*+){1,3}?(?=\{\s*"|\[\s*\{)', text)
    if titled and text.rstrip().endswith(("}", "]")) and not re.search(r"[\t;]", titled[0]):
        return json_rows(source, "\n" * titled[0].count("\n") + text[titled.end() :], columns)
    return (toml_rows if path.suffix.lower() == ".toml" and "=" in text else table_rows)(
        source, text, columns
    )
