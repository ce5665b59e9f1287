"""A short line as input for a linear head."""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.text import words

_WORDS_READ = 20
_BUCKETS = 4096
_HASHED_WEIGHT = 0.2
_DIGITS = re.compile(r"\d+")


def line_vectors(texts: Sequence[str], encoder: Encoder) -> NDArray[Any]:
    """Meaning, and hashed words and endings: to the encoder "saved" and "not saved" look alike."""
    starts = [" ".join(text.split()[:_WORDS_READ]) for text in texts]
    return np.hstack([encoder.embed(starts), hashed_words(starts)])


def hashed_words(texts: Sequence[str]) -> NDArray[np.float32]:
    hashed = np.zeros((len(texts), _BUCKETS), dtype=np.float32)
    for row, text in zip(hashed, texts, strict=True):
        own = words(_DIGITS.sub("0", text))
        marks = [
            *own,
            *(f"-{word[-2:]}" for word in own),
            f"end {text[-1:] in '.!'}",
            f"size {min(len(own), 9) // 3}",
        ]
        row[[zlib.crc32(mark.encode(errors="replace")) % _BUCKETS for mark in marks]] = _HASHED_WEIGHT
    return hashed
