"""Trains the head of `progress` on recorded pairs. Needs the `train` extra.

python -m evals.progress.train FILE
"""

import argparse
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from evals.progress.cases import LINES, lines, side
from evals.trees import fit_trees
from s1a.decisions.local.browsing.line_vectors import line_vectors
from s1a.decisions.local.browsing.progress_judge import LINE_KINDS, LineReader, evidence, line_reader
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.trees import Trees
from s1a.resources import resource_dir
from s1a.rows import Row, read_rows

_FOLDS = 5
_TREES = {"max_iter": 200, "max_depth": 3, "learning_rate": 0.06, "max_features": 0.3, "min_samples_leaf": 8}


def labelled_lines() -> dict[str, int]:
    labelled = {
        text.replace("{n}", str(number)): label
        for label, kind in enumerate(LINE_KINDS)
        for texts in (*lines(kind, is_test=False).values(), LINES["more"][kind].split(" ; "))
        for text in texts
        for number in (3, 24)
    }
    for topic in side(LINES["topics"]["all"], is_test=False):
        labelled |= dict.fromkeys(re.split(r" \| |, ", topic), 0)
    unseen = {text for kind in LINE_KINDS for texts in lines(kind, is_test=True).values() for text in texts}
    return {text: kind for text, kind in labelled.items() if text not in unseen}


def fit_lines(labelled: dict[str, int]) -> tuple[NDArray[Any], NDArray[Any]]:
    model = LogisticRegression(C=15, max_iter=500, class_weight={0: 1, 1: 1.3, 2: 2, 3: 1.5})
    model.fit(line_vectors(list(labelled), shared_encoder()), list(labelled.values()))
    return model.coef_.T.astype(np.float32), model.intercept_.astype(np.float32)


def _fold(text: str, salt: int) -> int:
    return int(zlib.crc32(f"{re.sub(r'[^a-zA-Z]', '', text)}".encode()) // _FOLDS**salt % _FOLDS)


def stranger(labelled: dict[str, int], salt: int) -> LineReader:
    """Reads each line with weights that never saw it, so that the trees learn how far to trust them."""
    readers = [
        line_reader(
            *fit_lines({text: kind for text, kind in labelled.items() if _fold(text, salt) != fold}),
            shared_encoder(),
        )
        for fold in range(_FOLDS)
    ]

    def read(texts: Sequence[str]) -> NDArray[Any]:
        return np.array([readers[_fold(text, salt)]([text])[0] for text in texts]).reshape(
            -1, len(LINE_KINDS)
        )

    return read


def gone_wrong(rows: Sequence[Row]) -> Iterator[Row]:
    """Actions that only showed a few lines, with trouble in one line's place: only words differ."""
    draw, troubles = random.Random(0), [text for texts in lines("trouble", False).values() for text in texts]
    plain = {
        *lines("success", False)["done"],
        *(text for name in ("prose", "label") for text in lines("ordinary", False)[name]),
    }
    for row in rows:
        change = row["change"]
        shown = [line["text"] for line in change.get("appeared", []) if line["text"] in plain]
        has_effect = any(map(change.get, ("fields", "ticked", "unticked", "opened")))
        if row["label"] and shown and not has_effect and change["lines_appeared"] <= 8:
            trouble = draw.choice(troubles)
            appeared = [
                line | {"text": trouble} if line["text"] == shown[0] else line for line in change["appeared"]
            ]
            title = trouble if change.get("title") == shown[0] else change.get("title")
            yield row | {"change": change | {"appeared": appeared, "title": title}, "label": 0}


def main(path: Path) -> None:
    rows, labelled = read_rows(path), labelled_lines()
    rows += list(gone_wrong(rows))
    readers = [stranger(labelled, salt) for salt in range(2)]
    table = np.array([np.hstack(evidence(row, read)) for read in readers for row in rows])
    in_favour, against = evidence(rows[0], readers[0])
    options = {**_TREES, "monotonic_cst": [1] * len(in_favour) + [-1] * len(against)}
    labels = np.array([row["label"] for row in rows] * len(readers))
    groups = np.array([row["group"] for row in rows] * len(readers))
    folds, logits = np.unique(groups, return_inverse=True)[1] % _FOLDS, np.zeros(len(labels))
    for fold in range(_FOLDS):
        held = folds == fold
        logits[held] = Trees(fit_trees(table[~held], labels[~held], "fold", **options), "fold").logits(
            table[held]
        )
    print(f"Cross-validated by template, on {len(rows)} pairs:")
    for threshold in (0.2, 0.3, 0.4, 0.5):
        said = 1 / (1 + np.exp(-logits)) >= threshold
        print(
            f"  at {threshold}: accuracy {(said == labels).mean():.3f}, recall {said[labels == 1].mean():.3f}"
        )
    weights = dict(zip(("line_weights", "line_bias"), fit_lines(labelled), strict=True))
    weights |= fit_trees(table, labels, "progress", **options)
    save_weights(resource_dir("policies") / "progress" / "head.npz", weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="what `python -m evals.progress.record train` wrote")
    main(parser.parse_args().file)
