"""Runs the pinned encoder's tensors, as they are or with a recipe's changes added.

The file's hash is pinned, so the places of its tensors are too. It is mapped rather than read: loading is
quick, and the table of words, which is half of it, is shared and paged in only where it is used.
"""

import mmap
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from s1a.decisions.local import download
from s1a.errors import SetupError

Vectors: TypeAlias = NDArray[np.float32]

WIDTH = 384
GRAPH = Path(__file__).with_name("graph.onnx")
"""Made by evals/graph.py."""
TENSOR_FILE = "tensors"
WORDS_AT, POSITIONS_AT = 121196, 47003043

_VOCABULARY, _MOST_POSITIONS = 30_522, 512


class Network:
    """Safe to share between threads. evals/network.py makes the `changes` of a fine-tuned one."""

    def __init__(self, changes: Mapping[str, NDArray[Any]] | None = None, policy: str = "") -> None:
        self.words, self._positions = _tables(download.fetch(download.NETWORK))
        tensors = _mapped(download.fetch(download.NETWORK), mmap.ACCESS_COPY)
        try:
            if changes is not None:
                _add(tensors, changes)
            self._session = _session(tensors)
        except Exception as error:  # ONNX Runtime has no common error class
            cause = f"The {policy} weights do not fit the encoder" if policy else "The encoder is damaged"
            raise SetupError(f"{cause}; run `s1a doctor --fix` or reinstall s1a.") from error

    def __call__(self, ids: ArrayLike, marks: ArrayLike | None = None) -> Vectors:
        """A vector for each token of each row. Id 0 pads a row, and `marks` is one more fact for a token."""
        rows = np.asarray(ids)
        inputs = {
            "tokens": self.words[rows] + self._positions[: rows.shape[1]],
            "marks": np.zeros(rows.shape, np.int32) if marks is None else np.asarray(marks, np.int32),
            "real": (rows != 0).astype(np.int32),
        }
        hidden: Vectors = self._session.run(None, inputs)[0]
        return hidden


def _mapped(path: Path, access: int) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=access)


@cache
def _tables(path: Path) -> tuple[Vectors, Vectors]:
    tensors = _mapped(path, mmap.ACCESS_READ)
    words = np.frombuffer(tensors, "<f4", _VOCABULARY * WIDTH, WORDS_AT).reshape(-1, WIDTH)
    positions = np.frombuffer(tensors, "<f4", _MOST_POSITIONS * WIDTH, POSITIONS_AT).reshape(-1, WIDTH)
    return words, positions.copy()


def _add(tensors: mmap.mmap, changes: Mapping[str, NDArray[Any]]) -> None:
    if not {"weight", "bias"} <= changes.keys():
        raise KeyError("the head")
    for name, change in changes.items():
        kind, _, place = name.partition(".")
        if kind == "change":
            tensor = np.frombuffer(tensors, "<f4", change.size, int(place))
            tensor += (change * changes[f"scale.{place}"]).ravel()


def _session(tensors: mmap.mmap) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read at import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Spinning threads would take the cores that Chromium needs between two decisions.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_external_initializers_from_files_in_memory([TENSOR_FILE], [tensors], [len(tensors)])
    return onnxruntime.InferenceSession(GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"])
