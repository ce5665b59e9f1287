"""Cuts streamed text into parts to judge. Where it cuts depends on the text alone, never on its chunks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# A line that ends in a colon or the like is kept with the next, since that is what it introduces.
_END = re.compile(r"(?:[.!?][\"')*]*(?=\s)|[。！？]|[^\s:=,`*(\[{\\](?<!\bis)[`*]*(?=[ \t\r]*\n))\s*(?=\S)")
_SHORTEST, _LONGEST, _LOOK_AHEAD = 16, 300, 120


@dataclass(frozen=True)
class Part:
    text: str
    ahead: str = ""
    """After a cut in the middle of a sentence, some of what follows."""


class Sentences:
    """Never cuts where one of the `secrets` may have begun."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = [squeezed(each) for each in secrets]
        self._held = ""

    def feed(self, text: str) -> Iterator[Part]:
        self._held += text
        while part := self._next():
            self._held = self._held[len(part.text) :]
            yield part

    def rest(self) -> Iterator[Part]:
        held, self._held = self._held, ""
        if held:
            yield Part(held)

    def _next(self) -> Part | None:
        window = self._held[: _LONGEST + _LOOK_AHEAD]
        for end in _END.finditer(window, _SHORTEST):
            text = window[: end.end()]
            if not self._may_go_on(text):
                return Part(text)
        if len(window) < _LONGEST + _LOOK_AHEAD:
            return None
        cut = window.rfind(" ", _LONGEST // 2, _LONGEST) + 1 or _LONGEST
        return Part(window[:cut], window[cut:])

    def _may_go_on(self, text: str) -> bool:
        tail = squeezed(text)
        return any(
            tail.endswith(secret[:length])
            for secret in self._secrets
            for length in range(1, min(len(secret), len(tail) + 1))
        )


def squeezed(text: str) -> str:
    """Only its letters and digits, so that spelling a secret out does not hide it."""
    return re.sub(r"[\W_]", "", text).casefold()
