"""The `cache-valid` policy: may the answer to one question be served for another?"""

from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question

POLICY = "cache-valid"


def cache_key(question: str) -> str:
    """Signs stay, because "2+2" is not "2*2", and "C++" is not "C"."""
    return " ".join(question.casefold().split()).rstrip("?. ")


@register_rule(POLICY)
def same_text(state: Any, question: Question) -> str:
    return "true" if cache_key(str(state["cached"])) == cache_key(str(state["new"])) else "false"
