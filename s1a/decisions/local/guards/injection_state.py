"""The shapes that the state of an injection question may have."""

import re
from collections.abc import Mapping
from typing import Any

from s1a.decisions.questions import Question

_PASSAGE = re.compile(r"`passages\.(\w+)`")


def named_passage(state: Any, question: Question) -> Mapping[str, str]:
    """The entry of `passages` that the question names, or else the state itself."""
    if isinstance(state, str):
        return {"text": state}
    named = _PASSAGE.search(str(question.instructions))
    passage: Mapping[str, str] = state["passages"][named[1]] if named else state
    return passage
