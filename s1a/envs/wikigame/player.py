"""Plays one game: the rules are `Route`'s, and every real choice is the decision model's."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.route import BACK, Route

POLICY = "wiki-link"

_FILLER_WORDS = frozenset(words("a an and as at by for from in is it of on or the to was with"))
_TITLE_WORD_WEIGHT = 3


@dataclass(frozen=True)
class Move:
    link: str | None
    """None means go back."""
    probability: float | None
    """None when no model was asked."""
    ms: float


@dataclass(frozen=True)
class GameResult:
    start: str
    target: str
    won: bool
    path: list[str]
    """The pages in the order seen, from the start on. A back click is the page returned to."""
    decision_ms: list[float]
    """One for each move that the model was asked about."""

    @property
    def clicks(self) -> int:
        return len(self.path) - 1


class Player:
    """Sees the page's links, the target's title and lead, and its own history. Make one for each game."""

    def __init__(self, model: DecisionModel, target: str, lead: str, aliases: Iterable[str] = ()) -> None:
        self.target = target
        self._model = model
        self._route = Route(target, lead, aliases)
        self.heading_for = ""
        """The title that the last move leads to."""

    async def move(self, page: str, links: Sequence[str]) -> Move | None:
        """What to do on `page`, which the last move led to. None when the start has no new link left."""
        moves = self._route.moves(page, links)
        if not moves:
            return None
        if self._route.is_forced(moves[0]):
            move = Move(None if moves[0] == BACK else moves[0], None, 0.0)
        else:
            move = await self._ask(page, moves)
        self.heading_for = self._route.take(page, move.link or BACK)
        return move

    async def _ask(self, page: str, links: Sequence[str]) -> Move:
        started = time.perf_counter()
        question = self._model.policies.get(POLICY).question(dict.fromkeys(links))
        answers = await self._model.decide(self._route.state(page), {"link": question})
        answer = answers.of("link", ChoiceAnswer)
        return Move(
            answer.choice, answer.probabilities[answer.choice], (time.perf_counter() - started) * 1000
        )


async def play_on_graph(
    wiki: Wiki,
    player: Player,
    start: str,
    max_clicks: int = 30,
    on_move: Callable[[str, Move], object] | None = None,
) -> GameResult:
    """Plays without a browser. `on_move` hears of each move, with the page that it was made on."""
    path = [start]
    decision_ms = []
    while path[-1] != player.target and len(path) <= max_clicks:
        page = path[-1]
        move = await player.move(page, wiki.links.get(page, ()))
        if move is None:
            break
        if on_move:
            on_move(page, move)
        if move.probability is not None:
            decision_ms.append(move.ms)
        path.append(player.heading_for)
    return GameResult(start, player.target, path[-1] == player.target, path, decision_ms)


@register_rule(POLICY)
def most_shared_words(state: Any, question: Question) -> str:
    """The link with the largest share of its words in the target's lead or, better, in its title."""
    target = state["target"]
    weights = dict.fromkeys(words(target.get("lead", "")), 1)
    weights |= dict.fromkeys(words(target["title"]), _TITLE_WORD_WEIGHT)

    def overlap(link: str) -> float:
        telling = set(words(link)) - _FILLER_WORDS
        return sum(weights.get(word, 0) for word in telling) / (len(telling) + 1)

    return max(question.outcomes, key=overlap)
