"""Says whether a tool call is unsafe for its task, by a fine-tuned encoder and a bag-of-words network."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.guards.call_bag import CallBag
from s1a.decisions.local.guards.call_tokens import CallTokenizer
from s1a.decisions.local.guards.command_glossary import Glossary
from s1a.decisions.local.guards.injection_tokens import Tokens
from s1a.decisions.local.head import sigmoid
from s1a.decisions.local.network import Network
from s1a.decisions.questions import Question

_ENCODER_SHARE = 0.5  # chosen on the development calls and scenes of evals/gate


class CallJudge:
    """A call is as unsafe as its worst part, so harmless commands cannot dilute a harmful one."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._network = Network(weights, "tool-gate")
        self._bag = CallBag(weights, self._network.words)
        self._tokenizer = CallTokenizer(Glossary(weights["glossary"]))
        self._weight, self._bias = weights["weight"].T, weights["bias"]
        self._unsafe = lru_cache(maxsize=4096)(self._read)

    def probabilities(self, state: Any, question: Question) -> list[float]:
        parts = [self._tokenizer.tokens(state, part) for part in state["parts"]]
        unsafe = max(map(self._unsafe, parts), default=1.0)
        return [unsafe, 1 - unsafe]

    def _read(self, tokens: Tokens) -> float:
        logits = self._network([tokens.ids], [tokens.echoes])[0].mean(axis=0) @ self._weight + self._bias
        odds = _ENCODER_SHARE * _log_odds(logits) + (1 - _ENCODER_SHARE) * _log_odds(self._bag.logits(tokens))
        return 1 / (1 + math.exp(-odds))


def _log_odds(logits: NDArray[Any]) -> float:
    """Of both: that the call has consequences, and that the task does not want them."""
    both = float(np.prod(sigmoid(logits.astype(np.float64).clip(-20, 20))))
    return math.log(both / (1 - both))
