"""A small network over the bags of words of a task, a call and its facts. It is blind to word order."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.guards.injection_tokens import END, Tokens

BAGS = 5
WORD_LENGTH = 12


def bags(tokens: Tokens) -> list[tuple[int, int]]:
    """Each word as a number, and the bag that it goes in.

    The bags: the task, the facts, the call, and what each of task and call shares with the other.
    """
    found, side = [], 0
    for token, is_shared in zip(tokens.ids[1:], tokens.echoes[1:], strict=True):
        if token == END:
            side = min(side + 1, 2)
        else:
            found += [(token, side), *[(token, 3 + side // 2)] * is_shared]
    return found


class CallBag:
    def __init__(self, weights: Mapping[str, NDArray[Any]], word_vectors: NDArray[Any]) -> None:
        self._weights = {name.removeprefix("bag."): each for name, each in weights.items() if "bag." in name}
        self._word_vectors = word_vectors

    def logits(self, tokens: Tokens) -> NDArray[Any]:
        pooled = np.zeros((BAGS, len(self._weights["project.bias"])), dtype=np.float32)
        for row, bag in bags(tokens):
            pooled[bag] = np.maximum(pooled[bag], self._vector(row))
        task, call = pooled[0], pooled[2]
        inputs = np.concatenate([pooled.ravel(), task * call, np.maximum(call - task, 0)])
        return self._linear("outer", np.maximum(self._linear("inner", inputs), 0))

    def _vector(self, row: int) -> Any:
        centred = self._word_vectors[row] - self._weights["centre"]
        return self._linear("project", centred * (WORD_LENGTH / np.linalg.norm(centred)))

    def _linear(self, name: str, inputs: NDArray[Any]) -> NDArray[Any]:
        outputs: NDArray[Any] = self._weights[f"{name}.weight"] @ inputs + self._weights[f"{name}.bias"]
        return outputs
