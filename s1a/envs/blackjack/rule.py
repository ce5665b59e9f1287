"""Basic strategy, which is the best play when the only choice is to hit or stand."""

from collections.abc import Mapping
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question

POLICY = "blackjack"
HIT, STAND = "hit", "stand"


def basic_strategy(hand: Mapping[str, Any]) -> str:
    dealer = int(hand["dealer"])
    if hand["soft"]:
        stands_on = 18 if dealer <= 8 else 19
    else:
        stands_on = 13 if dealer <= 3 else 12 if dealer <= 6 else 17
    return STAND if int(hand["total"]) >= stands_on else HIT


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    return basic_strategy(state)
