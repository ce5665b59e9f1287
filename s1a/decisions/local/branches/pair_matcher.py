"""Judges whether two questions have one answer, by what each says that the other does not."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.branches.row_scorer import score_rows
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Question
from s1a.decisions.text import flatten, repair, words

_COURTESY = re.compile(
    r"^(?:hi|hello|hey)\b\W*|\b(?:please|thanks|thank you(?: in advance)?)\b[!.,]?", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot|non|except)\b|n['’]t\b", re.IGNORECASE)
_ASKS = {
    "reason": r"why|what (?:causes|makes)|reason",
    "time": r"^when|what (?:time|year|day|date)",
    "place": r"where",
    "person": r"who",
    "amount": r"how (?:much|many)",
    "duration": r"how long",
    "frequency": r"how (?:often|frequently)",
}
# The encoder puts opposites as near as synonyms.
_OPPOSITES = (
    "on/off in/out up/down before/after first/last next/last next/previous open/close start/stop "
    "start/end begin/end add/remove create/delete buy/sell send/receive more/less most/least high/low "
    "higher/lower raise/lower min/max minimum/maximum best/worst good/bad large/small "
    "largest/smallest biggest/smallest longest/shortest oldest/newest oldest/youngest early/late "
    "earliest/latest hot/cold left/right north/south east/west above/below over/under with/without "
    "today/tomorrow today/yesterday plus/minus win/lose won/lost gain/lose show/hide push/pull "
    "join/leave arrive/leave deposit/withdraw allow/block accept/reject pros/cons male/female "
    "men/women"
)
_OPPOSED = {frozenset(pair.split("/")) for pair in _OPPOSITES.split()}
_PREFIX = re.compile(r"^(?:un|dis|de|en|in|im|il|ir|ex|up|down|over|under|non|re)(?=\w{4})")
_ROLE = re.compile(r"\b(from|to|into|in|than|with|for|per|by|of|before|after) (?:an? |the |my )?(?=(\w+))")
_MOST_WORDS, _COMMON_TOKENS, _RARE_WORD_WEIGHT = 200, 2600, 1.7
_SAYS_LITTLE = 1.12
"""A word under this weight is one such as "the" or "can"."""


class PairMatcher:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights = weights
        self._encoder = encoder

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        row = pair_features(flatten([state["cached"]]), flatten([state["new"]]), self._encoder)
        # The network forgives distance more than pairs that people wrote bear out.
        doubt = self._weights["doubt"] * max(0, self._weights["near"] - row[0])
        return softmax(np.array([score_rows(self._weights, row) - doubt, 0]))


def pair_features(one: str, other: str, encoder: Encoder) -> NDArray[np.float32]:
    """The cosine, and then the rest. They are the same whichever question comes first."""
    texts = [_COURTESY.sub("", repair(text)) for text in (one, other)]
    spelled = [words(text)[:_MOST_WORDS] or [""] for text in texts]
    distinct = [list(dict.fromkeys(each)) for each in spelled]
    (first, first_weights), (second, second_weights) = (_word_vectors(each, encoder) for each in distinct)
    matches, weights = first @ second.T, [first_weights, second_weights]
    best = [matches.max(axis=1), matches.max(axis=0)]
    missing = [weight * (1 - match.clip(0, 1)) for weight, match in zip(weights, best, strict=True)]
    shared = set(distinct[0]) & set(distinct[1])
    own = [[word for word in each if word not in shared] for each in spelled]
    telling = [
        [word for word, weight in zip(each, weighed, strict=True) if weight > _SAYS_LITTLE]
        for each, weighed in zip(distinct, weights, strict=True)
    ]
    news = [[word for word in each if word not in shared] for each in telling]
    vectors = encoder.embed([*texts, *map(" ".join, own), " ".join(sorted(shared))])
    cosine = float(vectors[0] @ vectors[1])
    overlap = len(shared) / len({*distinct[0], *distinct[1]})
    # What one text has alone may be a rewording of something in the other, or else news to it.
    echoes = [float(vectors[2 + at] @ vectors[1 - at]) if news[at] else 1.0 for at in (0, 1)]
    sides = [
        [float(each.sum() / weight.sum()) for each, weight in zip(missing, weights, strict=True)],
        [float(each.max()) for each in missing],
        [math.log1p(len(each)) for each in news],
        [math.log(len(each)) for each in spelled],
        echoes,
        [float(vectors[at] @ vectors[4]) for at in (0, 1)],
    ]
    is_swap = all(news) and max(map(len, own)) <= 2
    row = [
        cosine,
        math.log(1.02 - cosine),
        overlap,
        cosine - overlap,
        float(vectors[2] @ vectors[3]) if all(news) else 1.0,
        is_swap,
        is_swap * float(vectors[2] @ vectors[3]),
        not any(news),
        *(value for side in sides for value in sorted(side)),
        *_differences(set(_NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text))) for text in texts),
        *_differences(
            {name.casefold() for name in _NAME.findall(text)} - shared if not text.isupper() else set()
            for text in texts
        ),
        *_differences(
            {ask for ask, cue in _ASKS.items() if re.search(rf"\b(?:{cue})\b", " ".join(each))}
            for each in spelled
        ),
        any(_are_opposed(*pair) for pair in product(*map(set, own))),
        bool(_NEGATION.search(texts[0])) != bool(_NEGATION.search(texts[1])),
        _exchanges(spelled, set(telling[0]) & shared | {word for word in shared if word.isdigit()}),
    ]
    return np.array(row, dtype=np.float32)


def _word_vectors(given: Sequence[str], encoder: Encoder) -> tuple[Vectors, Vectors]:
    """Each word's unit vector, and how much it says: the encoder's own vectors are short for common words."""
    pieces = [each.ids[1:-1] or each.ids for each in map(encoder.tokenizer.encode, given)]
    sums = np.array([encoder.token_vectors[ids].sum(axis=0) / math.sqrt(len(ids)) for ids in pieces])
    lengths = np.linalg.norm(sums, axis=1)
    # Rare words may have short vectors too. The vocabulary lists the common ones first.
    least = np.array([_RARE_WORD_WEIGHT * (max(ids) > _COMMON_TOKENS) for ids in pieces])
    return sums / lengths[:, None], np.maximum(lengths**2, least)


def _differences(sets: Iterable[set[str]]) -> tuple[bool, bool]:
    """Whether each has something that the other lacks, and whether only one does."""
    one, other = sets
    return bool(one - other and other - one), bool(one - other) != bool(other - one)


def _are_opposed(one: str, other: str) -> bool:
    stems = [{word, _PREFIX.sub("", word)} for word in (one, other)]
    return frozenset((one, other)) in _OPPOSED or bool(stems[0] & stems[1])


def _exchanges(spelled: Sequence[Sequence[str]], shared: set[str]) -> bool:
    """Whether two words have changed places, as in "miles to metres" and "metres to miles"."""

    def link(text: Sequence[str], first: str, second: str) -> list[str]:
        between = text[text.index(first) + 1 : text.index(second)]
        plain = [word for word in between if word not in ("a", "an", "the", "my", "and", "or")]
        plain = ["to" if word == "into" else word for word in plain] if len(plain) < 5 else []
        return [word for word in plain if word not in shared] or plain

    one, other = spelled
    for first, second in combinations([word for word in dict.fromkeys(one) if word in shared], 2):
        if (between := link(one, first, second)) and between == link(other, second, first):
            return True
    roles = [
        {word: role for role, word in _ROLE.findall(" ".join(each)) if word in shared} for each in spelled
    ]
    return any(
        roles[0][word] != roles[1][word] and "from" in (roles[0][word], roles[1][word])
        for word in roles[0].keys() & roles[1].keys()
    )
