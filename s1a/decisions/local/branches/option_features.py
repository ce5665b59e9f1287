"""How well a text matches each of several others, as a few numbers that hold for any subject."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.text import repair

_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_-]+")
_WINDOW_WORDS, _STRIDE_WORDS, _MOST_WINDOWS = 80, 60, 12
_MOST_CHARACTERS = 2000
_SAME_TOKEN = 0.99
_CACHED_TEXTS = 4096


def spaced(name: str) -> str:
    """An identifier as words."""
    return _JOINT.sub(" ", name)


def option_text(name: str, about: str) -> str:
    return f"{spaced(name)}: {about}" if about else spaced(name)


class Matcher:
    """`weights` has each token's `rarity`, and may have a `bend` that the recipe learnt for the vectors."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._rarity = weights["rarity"].astype(np.float32) / 255
        self._bend = weights["bend"].astype(np.float32) if "bend" in weights else None
        self._tokens = lru_cache(_CACHED_TEXTS)(self._tokenize)

    def of_options(self, query: str, options: Mapping[str, str]) -> Vectors:
        """A row for each option: its own match, and how far that stands from the best option's."""
        texts = [option_text(name, about) for name, about in options.items()]
        asked = self._encoder.embed([query])[0]
        whole = self._encoder.embed(texts)
        names = self._encoder.embed([spaced(name) for name in options])
        abouts = self._encoder.embed([about or spaced(name) for name, about in options.items()])
        meanings = [whole @ asked, names @ asked, abouts @ asked, self._bent(whole) @ self._bent(asked)]
        own = np.column_stack([*meanings, self._overlaps(query, texts)])
        return np.column_stack([own, own - own.max(axis=0)]).astype(np.float32)

    def of_document(self, query: str, document: str) -> Vectors:
        """A row for each window of the document, since the encoder reads only so far."""
        parts = document.split()
        starts = range(0, max(1, len(parts) - _WINDOW_WORDS + _STRIDE_WORDS), _STRIDE_WORDS)
        windows = [" ".join(parts[at : at + _WINDOW_WORDS]) for at in starts]
        if len(windows) > _MOST_WINDOWS:
            shared = self._overlaps(query, windows)[:, 0]
            windows = [windows[at] for at in np.argsort(-shared, kind="stable")[:_MOST_WINDOWS]]
        cosines = self._encoder.embed(windows) @ self._encoder.embed([query])[0]
        return np.column_stack([cosines, self._overlaps(query, windows)[:, :2]]).astype(np.float32)

    def _bent(self, vectors: Vectors) -> Vectors:
        bent = vectors if self._bend is None else vectors + vectors @ self._bend
        unit: Vectors = bent / np.linalg.norm(bent, axis=-1, keepdims=True)
        return unit

    def _overlaps(self, query: str, texts: Sequence[str]) -> Vectors:
        """How much of the query each text has, by near and same tokens; and the query of each text."""
        asked = self._tokens(query)
        meanings, weights = self._unit(asked), self._rarity[asked]
        nearest, covered = [], []
        for ids in map(self._tokens, texts):
            likeness = (meanings @ self._unit(ids).T).clip(min=0) ** 2
            nearest.append(likeness.max(axis=1))
            covered.append(likeness.max(axis=0) @ self._rarity[ids] / (self._rarity[ids].sum() + 1))
        near = np.array(nearest)
        # A token that every text has tells them apart no better than one that none has.
        telling = near / (near.sum(axis=0) + 0.5)
        shares = weights / (weights.sum() + 1e-3)
        columns = [
            near @ shares,
            (near > _SAME_TOKEN) @ shares,
            telling @ shares,
            (near * weights).max(axis=1),
        ]
        return np.column_stack([*columns, covered]).astype(np.float32)

    def _tokenize(self, text: str) -> NDArray[np.intp]:
        ids = self._encoder.tokenizer.encode(repair(text[:_MOST_CHARACTERS])).ids
        return np.unique(ids[1:-1] or ids)

    def _unit(self, ids: NDArray[np.intp]) -> Vectors:
        vectors = self._encoder.token_vectors[ids]
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit
