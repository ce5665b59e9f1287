"""Fits the linear heads of s1a.decisions.local.wording. Needs the `train` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped,import-not-found,unused-ignore]
from sklearn.linear_model import LogisticRegression

from s1a.decisions.local.wording import BUCKETS, Wording


def fit_linear(
    wordings: Sequence[Wording], labels: Sequence[str], prefix: str, *, c: float, weights: Any = None
) -> dict[str, NDArray[Any]]:
    used, columns = np.unique(np.concatenate([each.buckets for each in wordings]), return_inverse=True)
    starts = np.cumsum([0, *(len(each.buckets) for each in wordings)])
    grams = sparse.csr_matrix((np.concatenate([each.values for each in wordings]), columns, starts))
    features = sparse.hstack([grams, np.stack([each.dense for each in wordings])], format="csr")
    model = LogisticRegression(C=c, max_iter=150, tol=1e-4).fit(features, labels, sample_weight=weights)
    slopes, bias = model.coef_.T, model.intercept_
    if len(model.classes_) == 2:
        slopes, bias = np.hstack([0 * slopes, slopes]), np.array([0, bias[0]])
    table = np.zeros((BUCKETS, len(bias)), dtype=np.float16)
    # Rounding lets the file shrink to a third.
    table[used] = np.round(slopes[: len(used)] * 64) / 64
    arrays = {
        "sparse": table,
        "dense": slopes[len(used) :],
        "bias": bias,
        "classes": np.array(model.classes_),
    }
    return {f"{prefix}.{name}": array for name, array in arrays.items()}
