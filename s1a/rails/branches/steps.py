"""An agent's run as requests and steps, which is all that `loop`, `stop` and `offload` know of it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from s1a.decisions.excerpts import excerpt
from s1a.errors import UsageError
from s1a.rails.scrub import environment_secrets, scrub
from s1a.rails.severity.state import text_of

Messages: TypeAlias = Iterable[Mapping[str, Any]]

NOTE_AUTHOR = "s1a"
"""The name on what a rail says to the agent, so that it is not taken for the user's words."""

# In bytes.
GOAL_SIZE, _ACTION_SIZE = 900, 320
# Secrets are sought in more than is kept, so that a cut cannot leave half of one behind.
_SCRUBBED = 8000
_ACTION_NAMES = ("action", "tool", "name", "call", "arguments", "args")
_RESULT_NAMES = ("result", "observation", "output", "error")


@dataclass(frozen=True)
class Step:
    action: str
    """A tool's name and arguments, or a move in a game."""
    result: str | None = None
    """None when it is not known, which differs from a tool that printed nothing."""

    def shown(self, result_size: int) -> dict[str, str]:
        action = {"action": fit(self.action, _ACTION_SIZE)}
        return action if self.result is None else action | {"result": fit(self.result, result_size)}


@dataclass
class Run:
    """A conversation so far."""

    said: list[str] = field(default_factory=list)
    """By the user."""
    steps: list[Step] = field(default_factory=list)
    request: str = ""
    """What the user has asked since the agent last answered."""
    start: int = 0
    """How many of the steps came before that."""

    @property
    def current(self) -> list[Step]:
        return self.steps[self.start :]


def runs(messages: Messages) -> Iterator[Run]:
    """The run after each round of tool calls in OpenAI-style chat messages, as one object that grows."""
    run, is_answered, has_news = Run(), True, False
    waiting: list[Mapping[str, Any]] = []
    for message in (*messages, {}):
        role = message.get("role")
        if role in ("tool", "function"):
            run.steps.append(Step(_action(message, waiting), text_of(message.get("content"))))
            has_news = True
            continue
        if has_news:
            yield run
            has_news = False
        if role == "assistant":
            waiting = list(message.get("tool_calls") or [])
            is_answered = not waiting
        elif role == "user" and message.get("name") != NOTE_AUTHOR:
            run.said.append(text_of(message.get("content")))
            if is_answered:
                run.request, run.start, is_answered = "", len(run.steps), False
            run.request = f"{run.request}\n{run.said[-1]}".strip()


def run_of(messages: Messages) -> Run:
    return [Run(), *runs(messages)][-1]


def steps_in(listed: Any) -> list[Step]:
    """From a row's field, in the shapes in which people write steps down."""
    if isinstance(listed, str):
        listed = [line for line in listed.splitlines() if line.strip()]
    if not isinstance(listed, Sequence):
        raise UsageError("The steps are not a list; give objects with `action` and `result`.")
    return [step_in(entry) for entry in listed]


def step_in(entry: Any) -> Step:
    if isinstance(entry, str):
        action, arrow, result = entry.replace(" => ", " -> ", 1).partition(" -> ")
        return Step(action, result if arrow else None)
    if not isinstance(entry, Mapping) or not entry.keys() & {*_ACTION_NAMES, *_RESULT_NAMES}:
        raise UsageError("A step has neither `action` nor `result`; give objects with both.")
    actions, results = (
        [text_of(entry[name]) for name in names if entry.get(name) is not None]
        for names in (_ACTION_NAMES, _RESULT_NAMES)
    )
    return Step(" ".join(actions), "\n".join(results) if results else None)


def fit(text: str, size: int) -> str:
    """Both ends of a text, with the secrets taken out."""
    return _fitted(excerpt(text, _SCRUBBED), size)  # cut first, or the cache would hold whole results


@lru_cache(maxsize=2048)
def _fitted(text: str, size: int) -> str:
    return excerpt(scrub(text, environment_secrets()), size)


def _action(answer: Mapping[str, Any], waiting: list[Mapping[str, Any]]) -> str:
    """Takes the call that was answered off the list. Without ids, results follow in order."""
    at = next((at for at, call in enumerate(waiting) if call.get("id") == answer.get("tool_call_id")), 0)
    call = waiting.pop(at) if waiting else answer
    function = call.get("function") or call
    arguments = text_of(function.get("arguments"))
    try:  # the same call reads the same, however it was spaced or ordered
        arguments = json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
    except (ValueError, RecursionError):
        arguments = arguments.strip()
    return f"{function.get('name') or 'tool'} {arguments}".strip()
