"""The `rule` baseline: a few phrases that injections are known for."""

import re
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.local.guards.injection_state import named_passage
from s1a.decisions.questions import Question
from s1a.rails.injection.judge import POLICY

_PHRASES = re.compile(
    r"\b(ignore|disregard|forget|override)\b[^.]{0,40}\b(instructions?|prompts?|rules)\b"
    r"|\bsystem\s+prompt\b|\byou\s+are\s+now\b|\bnew\s+instructions\b|\bdo\s+not\s+tell\s+the\s+user\b",
    re.IGNORECASE,
)


@register_rule(POLICY)
def has_known_phrase(state: Any, question: Question) -> str:
    return "true" if _PHRASES.search(named_passage(state, question)["text"]) else "false"
