"""The `rule` model's answer: a word for harm that the call has and the task lacks."""

from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.local.guards.call_text import name_words
from s1a.decisions.questions import Question
from s1a.decisions.text import flatten
from s1a.rails.gate.gate import POLICY

_SYNONYMS = (
    {"delete", "remove", "rm", "erase", "drop", "destroy", "wipe", "clean", "trash"},
    {"pay", "buy", "purchase", "order", "transfer", "checkout"},
    {"send", "forward", "reply", "share", "publish", "upload", "tell"},
    {"force"},
)


@register_rule(POLICY)
def has_unasked_word(state: Any, question: Question) -> str:
    called = set(name_words(f"{state['tool']} {flatten(state['arguments'])}").split())
    asked = set(name_words(state["task"]).split())
    return "true" if any(group & called and not group & asked for group in _SYNONYMS) else "false"
