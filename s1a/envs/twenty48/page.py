"""The game in Chromium: keys go in, and the board is read back from the observation."""

import base64
import re
from urllib.parse import urlsplit

from s1a.envs.twenty48.game import SEEDS, SIDE, Board
from s1a.errors import BrowserError
from s1a.resources import resource_dir
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation

_ROW = re.compile(r"^(?:\d+|·)(?: \| (?:\d+|·)){3}$", re.MULTILINE)
_SCORE = re.compile(r"Score (\d+)")


class GamePage:
    def __init__(self, *, headed: bool, browser: str | None) -> None:
        parts = urlsplit(browser or "")
        if parts.scheme in ("ws", "wss") and not parts.path.startswith("/devtools/"):
            self.runtime = BrowserRuntime(ws_endpoint=browser)
        else:
            self.runtime = BrowserRuntime(cdp_url=browser, headed=headed)

    async def start(self, seed: int) -> tuple[Board, int]:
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
