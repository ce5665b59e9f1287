"""Answers a question that has no trained head, by how near each option's meaning is to the state's."""

import numpy as np

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Choice, Content, Noul, Question
from s1a.decisions.text import describe_outcomes, flatten
from s1a.errors import DecisionError, UsageError

MAX_STATE_WORDS = 6000
_WINDOW_WORDS = 60
_SHARPNESS = 20.0
_QUESTION_WEIGHT = 0.3


def zero_shot(encoder: Encoder, state: Content, question: Question) -> list[float]:
    outcomes = describe_outcomes(question)
    if isinstance(question, Noul) and not all(outcomes):
        # A sentence and its negation embed almost alike, so similarity would answer by chance.
        raise DecisionError(
            "The local model has no trained head for this yes/no question and would be guessing; "
            "describe both answers as options, or use the jev or chat model."
        )
    query = _meaning(encoder, flatten(state))
    if isinstance(question, Choice):
        # The options of a choice answer its question; the levels of a scale all share the question's topic.
        query = query + _QUESTION_WEIGHT * _meaning(encoder, flatten(question.instructions))
    return softmax(_SHARPNESS * (encoder.embed(outcomes) * query).sum(axis=1))


def _meaning(encoder: Encoder, text: str) -> Vectors:
    """The mean over windows, so that no part of a long text goes unread."""
    parts = text.split()
    if len(parts) > MAX_STATE_WORDS:
        raise UsageError(f"The state has over {MAX_STATE_WORDS} words; send only what the question needs.")
    windows = [" ".join(parts[at : at + _WINDOW_WORDS]) for at in range(0, len(parts) or 1, _WINDOW_WORDS)]
    mean = encoder.embed(windows).mean(axis=0)
    unit: Vectors = mean / np.linalg.norm(mean)
    return unit
