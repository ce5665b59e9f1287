"""Reads words as senses that languages share: what holds for "only necessary" holds for "nur nötige"."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any, TypeAlias

from numpy.typing import NDArray

from s1a.decisions.local.wording import marks, tokens

Reading: TypeAlias = Sequence[tuple[str, ...]]
"""The senses of each word of a text."""

_MOST_WORDS = 24
_LONGEST_WORD = 40


class Senses:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        """A stem has a space at each end where the word must end. Weights without stems know no senses."""
        self._by_stem: dict[str, str] = dict(weights["senses"].tolist()) if "senses" in weights else {}
        self._longest = max(map(len, self._by_stem), default=0)
        self._of_word = lru_cache(maxsize=8192)(self._find)

    def read(self, text: str) -> Reading:
        return [self._of_word(word[:_LONGEST_WORD]) for word in tokens(text)[:_MOST_WORDS]]

    def _find(self, word: str) -> tuple[str, ...]:
        """Where stems overlap, the first and longest counts."""
        line, found, at = f" {word} ", [], 0
        while at < len(line):
            for end in range(min(len(line), at + self._longest), at, -1):
                if sense := self._by_stem.get(line[at:end]):
                    found.append(sense)
                    at = end - 1
                    break
            at += 1
        return tuple(found)


def sense_marks(words: Reading, strength: float) -> dict[int, float]:
    """The senses alone, in twos, in their order and as a whole, with how many words they leave out."""
    row = [sense for senses in words for sense in senses]
    kinds, unread = sorted(set(row)), min(words.count(()), 3)
    facts = [f"~{kind}" for kind in kinds] + [f"~{kind} {unread}" for kind in kinds]
    facts += [f"~{a}~{b}" for a, b in combinations(kinds, 2)]
    facts += [f"~{a}>{b}" for a, b in pairwise(["^", *row, "$"])]
    return marks([*facts, f"~{kinds} {min(unread, 1)}", f"~unread {unread}"], strength) if row else {}
