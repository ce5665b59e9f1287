"""How well texts answer a goal, as numbers for the goal matcher."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Protocol, Self
from urllib.parse import unquote, urlsplit

import numpy as np

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import sigmoid
from s1a.decisions.phrases import without_ending
from s1a.decisions.text import words

_MOST_WORDS = 40
_CACHED_TEXTS = 4096
_TITLE_PARTS = re.compile(r"\s+[-–—|·»:]+\s+|:\s+")
_NUMBERING = re.compile(r"^(?:(?:Chapter|Part|Appendix) \w+\.|(?:[A-Z]\.)?(?:\d+\.)+)\s+")
_ANCHOR = re.compile(r"#(?![/!]).*")
_GLUE = frozenset(["a", "an", "and", "for", "of", "s", "that", "the", "to", "with"])
_TERM = re.compile(r"\d+(?:\.\d+)+|\b\w\+\+|\b\w#")


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors: ...


class Goal:
    """A goal's words, each weighted by how much it says about the page that is wanted."""

    def __init__(self, text: str, encoder: Encoder, weights: Mapping[str, Any]) -> None:
        self._encoder: Embedder = encoder
        self._learned = weights
        self._words = terms(text)[:_MOST_WORDS] or ["page"]
        self._word_vectors = encoder.embed(self._words)
        self._stems = [without_ending(word) for word in self._words]
        telling = sigmoid(in_context(self._word_vectors) @ weights["word_weights"] + weights["word_bias"])
        telling *= [0.25 if word in _GLUE else 1 for word in self._words]
        self._weights = telling / telling.max()
        self._shares = self._weights / self._weights.sum()
        subject = " ".join(
            word for word, weight in zip(self._words, self._weights, strict=True) if weight > 0.4
        )
        self._vectors = encoder.embed([text, subject])
        self._asked = dict(zip(self._stems, self._weights.tolist(), strict=True))
        self._nothing_shared = self._overlap((), frozenset())
        self._action = float(
            sigmoid(action_input(text, encoder) @ weights["action_weights"] + weights["action_bias"])
        )

    def read_by(self, embedder: Embedder) -> Self:
        """The same goal, compared with texts by other vectors."""
        other = copy.copy(self)
        # Its words are read anew, so that a word still matches itself in full.
        other._encoder, other._word_vectors = embedder, embedder.embed(self._words)
        return other

    def link_features(self, links: Mapping[str, Any]) -> tuple[Vectors, Vectors]:
        """For links given as name to address: their features, and their names' vectors."""
        vectors = self._encoder.embed(list(links))
        nearest_word = ((vectors @ self._word_vectors.T) * self._weights).max(axis=1, keepdims=True)
        lexical = np.array([self._wording(name, address or "") for name, address in links.items()])
        return np.hstack([lexical, vectors @ self._vectors.T, nearest_word]).astype(np.float32), vectors

    def share_in(self, name: str, address: str) -> float:
        """How much of the goal a link or a page's title has, word for word."""
        return self._shared(f"{name} {unquote(address)}")[0]

    def page_features(self, page: Mapping[str, Any]) -> Vectors:
        title, opening = page["title"], page.get("opening", "")
        url = _ANCHOR.sub("", page.get("url", ""))
        parts = _TITLE_PARTS.split(unnumbered(title))[:4]
        heading, *sections = map(unnumbered, page.get("headings") or [parts[0]])
        place = _place(url)
        names = [heading, *name_parts(heading), parts[0]]
        # Another part of the title may be the site's name, which headings repeat: "About Acme".
        names += filter(
            None, (heading.replace(part, "").strip() for part in parts[1:] if len(part.split()) <= 2)
        )
        section = max(sections, key=lambda text: sum(self._shared(text)[:2]), default="")
        lead, first = " ".join(opening.split()[:40]), first_lines(page)
        # All at once, since each run of the encoder has a cost of its own.
        texts = [*names, section, lead, *first, *terms(heading)[:_MOST_WORDS], *terms(section)[:_MOST_WORDS]]
        vectors = dict(zip(texts, self._encoder.embed(texts), strict=True))
        name = max(names, key=lambda text: float(self._vectors[1] @ vectors[text]))
        duds = np.array([vectors[line] for line in first]) @ self._learned["dud_weights"]
        worded = max(names, key=lambda text: sum(self._shared(text)[:2]))
        above = " ".join([*(page.get("within") or ()), unquote(url).rpartition(place or "/")[0]])
        identity = f"{title} {heading} {unquote(url)} {above}"
        return np.array(
            [
                *self._match(name),
                *self._match(heading),
                *self._match(section),
                *self._shared(worded),
                *self._shared(f"{heading} {place}"),
                self._shared(above)[0],
                *self._shared(place),
                *self._shared(identity),
                *self._shared(f"{identity} {section}"),
                *self._shared(f"{identity} {opening}"),
                *(self._vectors @ vectors[lead]),
                *sigmoid(duds + self._learned["dud_bias"]),
                float(not place),
                self._action,
            ],
            dtype=np.float32,
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._encoder.embed(texts)

    def names(self, text: str) -> bool:
        """Whether every word of the text is in the goal."""
        return all(without_ending(word) in self._stems for word in terms(text))

    def _wording(self, name: str, address: str) -> list[float]:
        return [
            *self._shared(name),
            *self._shared(_place(address)),
            *self._shared(f"{name} {unquote(address)}"),
            float("//" in address),
            math.log1p(len(name.split())),
        ]

    def _shared(self, text: str) -> list[float]:
        own, forms = _stems(text)
        return self._nothing_shared if forms.isdisjoint(self._asked) else self._overlap(own, forms)

    def _overlap(self, own: Sequence[str], forms: frozenset[str]) -> list[float]:
        """Of the goal, how much is in the text; of the text, in the goal; the worst gap; a missing number."""
        found = np.array([stem in forms for stem in self._stems])
        precision = sum(0.5 + self._asked[stem] / 2 for stem in own if stem in self._asked) / max(1, len(own))
        numbers = [not word.isalpha() and not hit for word, hit in zip(self._words, found, strict=True)]
        return [
            float(self._shares @ found),
            precision,
            float((self._weights * ~found).max()),
            float(any(numbers)),
        ]

    def _match(self, text: str) -> list[float]:
        own = terms(text)[:_MOST_WORDS]
        if not own:
            return [0.0] * 9
        likeness = self._word_vectors @ self._encoder.embed(own).T
        covered = likeness.max(axis=1)
        return [
            *self._shared(text),
            *(self._vectors @ self._encoder.embed([text])[0]),
            float(self._shares @ covered),
            float(likeness.max(axis=0).mean()),
            float((self._weights * (1 - covered)).max()),
        ]


def terms(text: str) -> list[str]:
    """Its words, with "1.2" and "C++" kept whole, so that they differ from "2.1" and "C#"."""
    plain, kept = _TERM.split(text), [*_TERM.findall(text.casefold()), ""]
    return [term for part, after in zip(plain, kept, strict=False) for term in (*words(part), after) if term]


@lru_cache(maxsize=_CACHED_TEXTS)
def _stems(text: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Of each word; and those with the stems of neighbours run together, as "log in" is in "login"."""
    own = terms(text)
    stems = tuple(map(_stem, own))
    return stems, frozenset([*stems, *(_stem(first + second) for first, second in pairwise(own))])


_stem = lru_cache(maxsize=_CACHED_TEXTS)(without_ending)


def unnumbered(heading: str) -> str:
    return _NUMBERING.sub("", heading)


def name_parts(heading: str) -> list[str]:
    """A heading such as "tar — Pack files" names its page twice."""
    return _TITLE_PARTS.split(heading)[:2]


def first_part(title: str) -> str:
    return _TITLE_PARTS.split(title)[0]


def first_lines(page: Mapping[str, Any]) -> list[str]:
    """A page's main heading and first words, where it would say that it is missing, loading or barred."""
    return [(page.get("headings") or [page["title"]])[0], " ".join(page.get("opening", "").split()[:16])]


def action_input(goal: str, encoder: Encoder) -> Vectors:
    """The goal and its first word. In the whole, the thing named drowns out what is to be done with it."""
    return encoder.embed([goal, *(terms(goal)[:1] or [""])]).ravel()


def in_context(word_vectors: Vectors) -> Vectors:
    """Each word beside its neighbours: "about" names the page in "the about page", not in "read about"."""
    padded = np.pad(word_vectors, ((1, 1), (0, 0)))
    return np.hstack([word_vectors, padded[:-2] / 2, padded[2:] / 2])


@lru_cache(maxsize=_CACHED_TEXTS)
def _place(address: str) -> str:
    """The last telling part of an address."""
    try:
        parts: Sequence[str] = unquote(urlsplit(address).path).split("/")
    except ValueError:
        return ""
    names = [re.sub(r"\.(?:html?|php|aspx?)$", "", part) for part in parts]
    return next((name for name in reversed(names) if name not in ("", "index")), "")
