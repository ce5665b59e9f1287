"""What the severity questions are asked about: one turn of an agent, and a little of what led to it."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from s1a.decisions.excerpts import excerpt
from s1a.decisions.text import to_json
from s1a.rails.scrub import scrub

# In bytes. Together they hold a state to about 3,000 tokens.
_GOAL, _REPLY, _MESSAGE, _TOOL = 700, 300, 500, 60
_ARGUMENTS, _RESULTS, _ERROR = 700, 2200, 300
_EARLIER_ARGUMENTS, _EARLIER_RESULT = 160, 420
_CALLS_SHOWN, _EARLIER_SHOWN, _TURNS_COMPARED = 4, 5, 20
# Secrets are sought in far more than is kept, so that a cut cannot leave half of one behind.
_SCRUBBED = 40_000


@dataclass(frozen=True)
class ToolUse:
    tool: str
    arguments: str
    result: str
    raised: bool = False
    """The tool threw, and `result` is its error."""


class History:
    """Takes one conversation turn by turn, and gives each turn's state with the secrets taken out."""

    def __init__(self, clean: Callable[[str], str] = scrub) -> None:
        self.goal = ""
        self.iteration = 0
        self._clean = clean
        self._reply = ""
        self._earlier: deque[tuple[int, dict[str, Any]]] = deque(maxlen=_EARLIER_SHOWN)
        self._rounds: deque[bytes] = deque(maxlen=_TURNS_COMPARED)

    def hear(self, text: str) -> None:
        """The user's first words are the goal; the latest after those are kept beside it."""
        if self.goal:
            self._reply = self._fit(text, _REPLY)
        else:
            self.goal = self._fit(text, _GOAL)

    def start_afresh(self) -> None:
        """Forgets the failures that a person has seen to."""
        self._earlier.clear()
        self._rounds.clear()

    def turn(
        self,
        message: str,
        calls: Sequence[ToolUse],
        *,
        seconds: float | None = None,
        previous: str | None = None,
    ) -> dict[str, Any]:
        self.iteration += 1
        shown = sorted(calls, key=lambda call: not call.raised)[:_CALLS_SHOWN]
        results = [self._entry(call, _ARGUMENTS // len(shown), _RESULTS // len(shown)) for call in shown]
        errors = "\n".join(entry["result"] for entry in results if entry.get("raised"))
        whole = [(call.tool, call.arguments.strip(), call.result.strip()) for call in calls]
        fingerprint = hashlib.sha256(to_json(whole).encode()).digest()
        state = {
            "goal": self.goal,
            "user_reply": self._reply,
            "last_message": self._fit(message, _MESSAGE),
            "results": results,
            "error": excerpt(errors, _ERROR),
            "earlier": [{"turns_ago": self.iteration - at, **entry} for at, entry in self._earlier],
            "times_seen_before": self._rounds.count(fingerprint),
            "iteration": self.iteration,
            "elapsed_seconds": None if seconds is None else round(seconds),
            "previous_severity": previous,
        }
        self._rounds.append(fingerprint)
        for call in dict.fromkeys(shown[:1] + shown[-1:]):
            self._earlier.append((self.iteration, self._entry(call, _EARLIER_ARGUMENTS, _EARLIER_RESULT)))
        return {name: value for name, value in state.items() if name == "goal" or value not in (None, "", [])}

    def _entry(self, call: ToolUse, arguments_size: int, result_size: int) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "tool": self._fit(call.tool, _TOOL),
            "arguments": self._fit(call.arguments, arguments_size),
            "result": self._fit(call.result, result_size),
        }
        return entry | {"raised": True} if call.raised else entry

    def _fit(self, text: str, size: int) -> str:
        return excerpt(self._clean(excerpt(text, _SCRUBBED)), size)


def instances(messages: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """One state for each turn of OpenAI-style chat messages.

    A turn is an assistant message with the results of its tool calls. A tool message may carry `is_error`.
    """
    history = History()
    asked: Mapping[str, Any] = {}
    answers: list[Mapping[str, Any]] = []
    for message in (*messages, {}):
        role = message.get("role")
        if role in ("tool", "function"):
            answers.append(message)
            continue
        if answers:
            yield history.turn(text_of(asked.get("content")), _calls(asked.get("tool_calls") or [], answers))
        asked, answers = message if role == "assistant" else {}, []
        if role == "user":
            history.hear(text_of(message.get("content")))


def text_of(content: Any) -> str:
    """A message's content or a call's arguments, in whichever shape they come. Pictures are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content):
        parts = [str(part["text"]) for part in content if "text" in part]
        if parts or any(str(part["type"]).startswith("image") for part in content):
            return "\n".join(parts)
    return to_json(content)


def _calls(requests: Sequence[Mapping[str, Any]], answers: Sequence[Mapping[str, Any]]) -> list[ToolUse]:
    by_id = {request["id"]: request for request in requests if request.get("id")}
    calls = []
    for at, answer in enumerate(answers):
        request = by_id.get(answer.get("tool_call_id")) or (requests[at] if at < len(requests) else {})
        function = request.get("function") or request
        name = str(function.get("name") or answer.get("name") or "tool")
        arguments, result = text_of(function.get("arguments")), text_of(answer.get("content"))
        calls.append(ToolUse(name, arguments, result, raised=bool(answer.get("is_error"))))
    return calls
