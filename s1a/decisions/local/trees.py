"""Gradient-boosted trees, read with NumPy alone. evals/trees.py fits them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Trees:
    """All trees share one table of nodes, in which a leaf is its own child."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], prefix: str) -> None:
        self._roots, self._feature, self._children = (
            weights[f"{prefix}.{name}"].astype(np.intp) for name in ("roots", "feature", "children")
        )
        self._cut, self._value = weights[f"{prefix}.cut"], weights[f"{prefix}.value"]
        self._base, self._depth = float(weights[f"{prefix}.base"]), int(weights[f"{prefix}.depth"])

    def logits(self, features: Any) -> NDArray[np.float64]:
        """The log odds for each row."""
        rows = np.atleast_2d(np.asarray(features, dtype=np.float32))
        starts = np.arange(len(rows))[:, None] * rows.shape[1]
        nodes, flat = np.tile(self._roots, (len(rows), 1)), rows.ravel()
        for _ in range(self._depth):
            nodes = self._children[2 * nodes + (flat[starts + self._feature[nodes]] > self._cut[nodes])]
        logits: NDArray[np.float64] = self._value[nodes].sum(axis=1, dtype=np.float64) + self._base
        return logits


def coarse(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """In fifths. From finer values, trees learn to recognise the very phrases that they were trained on."""
    return (np.round(features * 5) / 5).astype(np.float32)
