"""What the `rerank` policy is told, and its baseline. openJiuwen has no rule here: it asks a chat model."""

from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.decisions.text import words

_MOST_QUERY, _MOST_DOCUMENT = 2000, 20_000
_SHORTEST_WORD = 4


def rerank_state(query: str, document: str, instruction: str = "") -> dict[str, str]:
    state = {"query": query[:_MOST_QUERY], "document": document[:_MOST_DOCUMENT]}
    return state | ({"instruction": instruction} if instruction else {})


def shared_words(query: str, document: str) -> float:
    """The share of the query's longer words that the document has."""
    wanted = {word for word in words(query) if len(word) >= _SHORTEST_WORD} or set(words(query))
    return len(wanted.intersection(words(document))) / (len(wanted) or 1)


@register_rule("rerank")
def level_by_shared_words(state: Any, question: Question) -> str:
    share = shared_words(str(state["query"]), str(state["document"]))
    return question.outcomes[-1 if share >= 1 / 3 else 1 if share else 0]
