"""The `rule` baseline for ALFWorld: search the room in the order listed, then fetch, treat and deliver."""

from collections.abc import Iterator, Mapping
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.envs.alfworld.memory import CLOSED, NOT_VISITED

POLICY = "alfworld"

_APPLIANCES = {"clean": "sinkbasin", "heat": "microwave", "cool": "fridge"}
_SEARCH = (
    {"does": "open", "seen": CLOSED},
    {"does": "go", "seen": NOT_VISITED},
    {"does": "open", "seen": NOT_VISITED},
    {"does": "go", "seen": CLOSED},
)


def sensible_commands(state: Mapping[str, Any], options: Mapping[str, Any]) -> list[str]:
    """The commands that fit the first wish that any fits. It reads only what a model is shown."""
    for wish in _wishes(state):
        fitting = [
            command
            for command, facts in options.items()
            if isinstance(facts, Mapping) and all(facts.get(name) == value for name, value in wish.items())
        ]
        if fitting:
            return fitting
    return []


@register_rule(POLICY)
def first_sensible_command(state: Any, question: Question) -> str:
    options = question.criteria if isinstance(question.criteria, Mapping) else {}
    return (sensible_commands(state, options) or question.outcomes)[0]


def _wishes(state: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    task, held = state.get("task"), state.get("holding")
    if not task:
        return
    if not isinstance(held, Mapping):
        yield {"does": "take", "thing": task["thing"]}
        yield from ({"does": verb, "has_task_thing": True} for verb in ("open", "go"))
        yield from _SEARCH
    elif not held["is_for_task"]:
        yield {"does": "put"}
        yield from ({"does": verb, "is_where_taken": True} for verb in ("open", "go"))
    elif "lamp" in task:
        yield {"does": "use", "thing": task["lamp"]}
        yield {"does": "go", "has_task_lamp": True}
        yield from _SEARCH
    elif not held.get("is_treated", True):
        yield {"does": task["treatment"]}
        yield {"does": "go", "place": _APPLIANCES[task["treatment"]]}
    else:
        # Two things count only if they end up together.
        where = {"has_delivery": True} if state["delivered"] else {"place": task["place"]}
        yield from ({"does": verb, **where} for verb in ("put", "open", "go"))
