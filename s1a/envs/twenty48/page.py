"""The game in Chromium: keys go in, and the board is read back from the observation."""

import base64
import contextlib
import re
from functools import partial

from s1a.envs.twenty48.game import SEEDS, SIDE, Board
from s1a.errors import BrowserError
from s1a.resources import resource_dir
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation
from s1a.runtime.remote import browser_address, fresh_browser

_ROW = re.compile(r"^(?:\d+|·)(?: \| (?:\d+|·)){3}$", re.MULTILINE)
_SCORE = re.compile(r"Score (\d+)")


class GamePage:
    def __init__(self, *, headed: bool, browser: str | None) -> None:
        self._open = partial(fresh_browser, browser and browser_address(browser), headed=headed)
        self._holding = contextlib.AsyncExitStack()
        self.runtime: BrowserRuntime | None = None

    async def start(self, seed: int) -> tuple[Board, int]:
        self.runtime = self.runtime or await self._holding.enter_async_context(self._open())
        await self.runtime.navigate("about:blank")  # or the same seed again would not be a new game
        return _read(await self.runtime.navigate(f"{_address()}#{seed % SEEDS}"))

    async def move(self, direction: str) -> tuple[Board, int]:
        assert self.runtime is not None
        return _read(await self.runtime.press_key(f"Arrow{direction.title()}"))

    async def close(self) -> None:
        self.runtime = None
        await self._holding.aclose()


def _address() -> str:
    """It holds the whole page, since a remote browser could not reach a server of ours."""
    folder = resource_dir("fixtures") / "2048"
    page, script = ((folder / name).read_text(encoding="utf-8") for name in ("index.html", "game.js"))
    whole = page.replace('<script src="game.js">', f"<script>{script}")
    return f"data:text/html;base64,{base64.b64encode(whole.encode()).decode()}"


def _read(seen: Observation) -> tuple[Board, int]:
    """Only numbers leave the page, so there is no text for the guard to screen."""
    rows, score = _ROW.findall(seen.text), _SCORE.search(seen.text)
    if len(rows) != SIDE or not score:
        raise BrowserError("The page no longer shows the board; leave its window alone while it plays.")
    return tuple(tuple(map(int, row.replace("·", "0").split("|"))) for row in rows), int(score[1])
