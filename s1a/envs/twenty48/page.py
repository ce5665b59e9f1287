"""The game in Chromium: keys go in, and the board is read back from the observation."""

import base64
import re

from s1a.envs.twenty48.game import SEEDS, SIDE, Board
from s1a.errors import BrowserError, SetupError
from s1a.resources import resource_dir
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation

_ROW = re.compile(r"^(?:\d+|·)(?: \| (?:\d+|·)){3}$", re.MULTILINE)
_SCORE = re.compile(r"Score (\d+)")


class GamePage:
    def __init__(self, *, headed: bool, browser: str | None) -> None:
        # An empty storage state gives a context of our own, away from the remote browser's tabs.
        by_cdp = BrowserRuntime(cdp_url=browser, storage_state={}) if browser else None
        self.runtime, self._other_way = by_cdp or BrowserRuntime(headed=headed), None
        if browser and browser.startswith("ws") and "/devtools/" not in browser:
            # Nothing in such an address says which protocol it speaks.
            self.runtime, self._other_way = BrowserRuntime(ws_endpoint=browser), by_cdp

    async def start(self, seed: int) -> tuple[Board, int]:
        try:
            await self.runtime.start()
        except SetupError:
            if self._other_way is None:
                raise
            self.runtime, self._other_way = self._other_way, None
        await self.runtime.navigate("about:blank")  # or the same seed again would not be a new game
        return _read(await self.runtime.navigate(f"{_address()}#{seed % SEEDS}"))

    async def move(self, direction: str) -> tuple[Board, int]:
        return _read(await self.runtime.press_key(f"Arrow{direction.title()}"))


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
