"""Writes CSV whose cells stay text in a spreadsheet."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from s1a.errors import UsageError

# Apostrophes of the cell's own count too, so that taking one off always restores the cell.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"'*-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[,;|\t"\r\n]|^[\s#]|\s$')


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell, and lists and objects are JSON. `read_rows` gives back the text of each cell."""
    text = "".join(",".join(map(_cell, row)) + "\n" for row in (header, *rows))
    try:
        # Excel takes a file for UTF-8 only if it has the mark.
        path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace"))
    except OSError as error:
        raise UsageError(f"Cannot write {path} ({error.strerror}); give another path.") from None


def unescaped(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _cell(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        value = json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value)
    if _is_formula(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
