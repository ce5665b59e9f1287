"""A rewritten text that remembers where each of its parts stood in the original."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class _Edit(NamedTuple):
    start: int
    end: int
    old_start: int
    old_end: int


@dataclass(frozen=True)
class Reading:
    text: str
    rewrites: tuple[list[_Edit], ...] = ()

    @classmethod
    def standing_for(cls, text: str, start: int, end: int) -> "Reading":
        """A text of which every part leads back to the whole of `start:end`."""
        return cls(text, ([_Edit(0, len(text), start, end)],))

    def sub(self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str]) -> "Reading":
        pieces: list[str] = []
        edits: list[_Edit] = []
        copied = shift = 0
        for match in pattern.finditer(self.text):
            new = replacement if isinstance(replacement, str) else replacement(match)
            if new == match[0]:
                continue
            start, end = match.span()
            pieces += (self.text[copied:start], new)
            edits.append(_Edit(start + shift, start + shift + len(new), start, end))
            shift += len(new) - (end - start)
            copied = end
        if not edits:
            return self
        return Reading("".join(pieces) + self.text[copied:], (*self.rewrites, edits))

    def original(self, start: int, end: int) -> tuple[int, int]:
        """The smallest part of the original that `text[start:end]` came from."""
        for edits in reversed(self.rewrites):
            if at := bisect_right(edits, start, key=lambda edit: edit.start):
                edit = edits[at - 1]
                start = edit.old_start if start < edit.end else edit.old_end + start - edit.end
            if at := bisect_left(edits, end, key=lambda edit: edit.start):
                edit = edits[at - 1]
                end = edit.old_end + max(0, end - edit.end)
        return start, end
