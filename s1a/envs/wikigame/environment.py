"""WikiGame on the graph, as an environment. Its moves are those of `s1a wikigame`."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s1a.agent.environment import Environment, Turn
from s1a.agent.player import Pick, Player
from s1a.decisions.model import DecisionModel
from s1a.envs.wikigame.board import SERIES_LENGTH, wikispeedia_folder
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.lead import screened_lead
from s1a.envs.wikigame.local_site import bundled_wiki
from s1a.envs.wikigame.player import POLICY
from s1a.envs.wikigame.route import Route
from s1a.envs.wikigame.series import PUBLISHED_BUCKET, TRAINING_BUCKETS, Game, ordered_games, read_games
from s1a.envs.wikigame.titles import display_title
from s1a.envs.wikigame.wikispeedia import load_wikispeedia
from s1a.errors import UsageError
from s1a.rails.page import guard_for

if TYPE_CHECKING:
    from s1a.envs.catalog import Options


class WikiGame(Environment):
    """A seed is a place in the series of games. The score is 1 for a win."""

    policy = POLICY
    max_steps = 30
    history = 0  # the state has the path

    def __init__(self, wiki: Wiki, games: Sequence[Game]) -> None:
        self.episodes = min(len(games), SERIES_LENGTH)
        self._wiki, self._games = wiki, games
        self._page = self._target = ""
        self._route = Route("", "")

    def reset(self, seed: int) -> Turn:
        game = self._games[seed % len(self._games)]
        self._page, self._target = game.start, game.target
        self._route = Route(game.target, self._wiki.leads.get(game.target, ""))
        return self._turn("")

    def step(self, option: str) -> Turn:
        left, self._page = self._page, self._route.take(self._page, option)
        return self._turn(f"From {left}, {'to' if self._page == self._target else 'seeking'} {self._target}.")

    def expert(self) -> list[str]:
        """The open links that are fewest clicks from the target."""
        moves = self._moves()
        reached, ring = {self._target}, {self._target}
        while ring and ring.isdisjoint(moves):
            ring = {source for page in ring for source in self._sources[page]} - reached
            reached |= ring
        return [move for move in moves if move in ring]

    def player(self, model: DecisionModel) -> Player:
        return GuardedPlayer(model, self.policy, self.history)

    def _moves(self) -> list[str]:
        return self._route.moves(self._page, self._wiki.links.get(self._page, ()))

    def _turn(self, feedback: str) -> Turn:
        is_won = self._page == self._target
        return Turn(self._route.state(self._page), () if is_won else self._moves(), "", feedback, is_won)

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        sources = defaultdict(list)
        for page, links in self._wiki.links.items():
            for link in links:
                sources[link].append(page)
        return sources


class GuardedPlayer(Player):
    """The target's lead is page text, so the guard reads it before the model does."""

    _lead: str | None = None

    async def choose(self) -> Pick | None:
        state = self.state()
        target: dict[str, Any] = state["target"]
        if self._lead is None:
            self._lead = await screened_lead(
                self._model, guard_for(self._model), target["title"], target["lead"]
            )
        self._turn = replace(self._turn, state=state | {"target": target | {"lead": self._lead}})
        return await super().choose()


def create(options: "Options") -> WikiGame:
    if options.headed or options.variant:
        raise UsageError(
            "This plays on the graph; for a window, a live wiki or other games, use `s1a wikigame`."
        )
    if options.data is None:
        local, games = bundled_wiki()
        return WikiGame(local.wiki, _other_games(local.wiki, games) if options.teaching else games)
    folder = wikispeedia_folder(str(options.data))
    wiki = load_wikispeedia(folder)
    games = _training_games(folder) if options.teaching else ordered_games(folder, 0, [PUBLISHED_BUCKET])
    if not games:
        raise UsageError(
            f"{folder} has no finished game with a target in this split; give all of Wikispeedia."
        )
    return WikiGame(wiki, games)


def _other_games(wiki: Wiki, scored: Sequence[Game]) -> list[Game]:
    targets = sorted(set(wiki.links) - {game.target for game in scored})
    games = [Game(start, target) for target in targets for start in wiki.links if start != target]
    return random.Random(0).sample(games, len(games))


def _training_games(folder: Path) -> list[Game]:
    listed = read_games(folder / "games.tsv") if (folder / "games.tsv").is_file() else []
    scored = {display_title(game.target) for game in listed}
    return [game for game in ordered_games(folder, 0, TRAINING_BUCKETS) if game.target not in scored]
