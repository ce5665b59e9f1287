"""The training wiki as arrays. It holds titles and links only, so article text cannot reach the weights."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.link_ranker import lead_text
from s1a.decisions.local.encoder import Encoder, Vectors

Pages: TypeAlias = NDArray[np.intp]

FAR = 7
"""Stands for any greater distance, and for no way at all."""

_STAND_INS = 2
_LINKS_IN_STAND_IN = 6
_NEARNESS_BIAS = 4.0


class World:
    def __init__(self, links: Mapping[str, Sequence[str]], encoder: Encoder) -> None:
        self.titles = sorted(links)
        self.index = {title: page for page, title in enumerate(self.titles)}
        self.links = [np.array([self.index[to] for to in links[title]], np.intp) for title in self.titles]
        self.sources = np.repeat(np.arange(len(self.links)), [len(linked) for linked in self.links])
        self.destinations = np.concatenate(self.links)
        self.meanings = encoder.embed(self.titles)
        self._encoder = encoder

    def distances_to(self, target: int) -> NDArray[np.int8]:
        distances = np.full(len(self.titles), FAR, np.int8)
        distances[target] = 0
        for clicks in range(1, FAR):
            found = self.sources[(distances == clicks - 1)[self.destinations]]
            distances[found] = np.minimum(distances[found], clicks)
        return distances

    def sample_links(self, page: int, count: int, rng: np.random.Generator) -> Pages:
        """Some of a page's links, favouring those near its subject, as a lead paragraph does."""
        linked = self.links[page]
        keys = _NEARNESS_BIAS * self.meanings[linked] @ self.meanings[page] + rng.gumbel(size=len(linked))
        return linked[np.argsort(-keys)[:count]]

    def stand_in_leads(self, targets: Pages, rng: np.random.Generator) -> dict[int, Vectors]:
        """For each target, the meanings of a few made-up leads: its title and some of its links."""
        texts = [
            lead_text(
                self.titles[target],
                f"{self.titles[target]} is known for "
                + ", ".join(self.titles[page] for page in self.sample_links(target, _LINKS_IN_STAND_IN, rng)),
            )
            for target in targets
            for _ in range(_STAND_INS)
        ]
        meanings = self._encoder.embed(texts).reshape(len(targets), _STAND_INS, -1)
        return dict(zip(targets.tolist(), meanings, strict=True))
