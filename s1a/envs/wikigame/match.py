"""Plays games on the graph or in a browser, with one log for them all."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from s1a.agent.run import Setup
from s1a.agent.run_log import LoggedModel, RunLog
from s1a.decisions.model import DecisionModel
from s1a.envs.wikigame.browser_policy import WikiPolicy
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.lead import screened_lead, task_of
from s1a.envs.wikigame.player import GameResult, Move, Player, play_on_graph
from s1a.envs.wikigame.site import Article, WikiSite
from s1a.errors import S1aError
from s1a.jiuwen.harness import run_task
from s1a.rails.injection import InjectionGuard
from s1a.runtime.browser import BrowserRuntime

_SECONDS_A_CLICK = 60


@dataclass(frozen=True)
class Match:
    model: DecisionModel
    guard: InjectionGuard | None
    log: RunLog
    max_clicks: int
    on_move: Callable[[str, Move], object]

    async def on_graph(self, wiki: Wiki, start: Article, target: Article) -> GameResult:
        def moved(page: str, move: Move) -> None:
            self.log.write("move", page=page, **asdict(move))
            self.on_move(page, move)

        player = await self._player(target)
        return self._logged(await play_on_graph(wiki, player, start.title, self.max_clicks, moved))

    async def in_browser(
        self, site: WikiSite, runtime: BrowserRuntime, harness: str, start: Article, target: Article
    ) -> GameResult:
        policy = WikiPolicy(site, await self._player(target), start.title, self.max_clicks, self.on_move)
        setup = Setup(
            model=self.model,
            make_policy=lambda model, brief: policy,
            guard=self.guard,
            max_steps=2 * self.max_clicks,  # a covered link takes two steps; the policy counts the clicks
            timeout=_SECONDS_A_CLICK * (self.max_clicks + 1),
            start_url=site.url_of(start.title),
            log=self.log,
        )
        result = await run_task(harness, setup, runtime, task_of(target.title))
        if result.status == "error":
            raise S1aError(result.reason)
        return self._logged(policy.result())

    async def _player(self, target: Article) -> Player:
        lead = await screened_lead(
            self.model,
            self.guard and self.guard.using(LoggedModel(self.guard.model, self.log)),
            target.title,
            target.lead,
            lambda span: self.log.write("quarantine", text=span.text, probability=span.probability),
        )
        return Player(LoggedModel(self.model, self.log), target.title, lead, target.aliases)

    def _logged(self, game: GameResult) -> GameResult:
        self.log.write("game", start=game.start, target=game.target, won=game.won, path=game.path)
        return game
