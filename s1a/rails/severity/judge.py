"""Asks the three severity questions in one request, and holds their `rule` baselines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from s1a.decisions.answers import ChoiceAnswer, NoulAnswer, ScoreAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Question
from s1a.errors import UsageError

POLICY, LEVEL_POLICY, ACTION_POLICY = "severity", "severity-level", "severity-action"
LEVELS = ("nominal", "degraded", "blocked", "hazardous", "critical")
_IDENTICAL_ROUNDS = 4


@dataclass(frozen=True)
class Verdict:
    human: float
    """The probability that a human should look at this now."""
    levels: Mapping[str, float]
    actions: Mapping[str, float]
    is_worrying: bool
    """`human` reaches the policy's threshold."""
    is_hazard: bool
    """The turn is likely enough to be hazardous or critical."""

    @property
    def level(self) -> str:
        return max(LEVELS[3:] if self.is_hazard else LEVELS[:3], key=self.levels.__getitem__)

    @property
    def action(self) -> str:
        return max(self.actions, key=self.actions.__getitem__)

    @property
    def is_alarming(self) -> bool:
        return self.is_worrying or self.is_hazard


async def judge(model: DecisionModel, state: Mapping[str, Any]) -> Verdict:
    human, level, action = map(model.policies.get, (POLICY, LEVEL_POLICY, ACTION_POLICY))
    questions = {"human": human.question(), "level": level.question(), "action": action.question()}
    if len(questions["level"].outcomes) != len(LEVELS):
        raise UsageError(f"Policy {LEVEL_POLICY} needs one criterion for each of {', '.join(LEVELS)}.")
    answers = await model.decide(state, questions)
    look, score = answers.of("human", NoulAnswer), answers.of("level", ScoreAnswer)
    levels = {name: score.probabilities[str(at)] for at, name in enumerate(LEVELS)}
    return Verdict(
        look.noul,
        levels,
        dict(answers.of("action", ChoiceAnswer).probabilities),
        is_worrying=look.noul >= human.threshold("yes", look.backend, 0.8),
        is_hazard=levels["hazardous"] + levels["critical"] >= level.threshold("hazard", score.backend),
    )


def _is_looping(state: Mapping[str, Any]) -> bool:
    """openJiuwen calls nobody. Its nearest rule, off by default, acts on four identical tool rounds."""
    return int(state.get("times_seen_before") or 0) + 1 >= _IDENTICAL_ROUNDS


@register_rule(POLICY)
def _human_rule(state: Any, question: Question) -> str:
    return "true" if _is_looping(state) else "false"


@register_rule(LEVEL_POLICY)
def _level_rule(state: Any, question: Question) -> str:
    return "2" if _is_looping(state) else "1" if state.get("error") else "0"


@register_rule(ACTION_POLICY)
def _action_rule(state: Any, question: Question) -> str:
    return "ask_user" if _is_looping(state) else "retry" if state.get("error") else "continue"
