"""Fits gradient-boosted trees and lays them out for s1a.decisions.local.trees. Needs the `train` extra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier


def fit_trees(
    features: Any, labels: Any, prefix: str, *, weights: Any = None, **options: Any
) -> dict[str, NDArray[Any]]:
    """`options` go to scikit-learn, such as `max_iter` or `monotonic_cst`."""
    defaults = {"max_iter": 200, "max_depth": 7, "l2_regularization": 2.0, "early_stopping": False}
    model = HistGradientBoostingClassifier(random_state=0, **(defaults | options))
    model.fit(np.asarray(features, dtype=np.float32), labels, sample_weight=weights)
    trees = [predictor.nodes for [predictor] in model._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes = np.concatenate(trees)
    offsets = np.repeat(roots, list(map(len, trees)))[:, None]
    children = np.stack([nodes["left"], nodes["right"]], axis=1) + offsets
    own = np.arange(len(nodes))[:, None]
    table: dict[str, Any] = {
        "roots": roots.astype(np.int32),
        "feature": nodes["feature_idx"].astype(np.int16),
        "children": np.where(nodes["is_leaf"][:, None], own, children).ravel().astype(np.int32),
        "cut": nodes["num_threshold"].astype(np.float32),
        "value": nodes["value"].astype(np.float32),
        "base": np.array(model._baseline_prediction.item()),
        "depth": np.array(nodes["depth"].max()),
    }
    return {f"{prefix}.{name}": array for name, array in table.items()}
