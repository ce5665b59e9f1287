"""A small network that gives each row of hand-made features a logit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

FURTHEST = 4.0
"""In standard deviations: beyond what training saw, more of a feature is no more evidence."""


def score_rows(weights: Mapping[str, NDArray[Any]], rows: NDArray[Any]) -> NDArray[Any]:
    standard = ((rows - weights["means"]) / weights["spreads"]).clip(-FURTHEST, FURTHEST)
    inner = np.tanh(standard @ weights["hidden"] + weights["hidden_bias"])
    logits: NDArray[Any] = standard @ weights["linear"] + inner @ weights["output"] + weights["bias"]
    return logits
