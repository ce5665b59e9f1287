"""Turns the player's moves into browser actions, and pages into what the player may see."""

from collections.abc import Callable

from s1a.agent.actions import Action, Finish, Step
from s1a.envs.wikigame.player import GameResult, Move, Player
from s1a.envs.wikigame.site import WikiSite
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Control


class WikiPolicy:
    def __init__(
        self,
        site: WikiSite,
        player: Player,
        start: str,
        max_clicks: int,
        on_move: Callable[[str, Move], object],
    ) -> None:
        self._site = site
        self._player = player
        self._start = start
        self._max_clicks = max_clicks
        self._on_move = on_move
        self._path: list[str] = []
        self._decision_ms: list[float] = []
        self._clicked: Control | None = None
        self._expected = start

    def result(self) -> GameResult:
        path = self._path or [self._start]
        return GameResult(
            self._start, self._player.target, path[-1] == self._player.target, path, self._decision_ms
        )

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        if last and last.error:
            if last.was_refused and self._clicked:
                # A banner lies over the link; following it by its address is still that one click.
                return Action("browser_navigate", {"url": self._clicked.href})
            return Finish("error", last.error)
        title = (None if page.is_error else await self._site.title_shown(page)) or self._expected
        self._path.append(title)
        if title == self._player.target:
            return Finish("done", f"Reached the target in {len(self._path) - 1} clicks.")
        if len(self._path) > self._max_clicks:
            return Finish("out_of_budget", f"{self._max_clicks} clicks did not reach the target.")
        links = {} if page.is_error else await self._article_links(page)
        move = await self._player.move(title, list(links))
        if move is None:
            return Finish("blocked", "Every link from the start has been tried.")
        self._on_move(title, move)
        if move.probability is not None:
            self._decision_ms.append(move.ms)
        if move.link is None:
            return Action("browser_navigate_back")
        self._clicked, self._expected = links[move.link], move.link
        return Action("browser_click", {"target": self._clicked.ref, "element": move.link}, move.probability)

    async def _article_links(self, page: GuardedObservation) -> dict[str, Control]:
        """By the title that each leads to. The sidebar and the footer are not part of the game."""
        links = await page.links()
        in_content = "main" if page.has_main else ""
        titled: dict[str, Control] = {}
        for link in links:
            if link.region == in_content and (title := self._site.title_of(link.href or "")):
                titled.setdefault(title, link)
        return titled
