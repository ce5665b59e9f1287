"""What the `retry` policy is told about a failed tool call, and today's rule for it."""

import re
from importlib import import_module
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.texts import ends

RETRY, BACKOFF, REPAIR_ARGS, GIVE_UP = "retry", "backoff", "repair_args", "give_up"

_MOST_READ, _MOST_ERROR, _MOST_OUTPUT = 20_000, 400, 2000
_FRAME = re.compile(r'File "[^"\n]+", line \d+')
_RAISED = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception)\b.*|(?<=\.)[A-Z]\w+: .*)", re.MULTILINE)
_STATUS = re.compile(
    r"(?:\bHTTP(?:/[\d.]+)?|status|code|error)[\W_]{0,4}([45]\d\d)\b|^\W{0,3}([45]\d\d)\b", re.IGNORECASE
)
_WAIT = re.compile(
    r"(?:retry[- _]after|(?:retry|again|available|resets?|back) in|wait)\W{0,4}(\d{1,6}(?:\.\d+)?) ?([a-z]*)",
    re.IGNORECASE,
)
_SECONDS = {"ms": 0.001, "mil": 0.001, "m": 60, "min": 60, "h": 3600, "hou": 3600, "day": 86_400}


def retry_state(tool: str, text: str) -> dict[str, Any]:
    """Of a traceback, `error` is the exception that ended it, and `output` keeps the rest."""
    text = ends(text.strip(), _MOST_READ)
    raised = _RAISED.findall(text) if _FRAME.search(text) else []
    error = ends(raised[-1] if raised else text, _MOST_ERROR)
    state = {"tool": tool, "error": error}
    if found := _STATUS.search(error):
        state["status"] = f"HTTP {found[1] or found[2]}"
    if error != text:
        state["output"] = ends(text, _MOST_OUTPUT)
    return state


def stated_wait(text: str) -> float:
    """The seconds that an error asks its caller to wait, or 0."""
    found = _WAIT.search(text[:_MOST_READ])
    return float(found[1]) * _SECONDS.get(found[2].lower()[:3], 1) if found else 0.0


@register_rule("retry")
def retry_on_transport_words(state: Any, question: Question) -> str:
    """What openJiuwen does not retry goes back to the chat model, which is free to change the arguments."""
    text = state if isinstance(state, str) else state.get("output") or state["error"]
    # By name, so that openJiuwen loads only when this baseline is asked for.
    return RETRY if import_module("s1a.jiuwen.branches.tool_rules").is_retryable(text) else REPAIR_ARGS
