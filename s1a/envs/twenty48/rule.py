"""The baseline for 2048: the slide that wins most points now."""

from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.envs.twenty48.game import slide

POLICY = "2048"


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    board = tuple(map(tuple, state["board"]))
    return max(question.outcomes, key=lambda direction: slide(board, direction)[1])
