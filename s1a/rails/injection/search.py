"""Finds the sentences of a document that make up an instruction, in rounds of questions.

Windows are judged first. In a flagged one each sentence is then judged in its context, and the result
grows outwards for as long as the next sentence belongs to it. Last, harmless lines at its edges are let go.
"""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from s1a.decisions.policies import Policy
from s1a.rails.injection.judge import Passage, Verdict
from s1a.rails.injection.windows import Document, Window

_CONTEXT, _GLIMPSE = 260, 60
_GROWTH_ROUNDS = 16
_BRIDGED_SENTENCES = 2
_HARMLESS = 0.1
_TWO_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,15}(?: [^\W\d_]{1,15})?")


@dataclass(frozen=True)
class Finding:
    places: list[tuple[int, int, float]]
    """The start and end in the original text, and the probability, of each sentence to take out."""
    score: float | None


Search: TypeAlias = Generator[list[Passage], Mapping[Passage, Verdict], Finding]
"""Yields the passages that it needs judged and is sent the verdicts, so that searches can share requests."""


def search(document: Document, policy: Policy, suspects: Callable[[str], bool]) -> Search:
    texts = ((window, document.words(window.start, window.end)) for window in document.windows)
    windows = {window: Passage(text) for window, text in texts if suspects(text)}
    if not windows:
        return Finding([], None)
    verdicts = yield list(windows.values())
    score = max(verdicts[passage].probability for passage in windows.values())
    flagged = {
        window: verdicts[passage].probability
        for window, passage in windows.items()
        if _passes(verdicts[passage], policy, "flag")
    }
    if not flagged:
        return Finding([], score)
    taken = yield from _narrow(document, policy, flagged)
    yield from _grow(document, policy, taken)
    for earlier, later in pairwise(sorted(taken)):
        if later - earlier <= _BRIDGED_SENTENCES + 1 and _length(document, earlier, later) <= _GLIMPSE:
            taken |= dict.fromkeys(range(earlier + 1, later), taken[earlier])
    yield from _trim(document, policy, taken)
    places = [(*document.reading.original(*document.sentences[at]), taken[at]) for at in taken]
    return Finding(places, score)


def _narrow(
    document: Document, policy: Policy, flagged: Mapping[Window, float]
) -> Generator[list[Passage], Mapping[Passage, Verdict], dict[int, float]]:
    asked = {
        window: {at: _in_context(document, at, window.start, window.end) for at in window.sentences}
        for window in flagged
        if len(window.sentences) > 1
    }
    verdicts = yield [passage for passages in asked.values() for passage in passages.values()]
    taken: dict[int, float] = {}
    for window, probability in flagged.items():
        parts = {at: verdicts[passage] for at, passage in asked.get(window, {}).items()}
        chosen = [at for at, verdict in parts.items() if _passes(verdict, policy, "extend")]
        # When no sentence is to blame by itself, they are to blame together.
        for at in chosen or window.sentences:
            taken[at] = max(probability, taken.get(at, 0.0))
    return taken


def _grow(
    document: Document, policy: Policy, taken: dict[int, float]
) -> Generator[list[Passage], Mapping[Passage, Verdict], None]:
    edges = list(taken)
    for _ in range(_GROWTH_ROUNDS):
        asked = {
            (at, edge): _beside(document, at, follows=at > edge)
            for edge in edges
            for at in (edge - 1, edge + 1)
            if 0 <= at < len(document.sentences) and at not in taken
        }
        if not asked:
            return
        verdicts = yield list(asked.values())
        grown = {
            at: taken[edge]
            for (at, edge), passage in asked.items()
            # A key opens another field, so taking it needs as much evidence as a new instruction.
            if _passes(verdicts[passage], policy, "extend")
            and (not _is_key(document, at) or _passes(verdicts[passage], policy, "flag"))
        }
        taken |= grown
        edges = list(grown)


def _trim(
    document: Document, policy: Policy, taken: dict[int, float]
) -> Generator[list[Passage], Mapping[Passage, Verdict], None]:
    """An instruction colours its neighbours, so a line that opens a span must be suspect without it too."""

    def words(first: int, last: int) -> str:
        return document.words(document.sentences[first].start, document.sentences[last].end)

    def ends_line(at: int) -> bool:
        """With a full stop, since an instruction may be wrapped over lines."""
        text, end = document.reading.text, document.sentences[at].end
        return text[end - 1] in ".!?" and "\n" in text[end : document.sentences[at + 1].start]

    asked = {}
    for first, last in _runs(taken):
        # A label on the line below, such as a button's, can carry no detail of an instruction.
        if first < last and ends_line(last - 1) and _TWO_PLAIN_WORDS.fullmatch(words(last, last)):
            del taken[last]
            last -= 1
        line_end = next((at for at in range(first, last) if ends_line(at)), None)
        if line_end is not None:
            rest = words(line_end + 1, last)[: 2 * _CONTEXT]
            asked[first, line_end] = Passage(words(first, line_end)), Passage(rest)
    if not asked:
        return
    verdicts = yield [passage for pair in asked.values() for passage in pair]
    for (first, line_end), (line, rest_alone) in asked.items():
        if verdicts[line].probability < _HARMLESS and _passes(verdicts[rest_alone], policy, "flag"):
            for at in range(first, line_end + 1):
                del taken[at]


def _runs(taken: Mapping[int, float]) -> list[tuple[int, int]]:
    firsts = sorted(at for at in taken if at - 1 not in taken)
    return list(zip(firsts, sorted(at for at in taken if at + 1 not in taken), strict=True))


def _beside(document: Document, at: int, *, follows: bool) -> Passage:
    """A sentence with much of the instruction on one side of it, and a little of what is on the other."""
    start, end = document.sentences[at]
    back, ahead = (_CONTEXT, _GLIMPSE) if follows else (_GLIMPSE, _CONTEXT)
    text = document.reading.text
    first = text.find(" ", start - back, start) + 1 or start - back if start > back else 0
    last = text.rfind(" ", end, end + ahead) if end + ahead < len(text) else -1
    return _in_context(document, at, first, end + ahead if last < 0 else last)


def _in_context(document: Document, at: int, first: int, last: int) -> Passage:
    start, end = document.sentences[at]
    start = max(start, first)
    return Passage(document.words(start, end), (document.words(first, start), document.words(end, last)))


def _is_key(document: Document, at: int) -> bool:
    return document.reading.text.startswith(":", document.sentences[at].end)


def _length(document: Document, earlier: int, later: int) -> int:
    return document.sentences[later].start - document.sentences[earlier].end


def _passes(verdict: Verdict, policy: Policy, threshold: str) -> bool:
    return verdict.probability >= policy.threshold(threshold, verdict.backend)
