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
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n")
_MOST_SENTENCES = 10
_ANY_PROMPT = ("tick", "copy", "quiz", "act", "wall")
# The classes of sentence that go with each part.
_PROMPTS = {
    "frame": _ANY_PROMPT,
    "text field": ("copy", "quiz", "tick"),
    "tick box": ("tick",),
    "slider": ("act", "tick"),
    "passage": ("act", "tick"),
    "page": ("wall", "tick"),
}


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
    """A sentence with a colon is read whole and in its parts."""
    whole = [each[:160] for each in _SENTENCE_END.split(text) if each.strip()][:_MOST_SENTENCES]
    return whole + [part for each in whole if ": " in each for part in each.split(": ", 1) if part]


def sentence_wording(text: str, encoder: Encoder) -> Wording:
    return Wording(grams(text), marks(["sum"] if _SUM.search(text) else []), dense=encoder.embed([text])[0])


def markup_wording(text: str) -> Wording:
    return Wording(grams(_SIZE.sub("", text)), dense=np.zeros(1, dtype=np.float32))


def spot_features(item: Mapping[str, Any], sentence: Linear, markup: Linear, encoder: Encoder) -> list[float]:
    """First five that speak for a challenge, then three that speak against, then the part's shape."""

    def read(text: str) -> list[dict[str, float]]:
        return [sentence.probabilities(sentence_wording(each, encoder)) for each in sentences(text)]

    def best(readings: list[dict[str, float]], *classes: str) -> float:
        return max((sum(reading[name] for name in classes) for reading in readings), default=0)

    label, title = read(item.get("name", "")), read(item.get("title", ""))[:1]
    text = label + read(item.get("text", ""))
    code = item.get("markup", "")
    marked = markup.probabilities(markup_wording(code))
    size = _SIZE.search(code)
    width, height = map(int, size.groups()) if size else (0, 0)
    fitting = _PROMPTS[item["part"]]
    # A field's prompt often stands beside it, under a label such as "Answer".
    own = label if item["part"] in ("tick box", "passage") else text
    return [
        best(own or text, *fitting),
        best(text, *fitting),
        best(text + title, *_ANY_PROMPT),
        marked["challenge"],
        item.get("status") in (403, 429, 503),
        best(text + title, "about"),
        best(text, "badge"),
        marked["badge"],
        *(item["part"] == part for part in _PROMPTS),
        width,
        height,
        bool(text),
    ]
