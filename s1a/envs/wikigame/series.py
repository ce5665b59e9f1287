"""Series of games: drawn from those that people finished, or read from somebody's file."""

import csv
import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from s1a.decisions.text import words
from s1a.envs.wikigame.wikispeedia import article_titles, finished_pairs
from s1a.errors import UsageError
from s1a.textfiles import read_text, user_path

PUBLISHED_BUCKET = 0
TUNING_BUCKET = 1
TRAINING_BUCKETS = range(3, 8)

_DELIMITERS = "\t,;|"
_COLUMNS = ("start", "target")


@dataclass(frozen=True)
class Game:
    start: str
    target: str


def target_buckets(folder: str | Path) -> dict[str, int]:
    """Which of eight splits each title belongs to as a target."""
    return {title: zlib.crc32(name.encode()) % 8 for name, title in article_titles(folder).items()}


def draw_series(
    folder: str | Path, count: int, seed: int = 0, *, bucket: int = PUBLISHED_BUCKET
) -> list[Game]:
    """Pairs that people finished, with targets from one bucket. A longer draw extends a shorter one."""
    buckets = target_buckets(folder)
    pairs = [(start, target) for start, target in finished_pairs(folder) if buckets.get(target) == bucket]
    if not 1 <= count <= len(pairs):
        raise UsageError(
            f"Cannot draw {count} games from the {len(pairs)} in {folder}; ask for 1 to that many."
        )
    # Ordered by a hash, because `random` promises no stable shuffle across versions of Python.
    pairs.sort(key=lambda pair: hashlib.sha256(f"{seed}\t{pair[0]}\t{pair[1]}".encode()).digest())
    return [Game(start, target) for start, target in pairs[:count]]


def read_games(path: str | Path) -> list[Game]:
    """The games of a table with the columns `start` and `target`, with their titles as typed."""
    path = user_path(path)
    text = read_text(path)
    if text.startswith("PK\x03\x04") or "\0" in text:
        raise UsageError(f"{path} is a workbook or another binary file; save it as CSV.")
    lines = text.split("\n")
    header_line, delimiter, header = _find_header(path, lines)
    start_at, target_at = (header.index(column) for column in _COLUMNS)
    games = []
    for line, row in _rows(path, lines, header_line, delimiter):
        if _column_names(row) == header:  # files joined end to end repeat it
            continue
        if any(row[len(header) :]):
            raise UsageError(
                f"{path}, line {line}, has more cells than the header; "
                f"put double quotes around a title that holds {delimiter!r}."
            )
        cells = row + [""] * len(header)
        for column, at in zip(_COLUMNS, (start_at, target_at), strict=True):
            if not cells[at]:
                raise UsageError(f"{path}, line {line}, has no {column}; fill it in or remove the line.")
        games.append(Game(cells[start_at], cells[target_at]))
    if not games:
        raise UsageError(f"{path} has no games below its header on line {header_line}; add one to a line.")
    return games


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        if _is_comment(line) or len(line) > csv.field_size_limit():
            continue
        for delimiter in _DELIMITERS:
            header = _column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if all(column in header for column in _COLUMNS):
                if any(header.count(column) > 1 for column in _COLUMNS):
                    raise UsageError(f"{path}, line {number}, names start or target twice; keep one of each.")
                return number, delimiter, header
    raise UsageError(f"{path} has no header with the columns start and target; make line 1 `start,target`.")


def _rows(path: Path, lines: list[str], header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The filled rows below the header, each with its line number."""
    for number, line in enumerate(lines[header_line:], header_line + 1):
        if _is_comment(line):
            continue
        if len(line) > csv.field_size_limit():
            raise UsageError(f"{path}, line {number}, is too long to be a game; remove it.")
        row = [
            cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        ]
        if any(row):
            yield number, row


def _column_names(row: list[str]) -> list[str]:
    return [" ".join(words(cell)) for cell in row]


def _is_comment(line: str) -> bool:
    # No wiki allows `#` in a title. A code fence comes along when a table is copied from a chat.
    return line.lstrip(' "').startswith(("#", "```"))
