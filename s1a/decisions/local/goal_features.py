"""How well texts answer a goal, as numbers for the goal matcher."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.phrases import without_ending
from s1a.decisions.text import words

_MOST_WORDS = 40
_MOST_ENCODED_LINKS = 600
_TITLE_PARTS = re.compile(r"\s+[-–—|·»:]+\s+|:\s+")
_TERM = re.compile(r"\d+(?:\.\d+)+|\b\w\+\+|\b\w#")


class Goal:
    """A goal's words, each weighted by how much it says about the page that is wanted."""

    def __init__(self, text: str, encoder: Encoder, weights: Mapping[str, Any]) -> None:
        self._encoder = encoder
        self._learned = weights
        self._words = terms(text)[:_MOST_WORDS] or ["page"]
        self._word_vectors = encoder.embed(self._words)
        self._stems = [without_ending(word) for word in self._words]
        telling = _sigmoid(in_context(self._word_vectors) @ weights["word_weights"] + weights["word_bias"])
        self._weights = telling / telling.max()
        self._shares = self._weights / self._weights.sum()
        subject = " ".join(
            word for word, weight in zip(self._words, self._weights, strict=True) if weight > 0.4
        )
        self._vectors = encoder.embed([text, subject])
        self._action = float(
            _sigmoid(action_input(text, encoder) @ weights["action_weights"] + weights["action_bias"])
        )

    def link_features(self, links: Mapping[str, Any]) -> tuple[Vectors, Vectors]:
        """For links given as name to address: their features, and their names' vectors."""
        rows = []
        for name, address in links.items():
            place = _place(address or "")
            is_elsewhere = float("//" in (address or ""))
            shared = [
                *self._shared(name),
                *self._shared(place),
                *self._shared(f"{name} {unquote(address or '')}"),
            ]
            rows.append([*shared, is_elsewhere, np.log1p(len(name.split()))])
        lexical = np.array(rows, dtype=np.float32)
        # On a huge page the encoder reads the links that share most words, then those that come first.
        read = np.argsort(-lexical[:, 8], kind="stable")[:_MOST_ENCODED_LINKS]
        names = list(links)
        vectors = np.zeros((len(names), self._vectors.shape[1]), dtype=np.float32)
        vectors[read] = self._encoder.embed([names[at] for at in read])
        nearest_word = ((vectors @ self._word_vectors.T) * self._weights).max(axis=1, keepdims=True)
        return np.hstack([lexical, vectors @ self._vectors.T, nearest_word]).astype(np.float32), vectors

    def page_features(self, page: Mapping[str, Any]) -> Vectors:
        title, opening, url = page["title"], page.get("opening", ""), page.get("url", "")
        parts = _TITLE_PARTS.split(title)[:4]
        heading, *sections = page.get("headings") or [parts[0]]
        place = _place(url)
        names = [heading, _TITLE_PARTS.split(heading)[0], parts[0]]
        # Another part of the title may be the site's name, which headings repeat: "About Acme".
        names += filter(
            None, (heading.replace(part, "").strip() for part in parts[1:] if len(part.split()) <= 2)
        )
        name = max(names, key=self._nearness)
        section = max(sections, key=lambda text: sum(self._shared(text)[:2]), default="")
        identity = f"{title} {heading} {unquote(url)}"
        return np.array(
            [
                *self._match(name),
                *self._match(heading),
                *self._match(section),
                *self._shared(place),
                *self._shared(identity),
                *self._shared(f"{identity} {section}"),
                *self._shared(f"{identity} {opening}"),
                *(self._vectors @ self._encoder.embed([" ".join(opening.split()[:40])])[0]),
                *_sigmoid(
                    self._encoder.embed(first_lines(page)) @ self._learned["dud_weights"]
                    + self._learned["dud_bias"]
                ),
                float(not place),
                self._action,
            ],
            dtype=np.float32,
        )

    def names(self, text: str) -> bool:
        """Whether every word of the text is in the goal."""
        return all(without_ending(word) in self._stems for word in terms(text))

    def _nearness(self, text: str) -> float:
        return float(self._vectors[1] @ self._encoder.embed([text])[0])

    def _shared(self, text: str) -> list[float]:
        """Of the goal, how much is in the text; of the text, in the goal; the worst gap; a missing number."""
        own = terms(text)
        stems = {without_ending(word) for word in own} | {without_ending(a + b) for a, b in pairwise(own)}
        found = np.array([stem in stems for stem in self._stems])
        asked = dict(zip(self._stems, self._weights, strict=True))
        precision = sum(0.5 + asked[stem] / 2 for stem in map(without_ending, own) if stem in asked) / max(
            1, len(own)
        )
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


def _place(address: str) -> str:
    """The last telling part of an address."""
    try:
        parts: Sequence[str] = unquote(urlsplit(address).path).split("/")
    except ValueError:
        return ""
    names = [re.sub(r"\.(?:html?|php|aspx?)$", "", part) for part in parts]
    return next((name for name in reversed(names) if name not in ("", "index")), "")


def _sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits))
