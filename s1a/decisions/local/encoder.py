"""The frozen sentence encoder that the embedded heads read text with."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from s1a.decisions.local import download
from s1a.decisions.local.network import WIDTH, Network, Vectors
from s1a.decisions.local.vector_store import VectorStore
from s1a.decisions.text import repair
from s1a.errors import SetupError
from s1a.settings import load_settings

__all__ = ["MAX_TOKENS", "WIDTH", "Encoder", "Vectors", "load_tokenizer", "shared_encoder"]

MAX_TOKENS = 128
_MAX_CHARACTERS = MAX_TOKENS * 16
_CACHED_TEXTS = 8000  # about 15 MB when full; older ones come back from the store on disk
_BATCH_TOKENS = 2048
# A run costs as much as ten tokens do, so texts of nearly one length share it.
_WIDTH_STEP = 4


class Encoder:
    """Gives a unit vector for the first `MAX_TOKENS` tokens of a text. Safe to share between threads."""

    def __init__(self, store: VectorStore | None = None) -> None:
        self._store = store
        self._network = Network()
        self.token_vectors = self._network.words
        self.tokenizer = load_tokenizer()
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self._cache: OrderedDict[str, Vectors] = OrderedDict()
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text. A row does not depend on the other texts or on the cache."""
        keys = [text[:_MAX_CHARACTERS] for text in texts]
        with self._lock:
            known = {key: self._cache[key] for key in keys if key in self._cache}
        if missing := [key for key in dict.fromkeys(keys) if key not in known]:
            known |= self._recall_or_encode(missing)
        with self._lock:
            for key, vector in known.items():
                self._cache[key] = vector
                self._cache.move_to_end(key)
            while len(self._cache) > _CACHED_TEXTS:
                self._cache.popitem(last=False)
        return np.array([known[key] for key in keys], dtype=np.float32).reshape(len(keys), WIDTH)

    def _recall_or_encode(self, texts: Sequence[str]) -> dict[str, Vectors]:
        stored = self._store.get(texts) if self._store else {}
        encoded = self._encode([text for text in texts if text not in stored])
        if self._store:
            self._store.put(encoded)
        return stored | encoded

    def _encode(self, texts: Sequence[str]) -> dict[str, Vectors]:
        # A text's padding follows from its own length, so its batch cannot change its vector.
        by_width: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text in texts:
            ids = self.tokenizer.encode(repair(text)).ids
            ids += [0] * (-len(ids) % _WIDTH_STEP)
            by_width[len(ids)].append((text, ids))
        vectors = {}
        for width, group in by_width.items():
            size = _BATCH_TOKENS // width
            for start in range(0, len(group), size):
                batch = group[start : start + size]
                rows = self._run(np.array([ids for _, ids in batch], dtype=np.int64))
                vectors.update({text: row.copy() for (text, _), row in zip(batch, rows, strict=True)})
        return vectors

    def _run(self, ids: NDArray[np.int64]) -> Vectors:
        pooled = (self._network(ids) * (ids != 0)[..., None]).sum(axis=1)
        unit: Vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return unit


def load_tokenizer() -> Tokenizer:
    path = download.fetch(download.TOKENIZER)
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # the library has no error class of its own
        raise SetupError("The encoder's files are damaged; run `s1a doctor --fix`.") from error


_loading = threading.Lock()


def shared_encoder() -> Encoder:
    """The process's one encoder, so that many agents pay for its memory and its cache once."""
    with _loading:
        return _load()


@cache
def _load() -> Encoder:
    name = f"vectors-{download.REVISION[:8]}-{MAX_TOKENS}.sqlite"
    return Encoder(VectorStore(load_settings().cache / name))
