"""Gymnasium's Blackjack: an endless deck, a dealer who stands on 17, and no doubling or splitting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from s1a.agent.environment import Environment, Turn
from s1a.envs.blackjack.rule import HIT, POLICY, STAND, basic_strategy
from s1a.envs.catalog import Options
from s1a.envs.gym import GymEnvironment
from s1a.errors import UsageError

_OUTCOMES = {-1: "You lose.", 0: "A draw.", 1: "You win."}


class Blackjack(GymEnvironment):
    """An episode is one hand, which scores 1, 0 or -1."""

    policy = POLICY
    history = 0
    episodes = 1000
    lowest_score = -1

    def __init__(self) -> None:
        super().__init__("Blackjack-v1", actions=[STAND, HIT], describe=self._describe_hand, goal="")
        self._hand: dict[str, Any] = {}

    def step(self, option: str) -> Turn:
        turn = super().step(option)
        outcome = "" if turn.options else _OUTCOMES[int(turn.score)]
        said = f"You hold {self._hand['total']} against the dealer's {self._hand['dealer']}. {outcome}"
        return replace(turn, feedback=said.strip())

    def expert(self) -> Sequence[str]:
        return [basic_strategy(self._hand)]

    def _describe_hand(self, observation: tuple[int, int, int]) -> dict[str, Any]:
        total, dealer, has_usable_ace = map(int, observation)
        self._hand = {"total": total, "soft": bool(has_usable_ace), "dealer": 11 if dealer == 1 else dealer}
        return self._hand


def create(options: Options) -> Environment:
    if options.variant:
        raise UsageError("blackjack has no variants; leave out the colon and what follows it.")
    return Blackjack()
