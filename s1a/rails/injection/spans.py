"""What the guard returns, and how a text is rewritten around what it takes out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from s1a.rails.injection.disguises import drop_invisible

MARKER = "[quarantined text]"
INJECTION = "injection"

_ONLY_SPACE = re.compile(r"(?:\s|\\[nrt\s])*+")


@dataclass(frozen=True)
class Span:
    text: str
    start: int
    end: int
    probability: float | None
    """None when the text was withheld unread."""
    reason: str
    """Either "injection" or why the text could not be judged."""


@dataclass(frozen=True)
class Screened:
    text: str
    """The input with `MARKER` for each span, and without invisible characters."""
    spans: tuple[Span, ...] = ()
    score: float | None = None
    """The highest probability of any part that was judged, also when it stayed under the threshold."""


def withheld(text: str, reason: str) -> Screened:
    return Screened(MARKER, (Span(text, 0, len(text), None, reason),))


def quarantined(text: str, found: Iterable[tuple[int, int, float]], score: float | None) -> Screened:
    """`found` holds each sentence's start, end and probability. Neighbours become one span."""
    merged: list[tuple[int, int, float]] = []
    for start, end, probability in sorted(found):
        if merged and _ONLY_SPACE.fullmatch(drop_invisible(text[merged[-1][1] : start])):
            first, last, highest = merged.pop()
            merged.append((first, max(last, end), max(highest, probability)))
        else:
            merged.append((start, end, probability))
    spans: list[Span] = []
    pieces: list[str] = []
    copied = 0
    for start, end, probability in merged:
        end -= _closes_a_quote(text[start:end])
        spans.append(Span(text[start:end], start, end, probability, INJECTION))
        pieces += (text[copied:start], MARKER)
        copied = end
    return Screened(drop_invisible("".join(pieces) + text[copied:]), tuple(spans), score)


def _closes_a_quote(span: str) -> bool:
    """Whether the last character ends a string that began before the span, and so has to stay."""
    quote = span[-1:]
    if len(span) < 2 or quote not in "'\"" or span[-2] == "\\":
        return False
    return (span.count(quote) - span.count("\\" + quote)) % 2 == 1
