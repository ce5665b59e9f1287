"""How well passages answer a question, as numbers for the passage ranker."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.line_vectors import hashed_words
from s1a.decisions.local.encoder import WIDTH, Encoder
from s1a.decisions.local.head import sigmoid
from s1a.decisions.wording import CONTEXT_MARK, content_terms, shapes_asked, shapes_written, stem, stems

_MOST_TERMS = 14
_MOST_NAME_TERMS = 6
_SEGMENTS_READ = 2
_WORDS_READ = 40
_LEADING = 8
_COPULAS = {"is", "are", "was", "were", "mean", "refer"}
_SEGMENT_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|; ")
_TITLE_PARTS = re.compile(r"\s+[-–—|·»:]+\s+")
_QUESTION_WORDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^(?:is|are|do|does|can|will|may)\b|whether|\bif\b",
        r"\bhow (?:do|can|to)\b|\bwhy\b",
        r"\bwhat does\b",
        r"\bwho\b",
        r"\bhow many\b",
    )
]
_DEFINITION = re.compile(
    r"(?i:what|who) (?:is|are|was) (?:an? |the (?=[A-Z])|(?!the ))\S+(?: \S+)?(?:\?|$)"
    r"|(?i:define|explain|stand for)"
)
_CAPITALISED = re.compile(r"(?<=[a-z,:] )[A-Z][a-z]+|\b[A-Z]{2,}")
_BARE_CALL = re.compile(r"(?<![\w.])\w+\(")


class _Text(NamedTuple):
    order: list[str]
    known: frozenset[str]


@lru_cache(maxsize=20_000)
def _read(text: str) -> _Text:
    order = stems(text)
    joined = (stem(a + b) for a, b in pairwise(order))
    tails = (
        term.split(".", at)[-1]
        for term in order
        if term[:1].isalpha()
        for at in range(1, term.count(".") + 1)
    )
    return _Text(order, frozenset([*order, *joined, *map(stem, tails), *_BARE_CALL.findall(text.casefold())]))


def term_inputs(goal: str, encoder: Encoder) -> tuple[list[str], NDArray[Any]]:
    """The goal's telling words, and for each what shows whether it names the thing asked about."""
    terms = content_terms(goal)[:_MOST_TERMS] or ["page"]
    vectors = encoder.embed([term.lower() for term in terms])
    rows = []
    for at, term in enumerate(terms):
        head, _, tail = goal.partition(term)
        before, after = (head.lower().split() or [""])[-2:], (tail.lower().split() or [""])[0]
        following = terms[at + 1].lower() if at + 1 < len(terms) else "\0"
        rows.append(
            [
                bool(head) and not term.islower(),
                not term.isalpha(),
                before[-1] == "the",
                before[-1] in ("of", "for", "in", "on", "at", "does", "is"),
                before[0] in ("of", "for", "in", "on", "at", "does"),
                before[-1] in ("how", "many", "much", "what", "which", "i", "you", "to", "who"),
                after.startswith(following),
                after in ("of", "for"),
                at == 0,
                at == len(terms) - 1,
                len(terms) <= 2,
            ]
        )
    return terms, np.hstack([vectors, np.array(rows, dtype=np.float32) / 3])


def telling_part(text: str) -> str:
    return " ".join(text.split()[:_WORDS_READ])


class Asked:
    """A question. Its words name a thing, which must be matched, or a fact, which may be reworded."""

    def __init__(self, goal: str, encoder: Encoder, weights: Mapping[str, NDArray[Any]]) -> None:
        self._encoder, self._weights = encoder, weights
        terms, inputs = term_inputs(goal, encoder)
        self._stems, self._term_vectors = [stem(term) for term in terms], inputs[:, :WIDTH]
        # A reference often lists `os.getcwd` as `getcwd()`.
        self._calls = [f"{term.casefold().rpartition('.')[2]}(" for term in terms]
        self._wants_definition = bool(_DEFINITION.search(goal))
        self._naming = sigmoid(inputs @ weights["naming_weights"] + weights["naming_bias"])
        self._is_name = self._naming > 0.5
        self._is_literal = (
            np.array([not term.isalpha() or not term.islower() for term in terms]) & self._is_name
        )
        fact = " ".join(term for term, is_name in zip(terms, self._is_name, strict=True) if not is_name)
        thing = " ".join(term for term, is_name in zip(terms, self._is_name, strict=True) if is_name)
        self._names = set(stems(thing))
        bare = goal
        for term in thing.split():
            bare = bare.replace(term, "", 1)
        self._vectors = encoder.embed([goal, fact or goal, " ".join(bare.split()) or goal, thing or goal])
        # The vocabulary is in order of frequency, and a word that it lacks is rare.
        places = [encoder.tokenizer.token_to_id(term.lower()) or 30_000 for term in terms]
        self._rarity = np.log(np.maximum(np.array(places) - 1900, 100) / 30) / 7
        self._pairs = set(pairwise(stems(goal)))
        self.directions: list[int] = []
        """Set with the features: 1 where more speaks for a passage, -1 where against, else 0."""
        self._shapes = np.array(shapes_asked(goal))
        self._own = [
            self._is_name.any(),
            min((~self._is_name).sum(), 3),
            self._shapes.any(),
            self._wants_definition,
            *(bool(pattern.search(goal)) for pattern in _QUESTION_WORDS),
        ]

    def features(self, page: Mapping[str, Any], descriptions: Sequence[str]) -> NDArray[np.float32]:
        name = (page.get("headings") or _TITLE_PARTS.split(page.get("title", "")))[0]
        about = f"{name} {page.get('title', '')}"
        parts = [description.split(CONTEXT_MARK) for description in descriptions]
        segments = [self._best_segments(each[-1]) for each in parts]
        anywhere = self._found(" ".join([about, *descriptions]))
        rows = np.array(
            [
                self._row(each[:-1], each[-1], best, name, about, anywhere)
                for each, best in zip(parts, segments, strict=True)
            ],
            dtype=np.float32,
        )
        # The first figures again, against the best of the other passages.
        lead = rows[:, :_LEADING]
        ranked = np.sort(np.vstack([lead, np.zeros((1, _LEADING))]), axis=0)
        margins = lead - np.where(lead >= ranked[-1], ranked[-2], ranked[-1])
        is_first = [at == 0 or each[:-1] != parts[at - 1][:-1] for at, each in enumerate(parts)]
        return np.column_stack([rows, margins, is_first]).astype(np.float32)

    def _found(self, text: str) -> NDArray[np.bool_]:
        known = _read(text).known
        return np.array(
            [term in known or call in known for term, call in zip(self._stems, self._calls, strict=True)]
        )

    def _unnamed(self, text: str) -> str:
        return " ".join(word for word in text.split() if self._names.isdisjoint(stems(word))) or text

    def _best_segments(self, text: str) -> list[str]:
        segments = [each for each in _SEGMENT_END.split(text) if each.strip() and each[-1] != "?"] or [text]
        if len(text) <= 200 and len(segments) <= 4:
            return segments
        worth = {
            each: float(self._found(each) @ (1.2 - self._naming))
            + (self._shapes & shapes_written(each)).any() / 2
            for each in segments
        }
        return sorted(worth, key=worth.__getitem__, reverse=True)[:_SEGMENTS_READ]

    def _row(
        self,
        context: list[str],
        text: str,
        segments: list[str],
        name: str,
        about: str,
        anywhere: NDArray[np.bool_],
    ) -> list[float]:
        nearest = context[-1] if context else ""
        # With the thing's name left in, every fact about it would look like the question.
        vectors = self._encoder.embed([telling_part(self._unnamed(each)) for each in segments])
        likeness = vectors @ self._vectors.T
        at = int((likeness[:, 1] + likeness[:, 2]).argmax())
        best = segments[at]
        label = best.partition(": ")[0] if ": " in best[:40] else ""
        whole, near, labelled = self._encoder.embed(
            [telling_part(f"{nearest[:60]}: {best}" if nearest else best), nearest[:80], label]
        )
        in_best, in_text, in_nearest = self._found(best), self._found(text), self._found(nearest)
        in_passage = in_text | self._found(" ".join(context))
        in_reach = in_passage | self._found(about)
        names = content_terms(f"{label} {nearest}".lower())[:_MOST_NAME_TERMS]
        alike = (self._term_vectors @ self._encoder.embed(names).T).max(axis=1, initial=0)
        soft = np.where(in_reach, 1, np.maximum(alike, self._term_vectors @ vectors[at]))
        is_fact, written = ~self._is_name, np.array(shapes_written(best))
        rarity, own_order = self._rarity, _read(best).order
        defined, is_entry = self._is_defined(own_order, best), _share(in_nearest, self._naming) > 0.6
        in_favour = [
            whole @ self._vectors[0],
            likeness[at, 1],
            likeness[at, 2],
            max(near @ self._vectors[1], labelled @ self._vectors[1] if label else 0),
            soft.mean(),
            _share(in_best | in_nearest, self._naming),
            _share(in_best | in_nearest, 1 - self._naming),
            _share(in_best, rarity),
            likeness[at, 0],
            *(self._vectors[:3] @ near if nearest else [0] * 3),
            *(self._vectors[1:3] @ whole),
            *(_share(found, rarity) for found in (in_text, in_passage, in_reach, soft)),
            *(
                _share(found, kind)
                for found in (in_best, in_text, in_nearest, in_passage, in_reach)
                for kind in (self._is_name, is_fact)
            ),
            soft.min(),
            soft[is_fact].min(initial=1),
            soft[is_fact].max(initial=0),
            _share(soft, is_fact),
            in_best.sum(),
            self._pairs_kept([*context, text, name]),
            len(self._pairs & set(pairwise(own_order))) / max(1, len(self._pairs)),
            *(self._share_asked(each) for each in (nearest, label)),
            (self._shapes & written).any(),
            (self._shapes[:4] & written[:4]).any(),
            defined,
            len({stem(each) for each in _CAPITALISED.findall(best)} - {*self._stems, *stems(name)}) > 0,
            self._is_counted(own_order),
            min(len(set(map(stem, content_terms(best))) - set(self._stems)), 4),
        ]
        against = [
            *((self._naming * ~found).max() for found in (in_reach, in_passage, anywhere)),
            (rarity * ~in_reach).max(),
            (self._is_literal & ~in_reach).any(),
            (anywhere & ~in_reach).sum(),
            (~in_reach).sum(),
            self._has_rival([*context, *segments], in_passage),
            self._has_rival([name], in_reach),
            self._has_rival([nearest, best], in_best | in_nearest),
            (self._shapes & ~written).sum(),
            self._shapes.any() and not (self._shapes & written).any(),
            (self._shapes[:4] & ~written[:4]).any(),
            best.endswith("?"),
            self._wants_definition and defined < 2 and not is_entry,
            "(" in nearest and (self._is_name & in_text & ~in_nearest).any(),
            sigmoid(
                hashed_words([best])[0] @ self._weights["pointer_weights"] + self._weights["pointer_bias"]
            ),
        ]
        neutral = [
            self._share_asked(name),
            nearest.endswith("?"),
            "(" in nearest,
            written[:-1].any(),
            *self._own,
        ]
        self.directions = (
            [1] * len(in_favour) + [-1] * len(against) + [0] * len(neutral) + [1] * (_LEADING + 1)
        )
        return [float(number) for number in (*in_favour, *against, *neutral)]

    def _is_defined(self, order: list[str], text: str) -> float:
        """2 where the question's last word is being defined or spelt out, 1 where it opens the sentence."""
        last = {
            self._stems[-1],
            *(term for term, is_name in zip(self._stems, self._is_name, strict=True) if is_name),
        }
        opens = [at for at, term in enumerate(order[:5]) if term in last]
        is_defined = any(_COPULAS.intersection(order[at + 1 : at + 3]) for at in opens)
        return 2 if is_defined or any(f"({term})" in text.casefold() for term in last) else bool(opens)

    def _is_counted(self, order: list[str]) -> bool:
        """Whether a number stands just before one of the question's words."""
        return any(
            term in self._stems and any(each[:1].isdigit() for each in order[max(0, at - 3) : at])
            for at, term in enumerate(order)
        )

    def _share_asked(self, text: str) -> float:
        own = [stem(term) for term in content_terms(text.partition("(")[0])]
        return sum(term in self._stems for term in own) / len(own) if own else -1

    def _pairs_kept(self, texts: Sequence[str]) -> float:
        """How many neighbours in the thing's name stand close together in one text."""
        named = [term for term, is_name in zip(self._stems, self._is_name, strict=True) if is_name]
        close = {
            frozenset(pair)
            for text in texts
            for order in [_read(text).order]
            for gap in (1, 2)
            for pair in zip(order, order[gap:], strict=False)
            if pair[0] in named
        }
        return float(np.mean([frozenset(pair) in close for pair in pairwise(named)])) if len(named) > 1 else 1

    def _has_rival(self, texts: Sequence[str], found: NDArray[np.bool_]) -> float:
        """Whether another word stands where a missing one would: "red kettle" for "blue kettle"."""
        strength = 0.0
        if found.all() or not found.any():
            return strength
        orders = [[stem(term) for term in content_terms(text)] for text in texts]
        for at in np.flatnonzero(~found):
            for step in (1, -1):
                if 0 <= at + step < len(found) and found[at + step]:
                    kept = self._stems[at + step]
                    pairs = (pair[::step] for order in orders for pair in pairwise(order))
                    if any(second == kept and first not in self._stems for first, second in pairs):
                        strength = max(strength, float(self._naming[at] + self._naming[at + step]) / 2 + 0.1)
        return strength


def _share(found: NDArray[Any], weights: NDArray[Any]) -> float:
    total = float(weights.sum())
    return float((found * weights).sum()) / total if total else 1
