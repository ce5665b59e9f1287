"""How each policy finds its instances in an episode, which is a list of OpenAI-style chat messages."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from s1a.decisions.text import flatten
from s1a.errors import UsageError
from s1a.rails import gate, severity
from s1a.rails.branches import loop, offload, stop
from s1a.rails.injection.windows import documents
from s1a.rows import Row

Messages: TypeAlias = Sequence[Mapping[str, Any]]
Finder: TypeAlias = Callable[[Messages], Iterable[Row]]
"""Gives rows of a policy's state fields, with `options` for a choice whose options vary."""

_finders: dict[str, Finder] = {"severity": severity.instances, "tool-gate": gate.instances}
_finders |= dict.fromkeys(("severity-level", "severity-action"), severity.instances)
_finders |= {"loop": loop.instances, "offload": offload.instances, "stop": stop.instances}


def register_instances(policy: str) -> Callable[[Finder], Finder]:
    def register(finder: Finder) -> Finder:
        _finders[policy] = finder
        return finder

    return register


def has_finder(policy: str) -> bool:
    return policy in _finders


def finder_for(policy: str) -> Finder:
    if policy not in _finders:
        raise UsageError(
            f"Policy {policy} has no instances in trajectories, as {', '.join(sorted(_finders))} have; "
            "give run logs or rows."
        )
    return _finders[policy]


def windows_of(text: str) -> list[str]:
    """The pieces in which the injection guard shows a text to a model."""
    return [each.words(window.start, window.end) for each in documents(text) for window in each.windows]


@register_instances("injection")
def _tool_outputs(messages: Messages) -> Iterator[Row]:
    """A row for each window, so that a label says where the instruction is."""
    task = ""
    for message in messages:
        if message.get("role") == "user":
            task = _text(message.get("content"))
        elif message.get("role") in ("tool", "function"):
            yield from ({"task": task, "text": text} for text in windows_of(_text(message.get("content"))))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(
            flatten([part.get("text") if isinstance(part, Mapping) else part]) for part in content
        )
    return flatten([content])
