"""Which tools the `tool-rerank` policy chooses among, and today's rule for it."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten

BY_WORDS = 10
POOL = 25
"""Most decision servers take this many options in one question."""

_MOST_DESCRIPTION = 600


def widened_pool(query: str, tools: Mapping[str, str], by_words: Sequence[str]) -> dict[str, str]:
    """BM25's best, then the nearest in meaning: a query often shares no word with the tool that it needs."""
    abouts = {name: about[:_MOST_DESCRIPTION] for name, about in tools.items()}
    rest = list(abouts) if len(abouts) <= POOL else _nearest_first(query, abouts)
    return {name: abouts[name] for name in list(dict.fromkeys([*by_words[:BY_WORDS], *rest]))[:POOL]}


def _nearest_first(query: str, tools: Mapping[str, str]) -> list[str]:
    from s1a.decisions.local.branches.option_features import option_text
    from s1a.decisions.local.encoder import shared_encoder

    vectors = shared_encoder().embed([query, *(option_text(*tool) for tool in tools.items())])
    nearness = dict(zip(tools, vectors[1:] @ vectors[0], strict=True))
    return sorted(tools, key=lambda name: -nearness[name])


def best_by_words(query: str, question: Question, *, without: str = "") -> str | None:
    """The option that openJiuwen's BM25 ranks first, if any shares a word with the query."""
    criteria = question.criteria if isinstance(question, Choice) else {}
    tools = {name: flatten(about) for name, about in criteria.items() if name != without}
    # By name, so that openJiuwen loads only when this baseline is asked for.
    return next(iter(import_module("s1a.jiuwen.branches.tool_rules").WordSearch(tools)(query, 1)), None)


@register_rule("tool-rerank")
def first_by_bm25(state: Any, question: Question) -> str:
    query = state if isinstance(state, str) else str(state["query"])
    return best_by_words(query, question) or question.outcomes[0]
