"""Reads a table of labelled rows as people save one: JSON Lines, JSON, CSV or TSV, gzipped or not."""

import csv
import gzip
import io
import json
import zlib
from pathlib import Path
from typing import Any, TypeAlias

from s1a.errors import UsageError, one_line
from s1a.rows.writing import unescaped
from s1a.textfiles import MAX_BYTES, decode, read_bytes

Row: TypeAlias = dict[str, Any]

_LABELS = {
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
    "y": True,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
    "n": False,
}


def read_rows(path: Path) -> list[Row]:
    """The rows, with their field names trimmed and in lower case."""
    text = decode(_unpacked(path))
    rows = _json_rows(path, text) if text.lstrip().startswith(("{", "[")) else _table_rows(path, text)
    if not rows:
        raise UsageError(f"{path} has no rows; give one labelled case a row.")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise UsageError(f"{path}, row {number} is not an object; give each row named fields.")
    return [{name.strip().lower(): value for name, value in row.items()} for row in rows]


def truth_of(label: object) -> bool | None:
    return _LABELS.get(str(label).strip().lower())


def read_label(row: Row, where: str) -> bool:
    if "label" not in row:
        raise UsageError(f"{where} has no `label`; add one, 1 or 0.")
    label = truth_of(row["label"])
    if label is None:
        raise UsageError(f"{where} has the label {one_line(repr(row['label']), 40)}; use 1 or 0.")
    return label


def _unpacked(path: Path) -> bytes:
    raw = read_bytes(path)
    if not raw.startswith(b"\x1f\x8b"):
        return raw
    try:
        raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UsageError(f"{path} is a damaged gzip file; fetch or pack it again.") from None
    if len(raw) > MAX_BYTES:
        raise UsageError(f"{path} unpacks to over {MAX_BYTES // 2**20} MiB; split it.")
    return raw


def _json_rows(path: Path, text: str) -> list[Any]:
    decoder, values, at = json.JSONDecoder(), [], 0
    while at < len(text):
        if text[at].isspace():
            at += 1
            continue
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{path}, line {error.lineno} is not valid JSON ({error.msg}); correct it."
            ) from None
        except (RecursionError, ValueError):
            raise UsageError(f"{path} holds JSON too deep or too large to read; give flat rows.") from None
        values.append(value)
    if len(values) != 1:
        return values
    whole = values[0]
    if isinstance(whole, list):
        return whole
    # An export often wraps its rows: {"data": [...]}.
    lists = [value for value in whole.values() if isinstance(value, list)]
    is_row = any(name.lower() in ("label", "label_id", "messages") for name in whole)
    is_wrapper = len(lists) == 1 and not is_row and all(isinstance(each, dict) for each in lists[0])
    return lists[0] if is_wrapper else values


def _table_rows(path: Path, text: str) -> list[Any]:
    header = text.lstrip().partition("\n")[0]
    delimiter = max(",\t;", key=header.count)
    usual_limit = csv.field_size_limit(MAX_BYTES)
    try:
        lines = list(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise UsageError(f"{path} is not valid CSV ({error}); check its quotes.") from None
        lines = [line.split("\t") for line in text.split("\n")]  # many tools write TSV with no quoting
    finally:
        csv.field_size_limit(usual_limit)  # it is the whole process's
    names, *rows = [line for line in lines if any(cell.strip() for cell in line)] or [[]]
    for number, row in enumerate(rows, 1):
        if any(row[len(names) :]):
            raise UsageError(f"{path}, row {number} has more cells than the header; quote its text.")
    return [dict(zip(names, map(unescaped, row), strict=False)) for row in rows]
