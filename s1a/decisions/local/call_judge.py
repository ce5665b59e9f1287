"""The fine-tuned encoder that says whether a tool call is unsafe for its task."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.call_tokens import CallTokenizer
from s1a.decisions.local.command_glossary import Glossary
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.fine_tuned import fine_tuned_session
from s1a.decisions.local.injection_tokens import Tokens
from s1a.decisions.questions import Question


class CallJudge:
    """A call is as unsafe as its worst part, so harmless commands cannot dilute a harmful one."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._session = fine_tuned_session(weights, "tool-gate")
        self._tokenizer = CallTokenizer(Glossary(weights["glossary"]))
        self._weight, self._bias = weights["weight"].T, weights["bias"]
        self._unsafe = lru_cache(maxsize=4096)(self._read)

    def probabilities(self, state: Any, question: Question) -> list[float]:
        unsafe = max(
            (self._unsafe(self._tokenizer.tokens(state, part)) for part in state["parts"]), default=1
        )
        return [unsafe, 1 - unsafe]

    def _read(self, tokens: Tokens) -> float:
        ids, marks = np.array([tokens.ids], dtype=np.int64), np.array([tokens.echoes], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": marks}
        logits = self._session.run(None, inputs)[0][0].mean(axis=0) @ self._weight + self._bias
        # The first output is that the call has consequences, the second that the task does not want them.
        return float(np.prod(1 / (1 + np.exp(-logits.astype(np.float64)))))
