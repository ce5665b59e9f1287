"""What the link ranker knows of a link: how it relates to the target, and to the pages already tried.

Besides its meaning, from the encoder, a title has a *profile*: a short vector that says what sort of pages
its article leads to. It is guessed from the meaning, plus a learned correction for titles met in training.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import WIDTH, Vectors
from s1a.decisions.text import words

Phrase: TypeAlias = tuple[str, ...]

# A profile: how much the article reaches, the company its links keep, and what they are about.
REACH_WIDTH, COMPANY_WIDTH, TOPIC_WIDTH = 3, 96, 128
PROFILE_WIDTH = REACH_WIDTH + COMPANY_WIDTH + TOPIC_WIDTH

# The columns of a title's row.
MEANING = slice(0, WIDTH)
PROFILE = slice(MEANING.stop, MEANING.stop + PROFILE_WIDTH)
REACH = slice(PROFILE.start, PROFILE.start + REACH_WIDTH)
COMPANY = slice(REACH.stop, REACH.stop + COMPANY_WIDTH)
TOPIC = slice(COMPANY.stop, PROFILE.stop)
SUBJECT = slice(PROFILE.stop, PROFILE.stop + TOPIC_WIDTH)
"""The meaning in the terms of `TOPIC`, so that a title can be compared with what an article links to."""
KNOWN = SUBJECT.stop
"""1 for a title met in training."""

CACHED_TITLES = 10_000
_LONGEST_MENTION = 6
_MENTION_SHARPNESS = 5.0
_RECENT_PAGES = 12
_LONG_GAME = 16
_FILLER_WORDS = frozenset(words("a an and for in of on the to"))


@lru_cache(CACHED_TITLES)
def phrase(title: str) -> Phrase:
    """A title as running text would name it: "Mercury (planet)" is just "mercury"."""
    return _stems(re.sub(r"\s\(.*\)$", "", title))


@lru_cache(CACHED_TITLES)
def telling_words(text: str) -> frozenset[str]:
    return frozenset(_stems(text)) - _FILLER_WORDS


def phrases_in(text: str) -> frozenset[Phrase]:
    stems = _stems(text)
    sizes = range(1, _LONGEST_MENTION + 1)
    return frozenset(stems[at : at + size] for at in range(len(stems)) for size in sizes)


def _stems(text: str) -> Phrase:
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words(text))


def unit(vectors: NDArray[Any]) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def dots(rows: Vectors, others: Vectors) -> Vectors:
    """`rows @ others.T` on one thread. BLAS would wait on its pool, for long when a browser has the cores."""
    products: Vectors = np.einsum("...j,kj->...k", rows, others)
    return products


@dataclass(frozen=True)
class Target:
    title: str
    row: Vectors
    lead: Vectors
    """The row of the lead paragraph, read as if it were a title."""
    phrases: frozenset[Phrase]
    mentioned: Vectors
    """The rows of the remembered titles that the lead names."""
    gist: Vectors
    """Their mean, which favours those that are close to the lead's meaning."""

    @property
    def evidence(self) -> Vectors:
        return np.concatenate(
            [self.row[: PROFILE.stop], self.lead[MEANING], self.gist[PROFILE], [np.float32(1)]]
        )


class Profiles:
    """Turns titles into rows, with the learned correction for those that it remembers."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        titles: list[str] = weights["titles"].tolist()
        self._corrections = dict(zip(titles, weights["corrections"], strict=True))
        self._guess = weights["guess"].astype(np.float32)
        self._named: dict[Phrase, list[str]] = {}
        for title in titles:
            self._named.setdefault(phrase(title), []).append(title)

    def row(self, meaning: Vectors, title: str | None = None) -> Vectors:
        row = np.zeros(KNOWN + 1, np.float32)
        row[MEANING] = meaning
        row[PROFILE.start : SUBJECT.stop] = dots(meaning, self._guess[:-1].T) + self._guess[-1]
        if title in self._corrections:
            row[PROFILE] += self._corrections[title]
            row[KNOWN] = 1
        for part in (COMPANY, TOPIC, SUBJECT):
            row[part] = unit(row[part])
        return row

    def named_by(self, phrases: frozenset[Phrase]) -> list[str]:
        return sorted(title for name in phrases for title in self._named.get(name, ()))


def describe_target(
    title: str, row: Vectors, lead: Vectors, phrases: frozenset[Phrase], mentioned: Vectors
) -> Target:
    if not len(mentioned):
        mentioned = lead[None]
    shares = np.exp(_MENTION_SHARPNESS * (mentioned[:, MEANING] @ lead[MEANING]))
    return Target(title, row, lead, phrases, mentioned, shares @ mentioned / shares.sum())


class Aim:
    """Measures links against one target."""

    def __init__(self, target: Target, wanted: Vectors) -> None:
        """`wanted` maps the target's evidence to the profiles of pages one and two clicks from it."""
        self.target = target
        one_click, two_clicks = dots(target.evidence, wanted.T).reshape(2, PROFILE_WIDTH)
        wanted_company = unit(one_click[REACH_WIDTH : REACH_WIDTH + COMPANY_WIDTH])
        # Each probe is compared with one part of a link's row.
        self._probes = [(PROFILE, one_click), (PROFILE, two_clicks), (COMPANY, wanted_company)]
        for side in (target.row, target.lead, target.gist):
            self._probes += [(part, side[part]) for part in (MEANING, COMPANY, TOPIC)]
            self._probes += [(TOPIC, side[SUBJECT]), (SUBJECT, side[TOPIC])]

    def features(self, titles: Sequence[str], rows: Vectors, path: Vectors) -> Vectors:
        """A row for each link. `path` has the rows of the pages seen so far, with the current one last."""
        return np.hstack([self._link_features(titles, rows), self._history_features(rows, path)])

    def _link_features(self, titles: Sequence[str], rows: Vectors) -> Vectors:
        """What holds for a link wherever it is met."""
        target = self.target
        title_words = telling_words(target.title)
        wording = [
            (
                phrase(title) in target.phrases,
                (shared := len(title_words & telling_words(title))) / (len(title_words) or 1),
                shared / (len(telling_words(title)) or 1),
            )
            for title in titles
        ]
        return np.column_stack(
            [
                *(np.vecdot(rows[:, part], probe) for part, probe in self._probes),
                *(_likeness(rows, target.mentioned, part).max(axis=1) for part in (MEANING, COMPANY)),
                rows[:, REACH],
                rows[:, KNOWN],
                np.array(wording, np.float32),
            ]
        )

    def _history_features(self, rows: Vectors, path: Vectors) -> Vectors:
        """How like the pages already tried each link is, and how the game stands."""
        lateness = np.log(min(len(path), _LONG_GAME)) / np.log(_LONG_GAME)
        path = path[-_RECENT_PAGES:]
        target = self.target
        columns = []
        for part in (MEANING, COMPANY):
            likeness = _likeness(rows, path, part)
            columns += [likeness[:, -1], likeness.max(axis=1), likeness.mean(axis=1)]
        warmth = path[:, MEANING] @ target.lead[MEANING]
        company = path[:, COMPANY] @ target.row[COMPANY]
        standing = [lateness, warmth[-1], warmth.max(), company[-1], company.max()]
        standing += [target.row[KNOWN], bool(target.phrases), *target.row[REACH]]
        return np.column_stack([*columns, np.tile(np.array(standing, np.float32), (len(rows), 1))])


def _likeness(rows: Vectors, others: Vectors, part: slice) -> Vectors:
    return dots(rows[:, part], others[:, part])
