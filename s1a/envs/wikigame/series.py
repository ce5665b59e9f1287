"""Series of games: drawn from those that people finished, or read from somebody's file."""

import hashlib
import zlib
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from s1a.envs.wikigame.wikispeedia import article_titles, finished_pairs
from s1a.errors import UsageError
from s1a.rows import Row, read_placed_rows
from s1a.textfiles import user_path

PUBLISHED_BUCKET = 0
TUNING_BUCKET = 1
TRAINING_BUCKETS = range(3, 8)

_LONGEST_TITLE = 2000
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
    games = ordered_games(folder, seed, [bucket])
    if not 1 <= count <= len(games):
        raise UsageError(
            f"Cannot draw {count} games from the {len(games)} in {folder}; ask for 1 to that many."
        )
    return games[:count]


def ordered_games(folder: str | Path, seed: int, buckets: Container[int | None]) -> list[Game]:
    """All the pairs that people finished whose targets are in these buckets."""
    bucket_of = target_buckets(folder)
    pairs = [(start, target) for start, target in finished_pairs(folder) if bucket_of.get(target) in buckets]
    # Ordered by a hash, because `random` promises no stable shuffle across versions of Python.
    pairs.sort(key=lambda pair: hashlib.sha256(f"{seed}\t{pair[0]}\t{pair[1]}".encode()).digest())
    return [Game(start, target) for start, target in pairs]


def read_games(path: str | Path) -> list[Game]:
    """The games of a file with the columns `start` and `target`, with their titles as typed."""
    games = []
    for where, row in read_placed_rows(user_path(path), _COLUMNS).items():
        # No wiki allows `#` in a title.
        if str(next(iter(row.values()))).startswith("#") and not all(map(row.get, _COLUMNS)):
            continue
        start, target = (_title(row, column, where) for column in _COLUMNS)
        if not start.startswith("#"):
            games.append(Game(start, target))
    if not games:
        raise UsageError(f"{path} has only comments; add one game to a line.")
    return games


def _title(row: Row, column: str, where: str) -> str:
    if column not in row:
        raise UsageError(f"{where} has no {column}; name the columns `start` and `target`.")
    title = str(row[column]).strip() if isinstance(row[column], str | int | float) else ""
    if not title:
        raise UsageError(f"{where} has no {column}; fill it in or remove the line.")
    if len(title) > _LONGEST_TITLE:
        raise UsageError(f"{where} is too long to be a game; remove it.")
    return title
