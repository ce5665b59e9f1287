"""Which targets may train, and which titles each ranker of the unseen-titles test never meets."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from s1a.envs.wikigame.series import TRAINING_BUCKETS, Game, read_games, target_buckets
from s1a.envs.wikigame.titles import resolve_title

FOLDS = 3


def training_targets(data: Path, excluded_games: Path | None = None) -> set[str]:
    buckets = target_buckets(data)
    excluded = {game.target for game in listed_games(data, excluded_games)}
    return {title for title, bucket in buckets.items() if bucket in TRAINING_BUCKETS} - excluded


def listed_games(data: Path, path: Path | None = None) -> list[Game]:
    """The games in `path`, or else in the data set's `games.tsv` if it has one, under their true titles."""
    if path is None and not (data / "games.tsv").is_file():
        return []
    titles = list(target_buckets(data))
    return [
        Game(resolve_title(game.start, titles), resolve_title(game.target, titles))
        for game in read_games(path or data / "games.tsv")
    ]


def fold_of(title: str) -> int:
    return zlib.crc32(title.encode()) % FOLDS


def without_fold(links: Mapping[str, Sequence[str]], fold: int) -> dict[str, list[str]]:
    """The wiki as if one fold's articles had never been written."""
    return {
        title: [link for link in linked if fold_of(link) != fold]
        for title, linked in links.items()
        if fold_of(title) != fold
    }


def fold_file(folder: Path, fold: int) -> Path:
    return folder / f"without-fold-{fold}.npz"
