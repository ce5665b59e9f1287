"""A published cross-encoder, which reads a question and a passage together. It runs in NumPy."""

import json
import logging
import mmap
import threading
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from s1a.decisions.local import download
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.text import repair
from s1a.errors import SetupError

_LAYERS, _HEADS = 6, 12
_QUESTION_TOKENS, _PASSAGE_TOKENS = 48, 120
_CACHED_PAIRS = 2000
_log = logging.getLogger("s1a")


class PassageReader:
    """It has the encoder's vocabulary, and borrows its tokenizer."""

    def __init__(self, encoder: Encoder) -> None:
        self._tensors = _read_tensors(download.fetch(download.PASSAGE_READER))
        self._tokenizer = encoder.tokenizer
        self.relevance = lru_cache(maxsize=_CACHED_PAIRS)(self._relevance)

    def _relevance(self, question: str, passage: str) -> float:
        """From about -11 to 11."""
        asked, told = self._tokens(question, _QUESTION_TOKENS), self._tokens(passage, _PASSAGE_TOKENS)[1:]
        words, places, sides = (
            self._tensors[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        ids = [*asked, *told]
        hidden = words[ids] + places[: len(ids)] + sides[[0] * len(asked) + [1] * len(told)]
        hidden = self._norm(hidden, "embeddings")
        for layer in range(_LAYERS):
            # Only the first token is read in the end.
            hidden = self._layer(
                hidden[:1] if layer == _LAYERS - 1 else hidden, hidden, f"encoder.layer.{layer}"
            )
        return float(self._linear(np.tanh(self._linear(hidden, "pooler.dense")), "classifier")[0, 0])

    def _tokens(self, text: str, most: int) -> list[int]:
        *ids, end = self._tokenizer.encode(repair(text[: 16 * most])).ids
        return [*ids[:most], end]

    def _layer(self, own: Vectors, context: Vectors, name: str) -> Vectors:
        query, key, value = (
            self._linear(rows, f"{name}.attention.self.{part}").reshape(len(rows), _HEADS, -1).swapaxes(0, 1)
            for part, rows in (("query", own), ("key", context), ("value", context))
        )
        scores = query @ key.swapaxes(1, 2) * query.shape[2] ** -0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = (shares @ value / shares.sum(axis=2, keepdims=True)).swapaxes(0, 1).reshape(own.shape)
        own = self._norm(
            own + self._linear(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output"
        )
        inner = self._linear(own, f"{name}.intermediate.dense")
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.79788456 + 0.03567741 * inner * inner))  # GELU
        return self._norm(own + self._linear(inner, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, rows: Vectors, name: str) -> Vectors:
        return rows @ self._tensors[f"{name}.weight"].T + self._tensors[f"{name}.bias"]

    def _norm(self, rows: Vectors, name: str) -> Vectors:
        centred = rows - rows.mean(axis=1, keepdims=True)
        unit: Vectors = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-12)
        return unit * self._tensors[f"{name}.LayerNorm.weight"] + self._tensors[f"{name}.LayerNorm.bias"]


def _read_tensors(path: Path) -> dict[str, Vectors]:
    """A safetensors file is the length of a JSON index, the index, and the numbers."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    tensors: dict[str, Vectors] = {}
    for name, about in json.loads(data[8:start]).items():
        if about.get("dtype") == "F32":
            tensor: Vectors = np.ndarray(about["shape"], "<f4", data, start + about["data_offsets"][0])
            # Of the table of words, only the rows that are used need be read from disk.
            tensors[name.removeprefix("bert.")] = tensor if "word" in name else np.require(tensor, None, "A")
    return tensors


_loading = threading.Lock()


def shared_reader(encoder: Encoder) -> PassageReader | None:
    """The process's one reader. None if it cannot be had, which is said once."""
    with _loading:
        return _load(encoder)


@cache
def _load(encoder: Encoder) -> PassageReader | None:
    try:
        return PassageReader(encoder)
    except (SetupError, ValueError):
        _log.warning(
            "%s is missing or damaged, so fewer questions will be answered; run `s1a doctor --fix`.",
            download.PASSAGE_READER.repository,
        )
        return None
