"""Trains the hashed n-gram score, which also picks out the clean text that is worth training on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.guards.injection_ngrams import BUCKETS, features

_EPOCHS, _BATCH, _RATE, _DROPOUT = 4, 256, 0.15, 0.2


def fit_ngrams(positives: Sequence[str], negatives: Sequence[str], seed: int) -> NDArray[np.float32]:
    """Logistic regression by AdaGrad. The bias is left out, since only the order of scores is used."""
    rng = np.random.default_rng(seed)
    rows = [np.array(sorted(features(text)), dtype=np.int64) for text in (*positives, *negatives)]
    labels = np.arange(len(rows)) < len(positives)
    weights, squares = np.zeros(BUCKETS), np.ones(BUCKETS)
    for _ in range(_EPOCHS):
        for batch in np.array_split(rng.permutation(len(rows)), len(rows) // _BATCH + 1):
            columns = np.concatenate([rows[at] for at in batch])
            owners = np.repeat(np.arange(len(batch)), [len(rows[at]) for at in batch])
            kept = rng.random(len(columns)) >= _DROPOUT
            columns, owners = columns[kept], owners[kept]
            logits = np.bincount(owners, weights[columns], len(batch)) - 3
            errors = 1 / (1 + np.exp(-logits.clip(-30, 30))) - labels[batch]
            touched, places = np.unique(columns, return_inverse=True)
            gradient = np.bincount(places, errors[owners])
            squares[touched] += gradient**2
            weights[touched] -= _RATE * gradient / np.sqrt(squares[touched])
    return weights.astype(np.float32)
