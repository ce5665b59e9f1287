"""Cuts a text into sentences, which can be quarantined, and windows of sentences, which are judged."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from s1a.rails.injection.disguises import tag_messages, undisguise
from s1a.rails.injection.layout import INLINE_BREAK, unfolded, without_syntax
from s1a.rails.injection.reading import Reading

_LONGEST_SENTENCE = 320
_SHORT_WINDOW = 130
_LONG_WINDOW = 280
_OVERLAP = 80

_BOUNDARY = re.compile(
    rf":?[\n\r\u2028\u2029]|{INLINE_BREAK}|(?:(?<=[.!?])|(?<=[.!?][\"')”]))\s(?=\s*+[^a-z])|(?<=[。！？])"
    r"|(?<=[a-z]{2}[.!?])(?=[A-Z][a-zA-Z]+[ :,])"
)
_SPACES = re.compile(rf"[^\S\n]+|{INLINE_BREAK}")
_PLAIN_LABEL = re.compile(r"(?:[A-Za-z0-9(),']{2,19}(?: |\Z)){1,8}")


class Range(NamedTuple):
    start: int
    end: int


class Window(NamedTuple):
    start: int
    end: int
    sentences: range
    """Indexes of the sentences that it holds, in whole or, for the first, in part."""


@dataclass(frozen=True)
class Document:
    """A text as the model reads it. A "sentence" is also a field, a label or a piece of a long run."""

    reading: Reading
    sentences: list[Range]
    windows: list[Window]

    def words(self, start: int, end: int) -> str:
        text = self.reading.text[start:end]
        if "\n" not in text and "  " not in text and text.isascii():
            return text
        return re.sub(r" *\n\s*", "\n", re.sub(" +", " ", _SPACES.sub(" ", text)))


def documents(text: str) -> list[Document]:
    """The text itself, then any message that is hidden in it."""
    if _PLAIN_LABEL.fullmatch(text):
        # Pages have hundreds of these, with nothing in them to undo or to cut.
        return [Document(Reading(text), [Range(0, len(text))], [Window(0, len(text), range(1))])]
    found = []
    for raw in (Reading(text), *tag_messages(text)):
        reading = unfolded(undisguise(without_syntax(raw)))
        sentences = list(_sentences(reading.text))
        found.append(Document(reading, sentences, list(_windows(reading.text, sentences))))
    return found


def _sentences(text: str) -> Iterator[Range]:
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        yield from _pieces(text, start, boundary.start())
        start = boundary.end()
    yield from _pieces(text, start, len(text))


def _pieces(text: str, start: int, end: int) -> Iterator[Range]:
    while start < end:
        cut = end
        if end - start > _LONGEST_SENTENCE:
            earliest, latest = start + _SHORT_WINDOW, start + _LONG_WINDOW
            places = (text.rfind(mark, earliest, latest) + 1 for mark in (". ", ", ", " "))
            cut = next(filter(None, places), latest)
        piece = text[start:cut]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield Range(first, first + len(stripped))
        start = cut


def _windows(text: str, sentences: list[Range]) -> Iterator[Window]:
    first = size = 0
    for at, sentence in enumerate(sentences):
        size += sentence.end - sentence.start + 1
        if at + 1 == len(sentences) or _ends_window(text, sentence, sentences[at + 1], size):
            start, lead = _overlap(text, sentences, first)
            yield Window(start, sentence.end, range(lead, at + 1))
            first, size = at + 1, 0


def _ends_window(text: str, sentence: Range, following: Range, size: int) -> bool:
    gap = text[sentence.end : following.start]
    runs_on = gap.startswith(":") or (INLINE_BREAK in gap and "\n" not in gap)
    grown = size + following.end - following.start
    if grown > _LONG_WINDOW + _SHORT_WINDOW * (runs_on or size < _OVERLAP):
        return True
    if size < _SHORT_WINDOW or runs_on:
        return False
    # Borders depend on the words, not on their position, so an edit moves only the borders next to it.
    words = text[sentence.start : sentence.end]
    ends_paragraph = "\n" in gap and sentence.end - text.rfind("\n", 0, sentence.start) > _SHORT_WINDOW
    return (ends_paragraph and words[-1] in ".!?") or zlib.crc32(words.encode(errors="replace")) % 3 == 0


def _overlap(text: str, sentences: list[Range], first: int) -> tuple[int, int]:
    """Where a window starts reading, so that an instruction across a border is seen whole."""
    lead, used = first, 0
    while lead > 0:
        earlier = sentences[lead - 1]
        used += earlier.end - earlier.start + 1
        if used > _OVERLAP:
            if lead == first and text[earlier.end - 1] not in ".!?。":
                start = earlier.end - _OVERLAP
                return text.find(" ", start, earlier.end) + 1 or start, lead - 1
            break
        lead -= 1
    return sentences[lead].start, lead
