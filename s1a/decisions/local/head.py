"""What a trained head is to the embedded model, and how its weights are stored."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.questions import Question
from s1a.errors import SetupError

WEIGHTS_FORMAT = 1


class Head(Protocol):
    """Built as `Head(weights, encoder)`, and called from worker threads."""

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        """One for each of `question.outcomes`. Raises KeyError for a field that the state lacks."""
        ...


def save_weights(path: Path, weights: Mapping[str, NDArray[Any]]) -> None:
    np.savez_compressed(path, allow_pickle=False, format=np.array(WEIGHTS_FORMAT), **weights)


def load_weights(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            weights = dict(archive)
        version = int(weights.pop("format"))
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise SetupError(f"{path} is not a weights file of s1a; restore it or train it again.") from error
    if version > WEIGHTS_FORMAT:
        raise SetupError(f"{path} has format {version}, from a later release; upgrade s1a.")
    return weights


def sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits))


def softmax(logits: NDArray[Any]) -> list[float]:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    probabilities: list[float] = (weights / weights.sum()).tolist()
    return probabilities
