"""Turns the questions of an errand or a walk into features and labels for the trees."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from evals.tasks.episodes import Case, is_value
from evals.tasks.material import Draw
from s1a.decisions.local.browsing.goal_reading import Reader
from s1a.decisions.local.browsing.goal_tagger import BEGINS, ITEM, KEY, NAME, PARTS, THING, VALUE, VERB
from s1a.decisions.local.browsing.move_features import as_rows, move_features
from s1a.decisions.local.browsing.task_judge import met_features
from s1a.decisions.local.browsing.value_matcher import value_features
from s1a.decisions.local.encoder import Vectors, shared_encoder

_DULL_SHARE = 0.25
# What the tagger may take each part for. -1 is nothing at all.
_MISTAKES = {
    VERB: (-1, NAME, KEY),
    KEY: (-1, THING, VALUE),
    VALUE: (ITEM, ITEM, NAME, KEY, THING),
    ITEM: (VALUE, VALUE, NAME),
    NAME: (ITEM, VALUE, THING, VERB),
    THING: (KEY, NAME, -1),
}


@dataclass
class Lessons:
    """For each head, features with their labels."""

    moves: list[Any] = field(default_factory=list)
    met: list[Any] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)

    def __add__(self, other: "Lessons") -> "Lessons":
        lists = self.moves + other.moves, self.met + other.met, self.values + other.values
        return Lessons(*lists, self.columns | other.columns)

    def learn(self, cases: Iterable[Case], tags: Vectors, lexicon: dict[str, Any], draw: Draw) -> None:
        """`tags` are the true ones of the cases' goal."""
        told = misread(tags, draw)
        reader = Reader(lexicon, shared_encoder(), lambda _: told.copy())
        for case in cases:
            if case.policy == "pick":
                self._add_moves(reader, case, draw)
            elif case.policy == "field-value":
                self._add_values(reader, case)
            # Most steps are plainly not the last.
            elif case.label or not case.state["page"].get("entries wait to be sent") or draw.chance(0.3):
                columns = met_features(reader, case.state)
                self.met.append((as_rows(columns, list(columns), 1), np.array([case.label])))
                self.columns["met"] = list(columns)

    def _add_moves(self, reader: Reader, case: Case, draw: Draw) -> None:
        columns = move_features(reader, case.state, list(case.options.values()))
        labels = np.array([name in case.label for name in case.options])
        ties = (
            columns["precision"]
            + columns["akin verb"]
            + columns["context item"]
            + columns["label value left"]
            + columns["flag agrees"]
            + (columns["near whole gap"] > -0.2)
        )
        is_plain = columns["role link"] | columns["do select"] | columns["role field"] & columns["do click"]
        is_drawn = np.array([draw.chance(_DULL_SHARE) for _ in labels])
        is_known = np.array([name not in case.doubtful for name in case.options])
        kept = labels | is_known & (~is_plain | (ties >= 0.4) | is_drawn)
        self.moves.append((as_rows(columns, list(columns), len(labels))[kept], labels[kept]))
        self.columns["moves"] = list(columns)

    def _add_values(self, reader: Reader, case: Case) -> None:
        read, features = value_features(reader, case.state, case.options)
        if read:
            labels = [[is_value(one.text, wanted) for one in read] for wanted in case.label.values()]
            self.values.append((read, features, np.array(labels)))


def misread(tags: Vectors, draw: Draw) -> Vectors:
    """The true tags with a tagger's doubts and slips, so that the trees also weigh the page's words."""
    tags, rate = tags.copy(), draw.choice([0, 0.1, 0.25])
    starts = [*np.flatnonzero(tags[:, BEGINS] + (tags[:, :PARTS].sum(axis=1) == 0)), len(tags)]
    for start, end in pairwise(starts):
        part, share = int(tags[start, :PARTS].argmax()), draw.choice([1, draw.random()])
        if not tags[start, part] and draw.chance(rate / 3):
            tags[start, [draw.choice([VERB, KEY, THING, VALUE]), BEGINS]] = draw.random()
        elif tags[start, part] and draw.chance(rate):
            tags[start:end, part] = 1 - share
            if (other := draw.choice(_MISTAKES[part])) >= 0:
                tags[start:end, other] = share
        elif end - start > 1 and draw.chance(rate):
            tags[draw.randrange(start + 1, end), BEGINS] = share
    noise = np.random.default_rng(draw.getrandbits(32)).random(tags.shape) ** 4 * 0.12
    return np.abs(tags - noise).astype(np.float32)
