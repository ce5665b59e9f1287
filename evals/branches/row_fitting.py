"""Fits `s1a.decisions.local.branches.row_scorer` to choose the right row of each case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.branches.row_scorer import FURTHEST

_RATE = 0.02


def fit_rows(
    cases: Sequence[NDArray[Any]],
    right: Sequence[int],
    *,
    hidden: int,
    penalty: float,
    steps: int,
    seed: int = 0,
) -> dict[str, NDArray[Any]]:
    """A case of one row is a yes/no question, whose `right` is 0 for yes and 1 for no."""
    draw = np.random.default_rng(seed)
    rows = np.concatenate(cases)
    means, spreads = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    if len(rows) > len(cases):
        # Each column is filled in one kind of row alone, and is measured on those.
        filled = np.where(rows == 0, np.nan, rows)
        means, spreads = np.zeros_like(means), np.sqrt(np.nanmean(filled**2, axis=0))
    standard = ((rows - means) / spreads).clip(-FURTHEST, FURTHEST).astype(np.float32)
    sizes = np.array([len(case) for case in cases])
    starts, width = np.cumsum(sizes) - sizes, rows.shape[1]
    is_right = np.zeros(len(rows), dtype=np.float32)
    is_right[(starts + right)[np.array(right) < sizes]] = 1
    weights = {
        "linear": np.zeros(width),
        "hidden": draw.normal(0, width**-0.5, (width, hidden)),
        "hidden_bias": np.zeros(hidden),
        "output": draw.normal(0, 0.1, hidden),
        "bias": np.zeros(()),
    }
    weights = {name: each.astype(np.float32) for name, each in weights.items()}
    moments = {name: np.zeros((2, *each.shape), dtype=np.float32) for name, each in weights.items()}
    for step in range(1, steps + 1):
        inner = np.tanh(standard @ weights["hidden"] + weights["hidden_bias"])
        logits = standard @ weights["linear"] + inner @ weights["output"] + weights["bias"]
        powers = np.exp(logits.astype(np.float64))
        chances = powers / np.repeat(np.add.reduceat(powers, starts) + (sizes == 1), sizes)
        error = ((chances - is_right) / len(cases)).astype(np.float32)
        back = error[:, None] * weights["output"] * (1 - inner**2)
        gradients = {
            "linear": error @ standard + penalty * weights["linear"],
            "hidden": standard.T @ back + penalty * weights["hidden"],
            "hidden_bias": back.sum(axis=0),
            "output": error @ inner + penalty * weights["output"],
            "bias": error.sum(),
        }
        pace = _RATE * min(1, 4 * (1 - (step - 1) / steps)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in gradients.items():
            first = moments[name][0] = 0.9 * moments[name][0] + 0.1 * gradient
            second = moments[name][1] = 0.99 * moments[name][1] + 0.01 * gradient**2
            weights[name] -= pace * first / (np.sqrt(second) + 1e-7)
    return weights | {"means": means, "spreads": spreads}
