"""Is the goal met? For any agent, after each round of tool calls."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from s1a.decisions.answers import Answer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Question
from s1a.rails.branches.steps import GOAL_SIZE, Messages, Step, fit, runs

POLICY = "stop"
PATIENCE = 1
"""The times in a row that an agent may go on though its goal looks met."""

_STEPS_SHOWN, _RESULT_SIZE, _LAST_RESULT_SIZE = 12, 400, 1500


def state(goal: str, steps: Sequence[Step]) -> dict[str, Any]:
    *earlier, last = steps[-_STEPS_SHOWN:]
    return {
        "goal": fit(goal, GOAL_SIZE),
        "steps": [*(step.shown(_RESULT_SIZE) for step in earlier), last.shown(_LAST_RESULT_SIZE)],
        "iteration": len(steps),
    }


def is_met(policy: Policy, answer: Answer) -> bool:
    return answer.probabilities["true"] >= policy.threshold("yes", answer.backend)


def instances(messages: Messages) -> Iterator[dict[str, Any]]:
    return (state(run.request, run.current) for run in runs(messages))


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    rounds = int(state.get("iteration") or len(state["steps"]))
    return "true" if import_module("s1a.jiuwen.branches.run_rules").is_out_of_rounds(rounds) else "false"
