"""A guess at the encoder's vector for a text, from its tokens alone, at about a hundredth of the cost."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import WIDTH, Encoder, Vectors
from s1a.decisions.local.head import load_weights
from s1a.decisions.text import repair

WEIGHTS = Path(__file__).with_name("sketch.npz")
"""Made by evals/sketch.py."""

_MOST_CHARACTERS = 300
_CACHED_TEXTS = 4096


class Sketcher:
    """Stands in for the encoder where a shortlist is made. Safe to share between threads."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._salience, self._mapping, self._offset = (
            weights[name].astype(np.float32) for name in ("salience", "mapping", "offset")
        )
        self._sketch = lru_cache(_CACHED_TEXTS)(self._draw)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._sketch(text[:_MOST_CHARACTERS]) for text in texts], np.float32).reshape(
            -1, WIDTH
        )

    def _draw(self, text: str) -> Vectors:
        """One text at a time: a larger product would start threads that then spin while Chromium works."""
        ids = self._encoder.tokenizer.encode(repair(text)).ids
        return _unit(
            _unit(self._salience[ids] @ self._encoder.token_vectors[ids]) @ self._mapping + self._offset
        )


def _unit(vector: Vectors) -> Vectors:
    return vector / math.sqrt(vector @ vector)


@cache
def sketcher_of(encoder: Encoder) -> Sketcher:
    return Sketcher(load_weights(WEIGHTS), encoder)
