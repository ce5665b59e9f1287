"""The embedded head of `captcha`: is this part of the page a test that tells people from programs?"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.items import item_of
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.trees import Trees
from s1a.decisions.local.wording import Linear, Wording, grams, marks
from s1a.decisions.questions import Question

_SIZE = re.compile(r"(\d+)x(\d+)")
_SUM = re.compile(r"\d\s*(?:[+*×]|\s[-−x]\s|[-−]\s*\d+\s*=)\s*\d?")
_SENTENCE_END = re.compile(r"(?<=[.!?:…])\s+|\n")
_MOST_SENTENCES = 8


class ChallengeSpotter:
    """Scores each sentence alone, so that the words around a challenge cannot drown it, then the whole."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._sentence, self._markup = Linear(weights, "sentence"), Linear(weights, "markup")
        self._whole = Trees(weights, "whole")

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        features = spot_features(item_of(state, question), self._sentence, self._markup, self._encoder)
        yes = float(1 / (1 + np.exp(-self._whole.logits(features)[0])))
        return [yes, 1 - yes]


def sentences(text: str) -> list[str]:
    return [each[:160] for each in _SENTENCE_END.split(text) if each.strip()][:_MOST_SENTENCES]


def sentence_wording(text: str, encoder: Encoder) -> Wording:
    return Wording(grams(text), marks(["sum"] if _SUM.search(text) else []), dense=encoder.embed([text])[0])


def markup_wording(text: str) -> Wording:
    return Wording(grams(_SIZE.sub("", text)), dense=np.zeros(1, dtype=np.float32))


def spot_features(item: Mapping[str, Any], sentence: Linear, markup: Linear, encoder: Encoder) -> list[float]:
    def scores(texts: list[str]) -> list[float]:
        rows = [list(sentence.probabilities(sentence_wording(text, encoder)).values()) for text in texts]
        best: list[float] = np.max(rows or [[0.0] * len(sentence.classes)], axis=0).tolist()
        return best

    label, text = sentences(item.get("label", "")), sentences(item.get("text", ""))
    code = item.get("markup", "")
    size = _SIZE.search(code)
    width, height = map(int, size.groups()) if size else (0, 0)
    return [
        *scores(label),
        *scores([*label, *text]),
        *scores(sentences(item.get("title", ""))[:1]),
        *markup.probabilities(markup_wording(code)).values(),
        *(item["part"] == part for part in ("frame", "text field", "tick box", "slider", "passage", "page")),
        width,
        height,
        len(item.get("text", "")),
        item.get("status") in (403, 429, 503),
        item.get("controls", 0),
    ]
