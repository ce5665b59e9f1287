"""The baseline of the `dispatch` policy. openJiuwen has no rule here: its chat model picks."""

from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.branches.tool_rerank import best_by_words

NO_SUBAGENT = "none of these"


@register_rule("dispatch")
def first_by_bm25(state: Any, question: Question) -> str:
    task = state if isinstance(state, str) else str(state["task"])
    return best_by_words(task, question, without=NO_SUBAGENT) or NO_SUBAGENT
