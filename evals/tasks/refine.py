"""Adds trees to those of `pick` and `goal-met` that correct them on new errands.

    python -m evals.tasks.refine

Needs the `train` extra, and less time than training anew. The features may have grown since the first fit.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import numpy as np
from sklearn._loss import HalfBinomialLoss

from evals.tasks.lookups import document_errand, flag_errand
from evals.tasks.train import TREES, directions, fit_lexicons, gather
from evals.trees import fit_trees
from s1a.decisions.local.head import load_weights, save_weights
from s1a.decisions.local.trees import Trees
from s1a.resources import resource_dir

_HEADS = {"pick": ("moves", 90), "goal-met": ("met", 70)}
_RARE = {flag_errand: 220, document_errand: 100}
_TRUST = 0.85
"""How much of the first trees' word is kept, so that the new ones have something to learn from."""
_log = logging.getLogger("train")


class _LossAfter(HalfBinomialLoss):  # type: ignore[misc]
    """The loss that is left after these logits."""

    def __init__(self, logits: Any) -> None:
        super().__init__()
        self._logits = logits

    def fit_intercept_only(self, y_true: Any, sample_weight: Any = None) -> Any:
        return np.float64(0)

    def gradient_hessian(self, y_true: Any, raw_prediction: Any, **options: Any) -> Any:
        return super().gradient_hessian(y_true, raw_prediction.ravel() + self._logits, **options)


def refined(weights: dict[str, Any], name: str, rounds: int, gathered: dict[str, Any]) -> dict[str, Any]:
    columns = gathered[f"{name}.columns"]
    rows, labels = map(np.concatenate, zip(*gathered[name], strict=True))
    first = {key.partition(".")[2]: array for key, array in weights.items() if key.startswith(f"{name}.")}
    places = np.array([columns.index(column) for column in first["columns"]], dtype=np.int16)
    first |= {
        "feature": places[first["feature"]],
        "value": _TRUST * first["value"],
        "base": _TRUST * first["base"],
    }
    trees = Trees({f"first.{key}": array for key, array in first.items()}, "first")
    logits = np.concatenate([trees.logits(part) for part in np.array_split(rows, len(rows) // 500 + 1)])
    options = {"loss": _LossAfter(logits), "max_iter": rounds, "monotonic_cst": directions(name, columns)}
    added = {key[1:]: array for key, array in fit_trees(rows, labels, "", **TREES | options).items()}
    joined = {key: np.append(first[key], added[key]) for key in ("feature", "cut", "value")}
    joined |= {key: np.append(first[key], added[key] + len(first["cut"])) for key in ("roots", "children")}
    joined |= {"base": np.array(first["base"]), "depth": np.array(max(first["depth"], added["depth"]))}
    _log.info("%s: %d more trees from %d rows", name, rounds, len(rows))
    return {f"{name}.{key}": array for key, array in (joined | {"columns": np.array(columns)}).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errands", type=int, default=1600)
    parser.add_argument("--out", type=Path, default=resource_dir("policies"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    lexicons = fit_lexicons(arguments.seed)
    seeds = (f"{arguments.seed} training {at}" for at in range(arguments.errands))
    gathered = gather(lexicons, seeds, values=False)
    for make, count in _RARE.items():
        more = gather(
            lexicons, (f"{arguments.seed} rare {at}" for at in range(count)), values=False, make=make
        )
        gathered |= {name: gathered[name] + more[name] for name, _ in _HEADS.values()}
    for policy, (name, rounds) in _HEADS.items():
        weights = load_weights(resource_dir("policies") / policy / "head.npz")
        save_weights(
            arguments.out / policy / "head.npz",
            weights | lexicons[0] | refined(weights, name, rounds, gathered),
        )


if __name__ == "__main__":
    main()
