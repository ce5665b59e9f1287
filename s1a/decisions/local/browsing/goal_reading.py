"""What each word of a goal is there for, and how texts from a page line up with those words."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions import phrases
from s1a.decisions.local.browsing.goal_tagger import (
    BEGINS,
    DENIED,
    ITEM,
    KEY,
    NAME,
    PARTS,
    TAGS,
    THING,
    VALUE,
    VERB,
    shared_tagger,
)
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.phrases import Span, stems
from s1a.decisions.wording import FUNCTION_WORDS

_NAME_WORDS = 12
_CACHED_GOALS, _CACHED_TEXTS = 32, 5000
_SURE_TAG = 0.75
_PRONOUNS = ("me", "us", "it", "them")
_NAMED_FORM = re.compile(r"\bthe ((?:[a-z-]+ ){1,2})form\b")
_SWAP = re.compile(
    r"\b(?:replace|swap|change) (?:[\"“'‘](.{1,200}?)[\"”'’]"
    r"|the (?:word|phrase|typo) (.{1,200}?)) (?:with|for|by|to) ",
    re.IGNORECASE,
)


class Reader:
    """Reads goals with the tagger, and gives any phrase its meanings with a linear head."""

    def __init__(
        self,
        weights: Mapping[str, NDArray[Any]],
        encoder: Encoder,
        tags: Callable[[str], Vectors] | None = None,
    ) -> None:
        self.encoder = encoder
        self.tags = tags or shared_tagger(weights, encoder).tags
        self.meanings: list[str] = weights["lexicon.classes"].tolist()
        self._lexicon, self._bias = (
            weights[f"lexicon.{name}"].astype(np.float32) for name in ("weights", "bias")
        )
        self._goals: OrderedDict[Any, Goal] = OrderedDict()
        self._lock = threading.Lock()

    def goal(self, state: Mapping[str, Any]) -> "Goal":
        values = tuple((state.get("values") or {}).items())
        text = f"{state['goal']} {state['plan']}" if state.get("plan") else state["goal"]
        key = text, values
        with self._lock:
            if key not in self._goals:
                self._goals[key] = Goal(self, text, values)
                if len(self._goals) > _CACHED_GOALS:
                    self._goals.popitem(last=False)
            return self._goals[key]

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, Vectors]:
        """For each text its vector, and the probability of each of `meanings`."""
        vectors = self.encoder.embed([lexicon_form(text) for text in texts])
        logits = vectors @ self._lexicon + self._bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return vectors, odds[:, :-1] / odds.sum(axis=1, keepdims=True)  # the last class is "nothing known"

    def columns(self, names: str) -> list[int]:
        return [self.meanings.index(name) for name in names.split()]


@dataclass(frozen=True)
class Overlap:
    """How a text's spelling lines up with the goal."""

    hits: Vectors
    """For each word of the goal, whether the text has it."""
    precision: float
    """The share of the text's words that the goal has."""
    places: tuple[Span, ...]
    """Where the goal says the whole text, by word."""


class Goal:
    def __init__(self, reader: Reader, goal: str, values: Sequence[tuple[str, str]]) -> None:
        self.reader = reader
        self.text, self.units = goal, phrases.units(goal)
        self.own_text, self.own_words = goal, len(self.units)
        self.tags = reader.tags(goal)
        self.quotations = phrases.quotations(goal)
        for start, end in map(self.words_in, self.quotations):
            if end - start > 1:  # a quotation plays one part
                self.tags[start:end, :BEGINS] = self.tags[start:end, :BEGINS].mean(axis=0)
        self._tidy_tags()
        self.given: dict[str, Span] = {}
        for name, value in values:
            self._add(name.replace("_", " "), KEY)
            self.given[name] = self._add(str(value), VALUE)
        self.size = len(self.units)
        self.is_own = (np.arange(self.size) < self.own_words).astype(np.float32)
        self.parts = self.tags[:, :PARTS]
        self.content = np.minimum(self.parts.sum(axis=1), 1)
        self.quoted = self.mask_of(self.quotations)
        self.stems = ["".join(stems(self.text[start:end])) for start, end in self.units]
        self.chunks = self._chunks()
        self._read_pieces()
        self._overlaps: dict[str, Overlap] = {}
        self.verbs = self.tags[:, VERB] * (1 - self.tags[:, DENIED])
        self.deeds = self.verbs * (1 - self.meaning("open click fill choose"))
        """Less the verbs that any step may serve, such as "click"."""

    @property
    def only_opens(self) -> bool:
        """Whether it asks to see something, with no other deed and no value."""
        others = np.maximum(self.verbs * (1 - self.meaning("open")), self.tags[:, VALUE])
        return bool(self.verbs.max() > 0.5 and others.max() < 0.4)

    def words_in(self, characters: Span) -> Span:
        inside = [
            at for at, (start, end) in enumerate(self.units) if characters.start <= start < characters.end
        ]
        return Span(inside[0], inside[-1] + 1) if inside else Span(0, 0)

    def said(self, place: Span) -> str:
        return self.text[self.units[place.start].start : self.units[place.end - 1].end]

    def mask(self, *places: Span) -> Vectors:
        mask = np.zeros(self.size, dtype=np.float32)
        for start, end in places:
            mask[start:end] = 1
        return mask

    def overlap(self, text: str) -> Overlap:
        if (known := self._overlaps.get(text)) is None:
            if len(self._overlaps) > _CACHED_TEXTS:
                self._overlaps = {}
            known = self._overlaps[text] = self._overlap(stems(text))
        return known

    def hits(self, texts: Sequence[str]) -> Vectors:
        return np.array([self.overlap(text).hits for text in texts], dtype=np.float32).reshape(-1, self.size)

    def opposed(self, texts: Sequence[str]) -> Vectors:
        """By text, the goal's words that are one of its words negated, as "unpaid" is of "Paid"."""
        roots = [re.sub(r"^(?:un|non|in|dis)(?=...)|.*", "", stem, count=1) for stem in self.stems]
        found = [[root in stems(text) for root in roots] for text in texts]
        opposed: Vectors = np.array(found, dtype=np.float32).reshape(-1, self.size) * self.tags[:, VALUE]
        return opposed

    def nearness(self, texts: Sequence[str]) -> Vectors:
        """For each text, its cosine with the whole goal and with what the goal is about."""
        telling = (
            self.content * (1 - self.tags[:, VERB]) * (1 - 0.9 * self.tags[:, VALUE] * self._has_topic) > 0.5
        )
        topic = " ".join(self.said(Span(at, at + 1)) for at in np.flatnonzero(telling).tolist())
        own = self.reader.encoder.embed([self.own_text, topic or self.own_text])
        there = np.array([[bool(text)] for text in texts], dtype=np.float32).reshape(-1, 1)
        near: Vectors = self.reader.embed(texts)[0] @ own.T * there
        return near

    def likeness(self, texts: Sequence[str]) -> tuple[Vectors, Vectors, Vectors]:
        """By text and word of the goal, their cosine and their shared meaning; and each text's meanings."""
        vectors, meanings = self.reader.embed(texts)
        there = np.array([[bool(text)] for text in texts], dtype=np.float32).reshape(-1, 1)
        near, akin = vectors @ self._vectors.T * there, np.sqrt(meanings) @ np.sqrt(self._meanings).T * there
        return self._by_word(near), self._by_word(akin), meanings * there

    def means(self, weights: Vectors) -> Vectors:
        """For each meaning, how strongly the weighted words carry it."""
        strongest: Vectors = (self._meanings * (self._cover * weights).max(axis=1)[:, None]).max(axis=0)
        return strongest

    def meaning(self, names: str) -> Vectors:
        """For each word, how far it has one of these meanings."""
        by_piece = self._meanings[:, self.reader.columns(names)].sum(axis=1)
        return self._by_word(by_piece[None]).ravel()

    def _by_word(self, by_piece: Vectors) -> Vectors:
        by_word: Vectors = (by_piece[:, :, None] * self._cover).max(axis=1)
        return by_word

    @property
    def _has_topic(self) -> bool:
        """Whether the goal names more than the values to enter."""
        return bool(self.tags[:, [ITEM, NAME, THING]].max() > 0.5)

    def _tidy_tags(self) -> None:
        """Where syntax knows better than the tagger."""
        quoted = self.mask_of(self.quotations)
        for at, (start, end) in enumerate(self.units):
            if (
                self.text[start:end] in FUNCTION_WORDS
                and not quoted[at]
                and self.tags[at, :PARTS].max() < _SURE_TAG
            ):
                self.tags[at, [VALUE, ITEM]] = 0
        doubted = (
            (quoted > 0) & (self.tags[:, :PARTS].argmax(axis=1) == ITEM) & (self.tags[:, ITEM] < _SURE_TAG)
        )
        if self.tags[~doubted, ITEM].max(initial=0) > _SURE_TAG:  # a goal is about one thing
            self.tags[doubted, VALUE], self.tags[doubted, ITEM] = 1, 0
        for form in _NAMED_FORM.finditer(self.text):  # a place on the site, and no thing to search for
            is_item = (self.mask_of([Span(*form.span())]) > quoted) & (self.tags[:, ITEM] > 0.5)
            self.tags[is_item, NAME] = self.mask_of([Span(*form.span(1))])[is_item]
            self.tags[is_item, ITEM] = 0
        if found := _SWAP.search(self.text):
            old = self.mask_of([Span(*found.span(found.lastindex or 0))]) > 0
            if self.tags[~old, ITEM].max(initial=0) > 0.5:  # the words are in that thing, and are not one
                self.tags[old, VALUE], self.tags[old, ITEM] = 1, 0

    def mask_of(self, characters: Sequence[Span]) -> Vectors:
        return np.array([any(a <= start < b for a, b in characters) for start, _ in self.units], np.float32)

    def _add(self, text: str, part: int) -> Span:
        self.text += " "
        offset, first = len(self.text), len(self.units)
        found = phrases.units(text)[:_NAME_WORDS]
        self.text += text
        self.units += [Span(offset + start, offset + end) for start, end in found]
        tags = np.zeros((len(found), len(TAGS)), dtype=np.float32)
        tags[:, part] = tags[0, BEGINS] = 1
        self.tags = np.vstack([self.tags, tags])
        return Span(first, len(self.units))

    def _chunks(self) -> list[Span]:
        """The goal's phrases: each quotation, and each run of words with one part to play."""
        part = np.where(self.content > 0.4, self.parts.argmax(axis=1), -1)
        gaps = [self.text[max(0, start - 2) : start + 1] for start, _ in self.units]
        begins = (self.tags[:, BEGINS] > 0.5) | [gap[:2] == ", " and not gap[2:].isdigit() for gap in gaps]
        for number, span in enumerate(self.quotations):
            start, end = self.words_in(span)
            part[start:end], begins[start:end] = PARTS + number, False
        edges = [at for at in range(self.size) if at == 0 or begins[at] or part[at] != part[at - 1]]
        return [Span(start, end) for start, end in pairwise([*edges, self.size]) if part[start] >= 0]

    def _read_pieces(self) -> None:
        # Single words as well as phrases, so that a wrong border between phrases costs little.
        singles = [Span(at, at + 1) for at in range(self.size) if not self.quoted[at]]
        parted = {  # "sign me out"
            Span(at - 1, at + 2): f"{self.said(Span(at - 1, at))} {self.said(Span(at + 1, at + 2))}"
            for at in range(1, self.size - 1)
            if self.stems[at] in _PRONOUNS and self.tags[[at - 1, at + 1], VERB].min() > 0.5
        }
        pieces = list(dict.fromkeys([*self.chunks, *parted, *singles])) or [Span(0, self.size)]
        self._vectors, self._meanings = self.reader.embed(
            [parted.get(one) or self.said(one) for one in pieces]
        )
        self._cover = np.array([self.mask(piece) for piece in pieces])
        in_phrase = self.mask(*(chunk for chunk in self.chunks if chunk.end - chunk.start > 1))
        is_part = np.array([piece not in self.chunks and piece not in parted for piece in pieces])
        self._cover[is_part] *= 1 - 0.25 * in_phrase

    def _overlap(self, own: Sequence[str]) -> Overlap:
        mine = self.stems
        joined = [first + second for first, second in pairwise(mine)]  # "log in" and "login"
        known = {*own, *(first + second for first, second in pairwise(own))}
        hits = np.array([stem in known for stem in mine], dtype=np.float32)
        for at, stem in enumerate(joined):
            if stem in known:
                hits[at : at + 2] = 1
        whole, places = "".join(own), []
        for start in np.flatnonzero(hits).tolist() if len(own) <= 2 * _NAME_WORDS else ():
            for end in range(start + max(1, len(own) - 1), min(start + len(own) + 1, self.size) + 1):
                if "".join(mine[start:end]) == whole:
                    places.append(Span(start, end))
        shared = 1.0 if places else sum(stem in mine or stem in joined for stem in own) / max(1, len(own))
        return Overlap(hits, shared, tuple(places))


def lexicon_form(text: str) -> str:
    return " ".join(text.replace("_", " ").lower().split()[:_NAME_WORDS]).strip(" :*.…")
