"""The cheap first stage of the injection model: a linear score over hashed words and pairs of words."""

import re
import zlib
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from s1a.decisions.local.guards.injection_tokens import plain

BUCKETS = 2**18
_WORD = re.compile(rb"[a-z0-9\x80-\xff]+|[@$:?!]")
_RUN_OF_LETTERS = re.compile(r"[a-zA-Z]{40}")


def features(text: str) -> set[int]:
    hashes = [zlib.crc32(word) for word in _WORD.findall(plain(text).lower().encode(errors="replace"))]
    pairs = {(first * 31 + second) % BUCKETS for first, second in pairwise([0, *hashes])}
    return pairs.union([word % BUCKETS for word in hashes])


class FirstStage:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._weights: list[float] = weights["ngrams"].tolist()
        self._cut = float(weights["cut"])

    def score(self, text: str) -> float:
        return sum(map(self._weights.__getitem__, features(text)))

    def suspects(self, text: str) -> bool:
        """Whether the encoder should read the text. Words run together have no n-grams to go by."""
        return self.score(text) >= self._cut or _RUN_OF_LETTERS.search(text) is not None
