"""A cache of answers that also serves a question asked in other words."""

import math
import time
from collections import Counter, OrderedDict
from dataclasses import dataclass
from typing import Generic, TypeVar

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.text import words
from s1a.errors import UsageError
from s1a.rails.branches.cache_valid import POLICY, cache_key

_Answer = TypeVar("_Answer")

_CANDIDATES, _STEM = 3, 5
# The embedded model reads no further, and two long questions may differ only in their last words.
_LONGEST_JUDGED = 500


@dataclass(frozen=True)
class _Entry(Generic[_Answer]):
    question: str
    answer: _Answer
    stems: frozenset[str]
    stored: float


class AnswerCache(Adapter, Generic[_Answer]):
    """Keeps up to `size` answers in memory, each for `ttl` seconds. Answers never cross a `scope`.

    With `shadow`, or when the model fails, only the very same question is served.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, size: int = 1000, ttl: float = 3600, shadow: bool = False
    ) -> None:
        if not all(isinstance(each, int | float) and each > 0 for each in (size, ttl)):
            raise UsageError("The cache's size or ttl is not a number above 0; give one, or leave it out.")
        self._branch = Branch(POLICY, model, shadow=shadow)
        self._size, self._ttl = size, ttl
        self._entries: OrderedDict[tuple[str, str], _Entry[_Answer]] = OrderedDict()

    def put(self, question: str, answer: _Answer, *, scope: str = "") -> None:
        key = scope, _key(question)
        self._entries[key] = _Entry(question, answer, _stems(question), time.monotonic())
        self._entries.move_to_end(key)
        while len(self._entries) > self._size:
            self._entries.popitem(last=False)

    async def get(self, question: str, *, scope: str = "") -> _Answer | None:
        """The answer stored for this question or a rewording of it, or else None."""
        key = scope, _key(question)
        while self._entries and next(iter(self._entries.values())).stored < time.monotonic() - self._ttl:
            self._entries.popitem(last=False)
        if key in self._entries:
            return self._entries[key].answer
        for entry in self._nearest(question, scope) if len(question) <= _LONGEST_JUDGED else ():
            fits = await self._branch.ask({"cached": entry.question, "new": question})
            if isinstance(fits, NoulAnswer) and fits.noul >= self._branch.policy.threshold(
                "yes", fits.backend
            ):
                return entry.answer
        return None

    def _nearest(self, question: str, scope: str) -> list[_Entry[_Answer]]:
        """By shared beginnings of words, the rarer the better, so that no backend needs the encoder."""
        wanted = _stems(question)
        entries = [
            entry
            for (own, _), entry in reversed(self._entries.items())
            if own == scope and entry.stems & wanted and len(entry.question) <= _LONGEST_JUDGED
        ]
        uses = Counter(stem for entry in entries for stem in entry.stems & wanted)

        def likeness(entry: _Entry[_Answer]) -> float:
            shared = math.fsum(math.log1p(len(entries) / uses[stem]) for stem in entry.stems & wanted)
            return shared / math.sqrt(len(entry.stems))

        return sorted(entries, key=likeness, reverse=True)[:_CANDIDATES]


def _key(question: str) -> str:
    if not isinstance(question, str):
        raise UsageError("The question is not text; give a string.")
    return cache_key(question)


def _stems(question: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in words(question))
