"""Trains the head of `answer` on recorded questions. Needs the `train` extra.

python -m evals.answer.train FILE
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from evals.answer.pages import TOPICS, side
from evals.trees import fit_trees
from s1a.decisions.local.browsing.line_vectors import hashed_words
from s1a.decisions.local.browsing.passage_features import Asked, term_inputs
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.trees import Trees
from s1a.decisions.wording import CONTEXT_MARK, content_terms
from s1a.resources import resource_dir
from s1a.rows import Row, read_rows

_FOLDS = 4
_TREES = {
    "max_iter": 200,
    "max_depth": 5,
    "learning_rate": 0.08,
    "max_features": 0.25,
    "min_samples_leaf": 30,
}


def _linear(name: str, inputs: Any, labels: Any, strength: float) -> dict[str, NDArray[Any]]:
    model = LogisticRegression(C=strength, max_iter=300, class_weight="balanced").fit(inputs, labels)
    return {
        f"{name}_weights": model.coef_[0].astype(np.float32),
        f"{name}_bias": np.array(model.intercept_[0]),
    }


def fit_readers(rows: Sequence[Row]) -> dict[str, NDArray[Any]]:
    """Which of a question's words name a thing, and whether a line only points elsewhere."""
    encoder, inputs, labels = shared_encoder(), [], []
    for marked in dict.fromkeys(row["marked"] for row in rows):
        named = content_terms(" ".join(marked.split("*")[1::2]))
        terms, table = term_inputs(marked.replace("*", ""), encoder)
        inputs.append(table)
        labels += [term in named for term in terms]
    shapes = (re.escape(line).replace(r"\ T", " .+") for line in side(TOPICS["pointers"], False))
    pointer = re.compile("|".join(re.sub(r"^T(?![a-z])", ".+", shape) for shape in shapes))
    texts = dict.fromkeys(text.split(CONTEXT_MARK)[-1] for row in rows for text in row["options"].values())
    lines = [text for text in texts if not re.search(r"\. |; ", text)]
    points = [bool(pointer.fullmatch(line)) for line in lines]
    return _linear("naming", np.vstack(inputs), labels, 1) | _linear(
        "pointer", hashed_words(lines), points, 1
    )


def main(path: Path) -> None:
    rows = read_rows(path)
    groups = sorted({row["group"] for row in rows})
    folds = np.array([groups.index(row["group"]) % _FOLDS for row in rows])
    # Each row is read with weights that never saw its domain, so that the trees learn how far to trust them.
    readers = [
        fit_readers([row for row, own in zip(rows, folds, strict=True) if own != k]) for k in range(_FOLDS)
    ]
    tables = []
    for row, fold in zip(rows, folds, strict=True):
        asked = Asked(row["goal"], shared_encoder(), readers[fold])
        tables.append(asked.features(row["page"], list(row["options"].values())))
    options = {**_TREES, "monotonic_cst": asked.directions}
    table, sizes = np.vstack(tables), [len(each) for each in tables]
    labels = np.array([name in row["label"] for row in rows for name in row["options"]])
    logits, pair_folds = np.zeros(len(labels)), np.repeat(folds, sizes)
    for fold in range(_FOLDS):
        held = pair_folds == fold
        logits[held] = Trees(fit_trees(table[~held], labels[~held], "fold", **options), "fold").logits(
            table[held]
        )
    borders = np.cumsum(sizes)[:-1]
    _report(np.split(logits, borders), np.split(labels, borders))
    weights = fit_readers(rows) | fit_trees(table, labels, "answer", **options)
    save_weights(resource_dir("policies") / "answer" / "head.npz", weights)


def _report(logits: Sequence[NDArray[Any]], labels: Sequence[NDArray[Any]]) -> None:
    best = 1 / (1 + np.exp(-np.array([each.max() for each in logits])))
    is_right = np.array([own[each.argmax()] for each, own in zip(logits, labels, strict=True)])
    answerable = sum(own.any() for own in labels)
    print(f"Cross-validated by domain: {len(best)} questions, {answerable} with an answer.")
    for threshold in (0.5, 0.6, 0.7, 0.8, 0.9):
        given = best >= threshold
        print(
            f"  at {threshold}: {(given & is_right).sum() / answerable:.3f} of answers found, "
            f"{(given & ~is_right).sum() / given.sum():.3f} of those given wrong"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="what `python -m evals.answer.record train` wrote")
    main(parser.parse_args().file)
