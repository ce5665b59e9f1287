"""Opens the wiki that was asked for, and settles which games are played on it."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from s1a.envs.wikigame.local_site import LocalWiki, bundled_wiki
from s1a.envs.wikigame.series import Game, draw_series, read_games
from s1a.envs.wikigame.site import Article, WikiSite
from s1a.envs.wikigame.wikispeedia import load_wikispeedia
from s1a.errors import UsageError
from s1a.loopback import serve
from s1a.textfiles import user_path

SERIES_LENGTH = 500
_WIKISPEEDIA_CREDIT = (
    "Links from Wikispeedia, by Robert West, Jure Leskovec, Joelle Pineau and Doina Precup. "
    "Text by Wikipedia's contributors, under the GNU Free Documentation License."
)


@dataclass(frozen=True)
class Board:
    site: WikiSite
    series: Callable[[int | None, int], list[Game]]
    """Takes the number of games and a seed."""


@contextlib.asynccontextmanager
async def open_board(data: str | None, site: str | None) -> AsyncIterator[Board]:
    if site:
        from s1a.envs.wikigame.mediawiki import MediaWiki

        async with MediaWiki.client() as client:
            wiki = MediaWiki(client)
            await wiki.connect(site)
            yield Board(wiki, lambda count, seed: [])
        return
    if data:
        folder = wikispeedia_folder(data)
        local = LocalWiki(load_wikispeedia(folder), credit=_WIKISPEEDIA_CREDIT)
        board = Board(local, lambda count, seed: draw_series(folder, count or SERIES_LENGTH, seed))
    else:
        local, games = bundled_wiki()
        board = Board(local, lambda count, seed: games[:count])
    with serve(local.respond) as local.origin:
        yield board


async def choose_games(
    board: Board, given: Game | Path | None, limit: int | None, seed: int
) -> list[tuple[Article, Article]]:
    """Every title is looked up before the first game, so that a typo does not end a series halfway."""
    if isinstance(given, Path):
        games = read_games(given)[:limit]
    else:
        games = [given] if given else board.series(limit, seed)
    pairs = []
    for number, game in enumerate(games, 1):
        try:
            pairs.append((await board.site.article(game.start), await board.site.article(game.target)))
        except UsageError as error:
            if isinstance(given, Path):
                raise UsageError(f"{given}, game {number}: {error}") from None
            raise
    return pairs


def wikispeedia_folder(data: str) -> Path:
    folder = user_path(data)
    if data.lower() != "wikispeedia" or folder.is_dir():
        return folder
    from s1a.envs.wikigame.archive import fetch_wikispeedia

    return fetch_wikispeedia()
