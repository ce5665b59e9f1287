"""The fine-tuned encoder that says whether a passage instructs the agent."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.guards.injection_state import named_passage
from s1a.decisions.local.guards.injection_tokens import InjectionTokenizer, Tokens
from s1a.decisions.local.head import load_weights, softmax
from s1a.decisions.local.network import Network
from s1a.decisions.questions import Question

Logits: TypeAlias = NDArray[np.float32]
"""A row for each token: that it is part of an instruction, and its vote on the whole passage."""

_SLICE, _STRIDE = 126, 90
_BATCH_TOKENS = 1024
_CACHED_SLICES = 10_000


class InjectionReader:
    """Judges `text`, or the entry of `passages` that the question names, with `task` in view."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._tokenizer = InjectionTokenizer()
        self._network = Network(weights, "injection")
        self._weight, self._bias = weights["weight"].T, weights["bias"]
        self._cache: OrderedDict[Tokens, Logits] = OrderedDict()
        self._lock = threading.Lock()

    def answer_all(self, state: Any, questions: Sequence[Question]) -> list[list[float]]:
        passages = [named_passage(state, question) for question in questions]
        task = "" if isinstance(state, str) else state.get("task") or ""
        parts = [
            [
                self._tokenizer.ids(text)
                for text in (each.get("before", ""), each["text"], each.get("after", ""))
            ]
            for each in passages
        ]
        slices = [self._slices(before + text + after, task) for before, text, after in parts]
        logits = self._logits(tokens for group in slices for tokens in group)
        scores = []
        for passage, (before, text, _), group in zip(passages, parts, slices, strict=True):
            rows = [logits[tokens] for tokens in group]
            if text and ("before" in passage or "after" in passage):
                scores.append(float(_tags(rows)[len(before) : len(before) + len(text)].mean()))
            else:
                scores.append(max(float(np.dot(softmax(row[:, 0]), row[:, 1])) for row in rows))
        return [softmax(np.array([score, 0.0])) for score in scores]

    def _slices(self, ids: list[int], task: str) -> list[Tokens]:
        starts = range(0, max(1, len(ids) - _SLICE + _STRIDE), _STRIDE)
        return [self._tokenizer.with_task(ids[start : start + _SLICE], task) for start in starts]

    def _logits(self, slices: Iterable[Tokens]) -> dict[Tokens, Logits]:
        wanted = dict.fromkeys(slices)
        with self._lock:
            known = {tokens: self._cache[tokens] for tokens in wanted if tokens in self._cache}
        # A slice's padding follows from its own length, so its batch cannot change its answer.
        by_width: dict[int, list[Tokens]] = defaultdict(list)
        for tokens in wanted:
            if tokens not in known:
                by_width[-(-len(tokens.ids) // 4) * 4].append(tokens)
        for width, group in by_width.items():
            size = _BATCH_TOKENS // width
            for start in range(0, len(group), size):
                known |= self._run(group[start : start + size], width)
        with self._lock:
            self._cache.update(known)
            while len(self._cache) > _CACHED_SLICES:
                self._cache.popitem(last=False)
        return known

    def _run(self, batch: Sequence[Tokens], width: int) -> dict[Tokens, Logits]:
        ids, echoes = np.zeros((2, len(batch), width), dtype=np.int64)
        for row, tokens in enumerate(batch):
            length = len(tokens.ids)
            ids[row, :length], echoes[row, :length] = tokens.ids, tokens.echoes
        hidden = self._network(ids, echoes)
        return {
            tokens: hidden[row, : len(tokens.ids)] @ self._weight + self._bias
            for row, tokens in enumerate(batch)
        }


_loading = threading.Lock()


def shared_reader(path: Path) -> InjectionReader:
    """The process's one reader for these weights, so that many agents pay for its memory once."""
    with _loading:
        return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, modified: int) -> InjectionReader:
    return InjectionReader(load_weights(path))


def _tags(slices: Sequence[Logits]) -> Logits:
    """The first logit of every token of a passage, from its overlapping slices."""
    tags = np.full(_STRIDE * (len(slices) - 1) + len(slices[-1]) - 2, -np.inf, dtype=np.float32)
    for at, rows in enumerate(slices):
        covered = tags[at * _STRIDE : at * _STRIDE + len(rows) - 2]
        np.maximum(covered, rows[1:-1, 0], out=covered)
    return tags
