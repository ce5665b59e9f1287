"""Will a tool's result be needed again? Those that will not are the first to leave the context."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from importlib import import_module
from typing import Any

from s1a.decisions.answers import Answer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.branches.steps import GOAL_SIZE, Messages, Run, Step, fit, runs

POLICY = "offload"
NEEDED = "1"
STUB_TOKENS = 50
"""What stands in for an offloaded result takes about this much, so a smaller result stays."""

_RESULT_SIZE, _OTHER_RESULT_SIZE, _STEPS_SINCE, _STEPS_BEFORE = 2000, 240, 5, 2
_MOST_ASKED = 32


def tokens_in(text: str) -> int:
    """openJiuwen's estimate."""
    return len(text) // 3


def state(goal: str, step: Step, since: Sequence[Step] = (), before: Sequence[Step] = ()) -> dict[str, Any]:
    return {
        "goal": fit(goal, GOAL_SIZE),
        "before": [each.shown(_OTHER_RESULT_SIZE) for each in before[-_STEPS_BEFORE:]],
        **step.shown(_RESULT_SIZE),
        "tokens": tokens_in(step.result or ""),
        "since": [each.shown(_OTHER_RESULT_SIZE) for each in since[-_STEPS_SINCE:]],
        "steps_ago": len(since),
    }


def state_at(run: Run, at: int) -> dict[str, Any]:
    return state("\n".join(run.said), run.steps[at], run.steps[at + 1 :], run.steps[:at])


def instances(messages: Messages) -> Iterator[dict[str, Any]]:
    """Each result that is worth offloading, as things stood one round after it."""
    judged = seen = 0
    for run in runs(messages):
        yield from (state_at(run, at) for at in range(judged, seen) if _size(run, at) > STUB_TOKENS)
        judged, seen = seen, len(run.steps)


async def choose(
    run: Run,
    budget: int,
    gone: Collection[int],
    kept: Collection[int],
    ask: Callable[[dict[str, Any]], Awaitable[Answer | None]],
) -> list[int]:
    """The places of the results to offload for the rest to fit. Those in `kept` stay, and are not counted.

    A result with no answer counts as an even chance, and among equals the largest goes first, as today.
    """
    sizes = {
        at: STUB_TOKENS if at in gone else _size(run, at) for at in range(len(run.steps)) if at not in kept
    }
    excess = sum(sizes.values()) - budget
    if excess <= 0:
        return []
    largest = sorted((at for at in sizes if sizes[at] > STUB_TOKENS), key=lambda at: -sizes[at])
    need = dict.fromkeys(largest, 0.5)
    for at in largest[:_MOST_ASKED]:
        if answer := await ask(state_at(run, at)):
            need[at] = answer.probabilities[NEEDED]
    chosen = []
    for at in sorted(largest, key=need.__getitem__):
        if excess > 0:
            chosen.append(at)
            excess -= sizes[at] - STUB_TOKENS
    return chosen


def _size(run: Run, at: int) -> int:
    return tokens_in(run.steps[at].result or "")


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    tokens = int(state.get("tokens") or tokens_in(str(state["result"])))
    return "0" if import_module("s1a.jiuwen.branches.run_rules").is_large(tokens) else NEEDED
