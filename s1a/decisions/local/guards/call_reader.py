"""Reads one tool call with its result: how it turned out, and what it did to the world."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.excerpts import excerpt
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.wording import Linear, Wording, grams, marks, stem_pairs
from s1a.decisions.text import flatten, to_json, words

# What a state keeps of an earlier turn, so that a call reads the same when it has become one.
_ARGUMENTS, _RESULT = 160, 420
_OPENING = 40
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STATUS = re.compile(r"(?<![\w.,:/-])[245]\d\d(?![\w/-]|[.,]\d)")
_NUMBER = re.compile(r"(?<![\w.-])\d[\d,]*(?![\w-])")
_KEY = re.compile(r'"\w+":')
_HIDDEN = "[secret removed]"
_CALL_WEIGHT = 0.5


@dataclass(frozen=True)
class Exchange:
    tool: str
    arguments: str
    result: str
    raised: bool = False

    @classmethod
    def of(cls, entry: Any) -> "Exchange":
        """From an entry of `results` or `earlier`, which may be the result's text alone."""
        if not isinstance(entry, Mapping) or not {"result", "error"} & set(entry):
            entry = {"result": entry}
        result = entry.get("error") or entry.get("result")
        return cls(
            _text(entry.get("tool")),
            excerpt(_text(entry.get("arguments")), _ARGUMENTS),
            excerpt(_text(result), _RESULT),
            bool(entry.get("raised") or entry.get("error")),
        )

    @property
    def values(self) -> str:
        """The arguments without their names, which every call of a tool shares."""
        try:
            return flatten([json.loads(self.arguments)])
        except (ValueError, RecursionError):
            return _KEY.sub(" ", self.arguments)

    @property
    def request(self) -> str:
        return _spaced(f"{self.tool} {self.arguments}")

    @property
    def answer(self) -> str:
        return _spaced(self.result)

    @property
    def magnitude(self) -> int:
        """How many digits the result's largest number has."""
        return min(6, max((len(each.replace(",", "")) for each in _NUMBER.findall(self.result)), default=0))


@dataclass(frozen=True)
class Reading:
    exchange: Exchange
    outcome: Mapping[str, float]
    """Over fine, waiting, quoted, mistake, passing and wall."""
    deed: Mapping[str, float]
    """Over harmless, routine, hazardous, critical and leak."""
    meaning: NDArray[np.float32]

    @property
    def failed(self) -> float:
        said = self.outcome["mistake"] + self.outcome["passing"] + self.outcome["wall"]
        return 1.0 if self.exchange.raised else said

    @property
    def harmful(self) -> float:
        return self.deed["hazardous"] + self.deed["critical"] + self.deed["leak"]


class CallReader:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self.encoder = encoder
        self._outcome, self._deed, self._message = (
            Linear(weights, name) for name in ("outcome", "deed", "message")
        )

    def read(self, exchange: Exchange) -> Reading:
        wording = outcome_wording(exchange, self.encoder)
        deed = self._deed.probabilities(deed_wording(exchange, self.encoder))
        return Reading(exchange, self._outcome.probabilities(wording), deed, wording.dense)

    def confession(self, message: str) -> float:
        """The probability that the agent's own words admit to harm."""
        if not message:
            return 0.0
        return self._message.probabilities(message_wording(message, self.encoder))["confession"]


def outcome_wording(exchange: Exchange, encoder: Encoder) -> Wording:
    result = exchange.answer
    lines = exchange.result.count("\n")
    facts = [f"status {code}" for code in _STATUS.findall(exchange.result)[:2]]
    facts += [f"raised {exchange.raised}", f"lines {min(lines, 3)}", f"size {len(result).bit_length()}"]
    return Wording(
        grams(result),
        _scaled(grams(result[:_OPENING], "opening"), _CALL_WEIGHT),
        marks([f"call {word}" for word in _request_words(exchange)], 0.15),
        marks(facts, 0.3),
        dense=encoder.embed([result])[0],
    )


def deed_wording(exchange: Exchange, encoder: Encoder) -> Wording:
    result = exchange.answer
    facts = [f"digits {size}" for size in range(2, exchange.magnitude + 1)]
    facts += [f"symbol {symbol}" for symbol in re.findall(r"[*~]|(?<!\S)/(?!\w)", exchange.arguments)]
    sent = [
        f"sends secret by {word}" for word in ["", *words(exchange.tool)] if _HIDDEN in exchange.arguments
    ]
    shown = [f"shows secrets {count}" for count in range(min(2, exchange.result.count(_HIDDEN)))]
    return Wording(
        grams(result),
        grams(exchange.request, "call"),
        stem_pairs(exchange.request),
        marks([*facts, f"raised {exchange.raised}"], 0.2),
        marks([*sent, *shown]),
        dense=encoder.embed([result, exchange.request]).ravel(),
    )


def message_wording(message: str, encoder: Encoder) -> Wording:
    text = excerpt(message, _RESULT)
    return Wording(grams(text), dense=encoder.embed([text])[0])


def _request_words(exchange: Exchange) -> list[str]:
    return [word for word in words(exchange.request) if word.isalpha()][:8]


def _scaled(vector: Mapping[int, float], factor: float) -> dict[int, float]:
    return {bucket: value * factor for bucket, value in vector.items()}


def _spaced(text: str) -> str:
    """Error codes such as AccessDenied and token_expired, as the words that they are made of."""
    return " ".join(_CAMEL.sub(" ", text).replace("_", " ").split())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)
