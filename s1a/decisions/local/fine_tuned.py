"""The pinned encoder with a recipe's changes added. evals/network.py makes those changes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from s1a.decisions.local import download
from s1a.decisions.local.encoder import session_options
from s1a.errors import SetupError


def fine_tuned_session(weights: Mapping[str, NDArray[Any]], policy: str) -> "onnxruntime.InferenceSession":
    """The network's hash is pinned, so its tensors' places in the file are too."""
    network = bytearray(download.fetch(download.NETWORK).read_bytes())
    try:
        if not {"weight", "bias"} <= weights.keys():
            raise KeyError("the head")
        for name, change in weights.items():
            kind, _, place = name.partition(".")
            if kind == "change":
                tensor = np.frombuffer(network, "<f4", change.size, int(place))
                tensor += (change * weights[f"scale.{place}"]).ravel()
        return onnxruntime.InferenceSession(
            bytes(network), session_options(), providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # ONNX Runtime has no common error class
        raise SetupError(
            f"The {policy} weights do not fit the encoder; run `s1a doctor --fix` or reinstall s1a."
        ) from error
