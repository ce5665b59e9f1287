"""2048 on our own page, played with the arrow keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from s1a.agent.environment import Environment, Turn
from s1a.envs.catalog import Options
from s1a.envs.twenty48.expert import best_slides
from s1a.envs.twenty48.game import Board, Game, shape_of, slides
from s1a.envs.twenty48.rule import POLICY
from s1a.errors import UsageError

if TYPE_CHECKING:
    from s1a.envs.twenty48.page import GamePage

NO_BROWSER = "no-browser"


class Twenty48(Environment):
    """Without a `page`, the same game runs in Python."""

    policy = POLICY
    max_steps = 150
    history = 0
    episodes = 5

    def __init__(self, page: "GamePage | None" = None) -> None:
        self.page = page
        self._game = Game(0)
        self._board: Board = ()
        self._moves = 0

    async def reset(self, seed: int) -> Turn:
        self._moves = 0
        if self.page:
            return self._turn(*await self.page.start(seed))
        self._game = Game(seed)
        return self._turn(self._game.board, self._game.score)

    async def step(self, option: str) -> Turn:
        self._moves += 1
        if self.page:
            return self._turn(*await self.page.move(option))
        self._game.move(option)
        return self._turn(self._game.board, self._game.score)

    def expert(self) -> Sequence[str]:
        return best_slides(self._board)

    async def aclose(self) -> None:
        if self.page:
            await self.page.close()

    def _turn(self, board: Board, score: int) -> Turn:
        self._board = board
        options = {name: {"points": won, **shape_of(after)} for name, (after, won) in slides(board).items()}
        state = {"board": [list(row) for row in board], "largest": max(map(max, board))}
        return Turn(state, options, feedback=f"Score {score} at move {self._moves}.", score=score)


def create(options: Options) -> Environment:
    if options.variant.lower() not in ("", NO_BROWSER):
        raise UsageError(f"2048 has no variant {options.variant!r}; give 2048, or 2048:{NO_BROWSER}.")
    if options.variant or options.teaching:
        return Twenty48()
    from s1a.envs.twenty48.page import GamePage

    return Twenty48(GamePage(headed=options.headed, browser=options.browser))
