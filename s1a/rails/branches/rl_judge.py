"""What the `rl-judge` policy is told, and its baseline. openJiuwen has no rule here: it asks a chat model."""

import re
from collections.abc import Mapping
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.texts import ends

_MOST_CHARACTERS = 4000
_PLEASED = re.compile(r"\b(thanks?|great|perfect|good|works|worked|excellent|awesome|exactly|nice)\b", re.I)
_DISPLEASED = re.compile(
    r"\b(no|not|wrong|incorrect|error|invalid|failed|fails|still|again|cannot|\w+n['’]t)\b", re.I
)


def judge_state(request: Mapping[str, Any], response: Mapping[str, Any], feedback: str) -> dict[str, str]:
    """From a chat completion's request and response, in OpenAI's form."""
    asked = [message for message in request.get("messages") or () if message.get("role") == "user"]
    choices = response.get("choices")
    reply = choices[0].get("message") or {} if choices else response.get("message") or response
    calls = [call.get("function") or call for call in reply.get("tool_calls") or ()]
    said = [_text(reply), *(f"{call.get('name')}({call.get('arguments')})" for call in calls)]
    texts = {
        "request": _text(asked[-1]) if asked else "",
        "response": "\n".join(filter(None, said)),
        "feedback": feedback or "",
    }
    return {name: ends(text, _MOST_CHARACTERS) for name, text in texts.items()}


def level_by_cue_words(feedback: str) -> int:
    pleased, displeased = len(_PLEASED.findall(feedback)), len(_DISPLEASED.findall(feedback))
    return 1 + (pleased > displeased) - (pleased < displeased)


@register_rule("rl-judge")
def count_cue_words(state: Any, question: Question) -> str:
    return str(level_by_cue_words(state if isinstance(state, str) else str(state.get("feedback") or "")))


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        return " ".join(part if isinstance(part, str) else part.get("text") or "[image]" for part in content)
    return str(content)
