"""A fitted head's arithmetic: features into columns, and columns into logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.general.fitted_features import Features

Array: TypeAlias = NDArray[Any]

_TERMS_SCALE = 2.0
_NUMBER_SCALE, _FURTHEST = 0.5, 5.0


@dataclass(frozen=True)
class Rows:
    """A dense matrix, and beside it a sparse one whose row `i` is `starts[i]:starts[i + 1]`."""

    dense: Array
    starts: Array
    terms: Array
    values: Array

    @property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self.dense)), np.diff(self.starts))

    def take(self, chosen: Array) -> "Rows":
        entries, starts = ranges(self.starts, chosen)
        return Rows(self.dense[chosen], starts, self.terms[entries], self.values[entries])


def ranges(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The places that the chosen ranges cover, and where each range starts among them."""
    sizes = starts[chosen + 1] - starts[chosen]
    ends = np.cumsum(sizes)
    return np.arange(sizes.sum()) + np.repeat(starts[chosen] - ends + sizes, sizes), np.append(0, ends)


class Columns:
    """The features that training kept. Any other is ignored, and a missing number counts as its mean."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = dict(arrays)
        self._numbers = {key: at for at, key in enumerate(arrays["numbers"].tolist())}
        self._flags = {key: at for at, key in enumerate(arrays["flags"].tolist())}
        self._rarity = arrays["rarity"].astype(np.float32)
        self._rarest = self._rarity.max(initial=1)

    def rows(self, features: Sequence[Features]) -> Rows:
        means, spreads = self.arrays["means"], self.arrays["spreads"]
        width = len(features[0].meaning)
        dense = np.zeros((len(features), width + len(self._numbers) + len(self._flags)), dtype=np.float32)
        terms, values = [], []
        for row, each in zip(dense, features, strict=True):
            numbers = means.copy()
            for key in each.numbers.keys() & self._numbers.keys():
                numbers[self._numbers[key]] = each.numbers[key]
            row[:width] = each.meaning
            row[width : width + len(means)] = _NUMBER_SCALE * ((numbers - means) / spreads).clip(
                -_FURTHEST, _FURTHEST
            )
            row[width + len(means) :][[self._flags[key] for key in each.flags if key in self._flags]] = 1
            places, weights = self._sparse(each.terms)
            terms.append(places)
            values.append(weights)
        starts = np.cumsum([0, *map(len, terms)])
        return Rows(dense, starts, np.concatenate(terms), np.concatenate(values))

    def _sparse(self, bags: Sequence[Array]) -> tuple[Array, Array]:
        known = self.arrays["terms"]
        places, weights = [np.zeros(0, dtype=np.int32)], [np.zeros(0, dtype=np.float32)]
        for bag in bags if len(known) else ():
            at = np.searchsorted(known, bag).clip(max=len(known) - 1)
            is_known = known[at] == bag
            # Unknown words count towards the length, so a text that is mostly new gives weak evidence.
            rarity = np.where(is_known, self._rarity[at], self._rarest)
            places.append(at[is_known].astype(np.int32))
            weights.append(rarity[is_known] * np.float32(_TERMS_SCALE / (np.linalg.norm(rarity) or 1)))
        return np.concatenate(places), np.concatenate(weights)


def logits(weights: Mapping[str, Array], rows: Rows, context: Array | None) -> Array:
    """A row for each of `rows`. `context` is their state's dense row when they are options."""
    result = rows.dense @ weights["linear"] + weights["bias"]
    for row, start, end in zip(result, rows.starts, rows.starts[1:], strict=False):
        row += rows.values[start:end] @ weights["sparse"][rows.terms[start:end]]
    if "hidden" in weights:
        inner = rows.dense @ weights["hidden"] + weights["hidden_bias"]
        if context is not None:
            inner += context @ weights["context"]
        result += np.maximum(inner, 0) @ weights["output"]
    total: Array = result
    return total
