"""Matches a text to options that it was never trained on, or to none of them.

It weighs only likenesses, never meanings themselves, so what it learnt on some intents holds for others.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.branches.row_scorer import score_rows
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.local.zero_shot import zero_shot
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten

NONE = "none of these"

_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_CLAUSE = re.compile(r"[,;:.]\s+(?:and |or )?| and | or ")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_MOST_CLAUSES, _MOST_SENTENCES, _CHARACTERS_READ = 10, 12, 4000


@dataclass(frozen=True)
class _Option:
    name: str
    about: str
    examples: tuple[str, ...]


@dataclass(frozen=True)
class _Read:
    name: Vectors
    whole: Vectors
    """The name, the description and the examples as one meaning."""
    parts: Vectors


class IntentMatcher:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights = weights
        self._encoder = encoder

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        if not isinstance(question, Choice):
            # A user's own policy may bear the name of a bundled one, and so be given its head.
            return zero_shot(self._encoder, state, question)
        text = state["text"] if isinstance(state, Mapping) and "text" in state else state
        rows = intent_features(flatten([text]), question.criteria, self._encoder)
        *chances, of_none = softmax(score_rows(self._weights, rows))
        if NONE not in question.criteria:
            # With no way to say that nothing fits, it shows as doubt.
            return [chance + of_none / len(chances) for chance in chances]
        chances.insert(question.outcomes.index(NONE), of_none)
        return chances


def intent_features(text: str, criteria: Mapping[str, Any], encoder: Encoder) -> NDArray[np.float32]:
    """A row for each option but `NONE`, and a last one for that."""
    options = tuple(_option(name, about) for name, about in criteria.items() if name != NONE)
    read = _read(options, encoder)
    text = text[:_CHARACTERS_READ]
    sentences = [each for each in _SENTENCE.split(text) if each.count(" ") > 1][:_MOST_SENTENCES]
    vectors = encoder.embed([text, *sentences] if len(sentences) > 1 else [text])
    centre = np.mean([each.whole for each in read], axis=0)
    alike = np.array(
        [
            [
                option.whole @ vectors[0],
                option.name @ vectors[0],
                (option.parts @ vectors[0]).max(),
                (vectors @ option.whole).max(),
                # What all the options are about tells none of them apart.
                _unit(option.whole - centre / 2) @ _unit(vectors[0] - centre / 2),
            ]
            for option in read
        ]
    )
    ranked = np.sort(alike, axis=0)
    kinds = np.array([[bool(each.about), math.log1p(len(each.examples))] for each in options])
    each = np.hstack([alike, alike - ranked[-1], kinds])
    setting = [
        math.log(len(options)),
        math.log1p(len(text.split())),
        *kinds.mean(axis=0),
        centre @ vectors[0],
    ]
    overall = np.concatenate([ranked[-1], ranked[-1] - ranked[-2:][0], setting, [1]])
    rows = np.zeros((len(options) + 1, each.shape[1] + len(overall)), dtype=np.float32)
    rows[:-1, : each.shape[1]], rows[-1, each.shape[1] :] = each, overall
    return rows


def _option(name: str, about: Any) -> _Option:
    examples = about if isinstance(about, list | tuple) else ()
    if isinstance(about, Mapping) and isinstance(about.get("examples"), list | tuple):
        examples, about = about["examples"], {key: about[key] for key in about if key != "examples"}
    described = "" if about is examples else flatten([about])
    return _Option(_JOINT.sub(" ", name), described, tuple(flatten([each]) for each in examples))


@lru_cache(maxsize=32)
def _read(options: tuple[_Option, ...], encoder: Encoder) -> list[_Read]:
    read = []
    for option in options:
        title = f"{option.name}: {option.about}" if option.about else option.name
        clauses = list(filter(None, _CLAUSE.split(option.about)))[:_MOST_CLAUSES]
        parts = encoder.embed([option.name, title, *option.examples, *clauses])
        whole = _unit(parts[1 : 2 + len(option.examples)].sum(axis=0))
        read.append(_Read(parts[0], whole, parts))
    return read


def _unit(vector: Vectors) -> Vectors:
    unit: Vectors = vector / np.linalg.norm(vector)
    return unit
