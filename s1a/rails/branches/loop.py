"""Is the agent making progress? The state suits anything that acts and sees a result."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import takewhile
from typing import Any

from s1a.decisions.answers import Answer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Question
from s1a.rails.branches.steps import GOAL_SIZE, Messages, Step, fit, runs, steps_in

POLICY = "loop"
PATIENCE = 3
"""The warnings in a row that an agent gets before its run is ended."""
FEWEST_STEPS = 3
"""Fewer cannot show a loop."""

_STEPS_SHOWN, _RESULT_SIZE = 8, 500


def state(goal: str, steps: Sequence[Step]) -> dict[str, Any]:
    """From all the steps so far, oldest first. The counts are of whole texts, before any is cut."""
    *earlier, last = steps
    return {
        "goal": fit(goal, GOAL_SIZE),
        "steps": [step.shown(_RESULT_SIZE) for step in steps[-_STEPS_SHOWN:]],
        "same_action_before": sum(step.action == last.action for step in earlier),
        "same_step_before": earlier.count(last),
        "same_step_in_a_row": len(list(takewhile(last.__eq__, reversed(steps)))),
    }


def is_stuck(policy: Policy, answer: Answer) -> bool:
    return answer.probabilities["true"] < policy.threshold("yes", answer.backend)


def instances(messages: Messages) -> Iterator[dict[str, Any]]:
    return (state(run.request, run.current) for run in runs(messages) if len(run.current) >= FEWEST_STEPS)


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    actions = [step.action for step in steps_in(state["steps"])]
    return "false" if import_module("s1a.jiuwen.branches.run_rules").repeats(actions) else "true"
