"""Reads the parts of an agent's run one at a time: what a result says, an action does and a request asks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.sketch import sketcher_of
from s1a.decisions.local.wording import Linear, Wording, grams, marks
from s1a.decisions.text import to_json, words

OUTCOMES = ("content", "done", "partial", "pending", "empty", "error", "chatter")
DEEDS = ("prepare", "read", "write")
PARTS = ("result", "action", "request")

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_KEY = re.compile(r'"[\w-]+":|\\[nt]')
_LONG_NUMBER = re.compile(r"\b(?![245]\d\d\b|0\b)\d+")
_SILENCES = ("", "None", "null", "{}", '""')
_OPENING, _ENDING, _HEAD = 16, 6, 4
_MOST_CHARACTERS = 4000
_CACHED = 4096
_FUNCTION_WORDS = frozenset(
    words(
        "a an the of to in on at for from by with as and or but if is are was were be been it its this that "
        "these those i me my we our us you your he she his her they them their do does did have has had can "
        "could would should will please what which who when where how s all any there then also so about"
    )
)


@dataclass(frozen=True)
class Move:
    action: str
    result: str | None

    @classmethod
    def of(cls, entry: Any) -> "Move":
        if isinstance(entry, str):
            return cls(entry[:_MOST_CHARACTERS], None)
        result = entry.get("result")
        return cls(_text(entry["action"]), None if result is None else _text(result))


@dataclass(frozen=True)
class Reading:
    kinds: Mapping[str, float]
    meaning: Vectors


class StepReader:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._linear = {part: Linear(weights, part) for part in PARTS}
        self.sketch = sketcher_of(encoder).embed
        self.read = lru_cache(_CACHED)(self._read)

    def outcome(self, move: Move) -> Mapping[str, float]:
        """All zero for a result that is unknown. Silence is success after a change, and else no find."""
        if move.result and move.result.strip() not in _SILENCES:
            return self.read("result", move.result).kinds
        nothing = dict.fromkeys(OUTCOMES, 0.0)
        if move.result is None:
            return nothing
        wrote = self.read("action", move.action).kinds["write"]
        return nothing | {"done": wrote, "empty": 1 - wrote}

    def _read(self, part: str, text: str) -> Reading:
        wording = wording_of(part, text, self._encoder)
        return Reading(self._linear[part].probabilities(wording), wording.dense)


def wording_of(part: str, text: str, encoder: Encoder) -> Wording:
    said = plain(_KEY.sub(" ", text) if part == "action" else text).split()
    # A tool says how it fared first or last.
    gist = " ".join(said if len(said) <= _OPENING + _ENDING else said[:_OPENING] + said[-_ENDING:])
    gist = _LONG_NUMBER.sub("7", gist)[:200]
    facts = [f"size {len(said).bit_length()}", *(f"number {word}" for word in gist.split() if word.isdigit())]
    # An agent's actions are many and rarely alike, so their vectors are only sketched.
    embedder = sketcher_of(encoder) if part == "action" else encoder
    return Wording(
        grams(gist),
        grams(" ".join(said[:_HEAD])[:60], "head"),
        marks(facts, 0.3),
        dense=embedder.embed([gist])[0],
    )


def plain(text: str) -> str:
    """Names in code and data, as the words that they are made of."""
    return " ".join(re.sub(r'\\n|[_"{}\[\],:=]', " ", _CAMEL.sub(" ", text)).split()) or text.strip()


def without_keys(text: str) -> str:
    """Every call of a tool shares the names of its arguments, and every result those of its fields."""
    return _KEY.sub(" ", text)


@lru_cache(_CACHED)
def terms(text: str) -> tuple[str, ...]:
    """The distinct words that carry meaning, in order."""
    return tuple(word for word in dict.fromkeys(words(plain(text))) if word not in _FUNCTION_WORDS)


def share(part: frozenset[Any] | set[Any], whole: frozenset[Any] | set[Any]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 1.0


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else to_json(value))[:_MOST_CHARACTERS]
