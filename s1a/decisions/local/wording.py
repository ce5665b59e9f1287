"""A linear reader of short texts in any language: hashed letter n-grams, beside the encoder's vector."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**17
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[+×✕✖=?€$£%*]")
_NUMBER = re.compile(r"\d+")
_DROPPED = re.compile("['’\u0300-\u036f]")


def tokens(text: str) -> list[str]:
    """Without case, accents or apostrophes, and with every number alike."""
    return _TOKEN.findall(_NUMBER.sub("0", _DROPPED.sub("", unicodedata.normalize("NFKD", text.casefold()))))


@lru_cache(maxsize=4096)
def grams(text: str, field: str = "") -> dict[int, float]:
    """Two vectors of unit length, added: one of letter n-grams and one of words and word pairs."""
    said = tokens(text)
    line = f" {' '.join(said)} "
    letters = {line[at : at + size] for size in (2, 3, 4, 5) for at in range(len(line) - size + 1)}
    phrases = {f"#{word}" for word in said} | {f"#{a} {b}" for a, b in pairwise(["^", *said, "$"])}
    vector: dict[int, float] = {}
    for group, length in ((letters, 1.0), (phrases, 0.6)) if said else ():
        for gram in sorted(group):
            bucket = _bucket(f"{field}|{gram}")
            vector[bucket] = vector.get(bucket, 0) + length / len(group) ** 0.5
    return vector


def stem_pairs(text: str) -> dict[int, float]:
    """Words that occur together at any distance, as "not" and "accept" do."""
    stems = sorted({word[:4] for word in tokens(text)[:12]})
    pairs = [f"&{stem}" for stem in stems] + [f"{a}&{b}" for a, b in combinations(stems, 2)]
    return marks(pairs, 0.6 / max(len(pairs), 1) ** 0.5)


def marks(facts: Iterable[str], strength: float = 0.4) -> dict[int, float]:
    return {_bucket(fact): strength for fact in facts}


def _bucket(feature: str) -> int:
    return zlib.crc32(feature.encode(errors="replace")) % BUCKETS


class Wording:
    """What a linear head reads: any number of sparse parts, and one dense vector."""

    def __init__(self, *parts: Mapping[int, float], dense: NDArray[np.float32]) -> None:
        self.buckets = np.array([bucket for part in parts for bucket in part], dtype=np.intp)
        self.values = np.array([value for part in parts for value in part.values()], dtype=np.float32)
        self.dense = dense


class Linear:
    def __init__(self, weights: Mapping[str, NDArray[Any]], prefix: str) -> None:
        self.classes: list[str] = weights[f"{prefix}.classes"].tolist()
        self._sparse, self._dense, self._bias = (
            weights[f"{prefix}.{name}"].astype(np.float32) for name in ("sparse", "dense", "bias")
        )

    def probabilities(self, wording: Wording) -> dict[str, float]:
        logits = wording.values @ self._sparse[wording.buckets] + wording.dense @ self._dense + self._bias
        odds = np.exp(logits.astype(np.float64) - logits.max())
        return dict(zip(self.classes, (odds / odds.sum()).tolist(), strict=True))
