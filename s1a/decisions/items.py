"""One request about many things: the state holds them under `items`, and each question names its own."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from s1a.decisions.questions import Question

_NAMED = re.compile(r"Look only at `items\.(\w+)`")


def about(key: str, question: Question) -> Question:
    return replace(question, instructions=f"Look only at `items.{key}`. {question.instructions}")


def item_of(state: Any, question: Question) -> Mapping[str, Any]:
    """The state as it would be if the question were asked alone."""
    named = _NAMED.match(str(question.instructions))
    return {**state, **state["items"][named[1]]} if named else {**state}
