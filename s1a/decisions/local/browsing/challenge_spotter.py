"""The embedded head of `captcha`: is this part of the page a test that tells people from programs?"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.items import item_of
from s1a.decisions.local.browsing.senses import Senses, sense_marks
from s1a.decisions.local.encoder import WIDTH, Encoder
from s1a.decisions.local.head import sigmoid
from s1a.decisions.local.trees import Trees
from s1a.decisions.local.wording import Linear, Wording, grams, marks
from s1a.decisions.questions import Question

_SIZE = re.compile(r"(\d+)x(\d+)")
_SUM = re.compile(r"\d\s*(?:[+*×]|\s[-−–x]\s|[-−–]\s*\d+\s*=)\s*\d?")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n| \| ")
_QUOTE = re.compile(r'["“„«「].{6,}["”“»」]')
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
_MOST_SENTENCES = 10
_SUSPECT = 0.1
_ANY_PROMPT = ("tick", "copy", "sum", "riddle", "guard", "act", "wall")
# The classes of sentence that give a prompt another purpose.
_PURPOSES = ("about", "sent", "errand", "setting", "pastime", "reason")
# The classes of sentence that go with each part.
_PROMPTS = {
    "frame": _ANY_PROMPT,
    "text field": ("copy", "sum", "riddle", "guard", "tick"),
    "tick box": ("tick", "guard"),
    "slider": ("act", "tick", "guard"),
    "choice": ("sum", "riddle", "guard", "act", "tick"),
    "passage": ("act", "tick", "guard", "wall"),
    "page": ("wall", "tick", "guard"),
}
_Readings: TypeAlias = dict[str, dict[str, float]]
"""By sentence, the probability of each class."""


class ChallengeSpotter:
    """Scores each sentence alone, so that the words around a challenge cannot drown it, then the whole."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._reader = SpotReader(weights, encoder)
        self._whole = Trees(weights, "whole")

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        features = self._reader.features(item_of(state, question))
        yes = float(sigmoid(self._whole.logits(features)[0]))
        return [yes, 1 - yes]


def sentences(text: str) -> list[str]:
    """A sentence with a colon is read whole and in its parts."""
    whole = [each[:160] for each in _SENTENCE_END.split(text) if each.strip()][:_MOST_SENTENCES]
    return whole + [part for each in whole if ": " in each for part in each.split(": ", 1) if part]


def sentence_wording(text: str, senses: Senses, encoder: Encoder) -> Wording:
    # The encoder is the slow part, and knows only English.
    meaning = np.zeros(WIDTH, np.float32) if _FOREIGN_LETTER.search(text) else encoder.embed([text])[0]
    shape = marks(name for name, form in (("sum", _SUM), ("quote", _QUOTE)) if form.search(text))
    return Wording(grams(text), shape, sense_marks(senses.read(text), 0.2), dense=meaning)


def markup_wording(text: str, senses: Senses) -> Wording:
    words = _SIZE.sub("", text)
    return Wording(grams(words), sense_marks(senses.read(words), 0.2), dense=np.zeros(1, dtype=np.float32))


class SpotReader:
    """Turns a part of a page into what the trees weigh."""

    FOR, AGAINST = 15, 9
    """So many features speak for a challenge, and so many more against. The rest are the part's shape."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._senses, self._markup = Senses(weights), Linear(weights, "markup")
        self._button = Linear(weights, "button")
        sentence = Linear(weights, "sentence")
        # The parts of one page share many sentences.
        self._reading = lru_cache(maxsize=4096)(
            lambda text: sentence.probabilities(sentence_wording(text, self._senses, encoder))
        )

    def features(self, item: Mapping[str, Any]) -> list[float]:
        label, around = (self._read(item.get(field, "")) for field in ("name", "text"))
        text = around | label
        every = text | self._read(item.get("title", ""), most=1)
        code = item.get("markup", "")
        marked = self._markup.probabilities(markup_wording(code, self._senses))
        size = _SIZE.search(code)
        width, height = map(int, size.groups()) if size else (0, 0)
        fitting = _PROMPTS[item["part"]]
        # A field's prompt often stands beside it, under a label such as "Answer".
        own = label if item["part"] in ("tick box", "passage") else text
        signs = sorted(sum(reading[name] for name in _ANY_PROMPT) for reading in every.values())
        # The context can only explain a suspicion away, so most parts need not pay for reading it.
        is_suspect = max(marked["challenge"], _best(every, *_ANY_PROMPT, "code")) > _SUSPECT
        context = self._read(item.get("context", "") if is_suspect else "") | every
        steps = [
            self._button.probabilities(markup_wording(name, self._senses))["step"]
            for name in item.get("buttons", "").splitlines()
        ]
        return [
            _best(own or text, *fitting),
            _best(text, *fitting),
            _best(every, *_ANY_PROMPT),
            sum(signs[-3:-1]),
            _best(text, "copy", "code", "check") if size else 0,
            _best(text, "copy", "sum") if size else 0,
            _best(text, "sum"),
            _best(text, "act"),
            _best(text, "copy"),
            _best(every, "tick", "guard", "wall"),
            max(steps, default=1),
            item.get("fields", 2),
            _best(every, "check"),
            marked["challenge"],
            item.get("status") in (403, 429, 503),
            *(_best(context, purpose) for purpose in _PURPOSES),
            _best(label, *_PURPOSES),
            _best(text, "badge"),
            marked["badge"],
            *(item["part"] == part for part in _PROMPTS),
            width,
            height,
            bool(text),
            bool(steps),
            item.get("controls", 0),
        ]

    def _read(self, text: str, most: int | None = None) -> _Readings:
        return {each: self._reading(each) for each in sentences(text)[:most]}


def _best(readings: _Readings, *classes: str) -> float:
    return max((sum(reading[name] for name in classes) for reading in readings.values()), default=0)
