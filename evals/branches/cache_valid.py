"""Trains `cache-valid` on pairs of our own and from Banking77, and measures it on Medical Question Pairs."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evals.branches.own_intents import by_intent, queries
from evals.branches.reflex_kit import before_and_after, bundled, cells, figure_of, lines, save, written
from evals.branches.row import Row
from evals.branches.row_fitting import fit_rows
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.local.branches.pair_matcher import pair_features
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.model import DecisionModel
from s1a.measure.cases import load_cases
from s1a.measure.metrics import yes_no_figures
from s1a.rails.branches.cache_valid import POLICY
from s1a.rows import read_rows

_USUAL_COSINE = 0.85
_DOUBT = 10.0
"""Chosen on folds of the Banking77 pairs."""


@dataclass(frozen=True)
class Pair:
    cached: str
    new: str
    is_same: bool
    group: str = ""


def train(data: Path) -> None:
    save(POLICY, fitted(training_pairs(data)) | {"near": np.array(_USUAL_COSINE), "doubt": np.array(_DOUBT)})


def training_pairs(data: Path) -> list[Pair]:
    draw, own = random.Random(0), written("cache_valid")

    def dressed(text: str) -> str:
        return draw.choice(
            [
                draw.choice(own["openings"]) + text,
                text + draw.choice(own["closings"]),
                text.lower().rstrip("?"),
            ]
        )

    pairs = []
    triples = list(map(cells, lines(own["triples"])))
    for question, same, other in triples:
        plain = [(question, same, True), (question, other, False), (same, other, False)]
        more = [
            (dressed(question), same, True),
            (question, dressed(same), True),
            (question, dressed(other), False),
        ]
        rest = [(question, dressed(question), True), (same, draw.choice(triples)[2], False)]
        pairs += [Pair(*each, question) for each in (*plain, *more, *rest)]
    for kind, *wordings in map(cells, lines(own["frames"])):
        for _ in range(4):
            a, b, c = draw.sample(own["values"][kind], 3)
            one, other = draw.sample(wordings, 2)
            asked, changed = one.format(a=a, b=b), draw.choice([one, other])
            pairs += [Pair(asked, other.format(a=a, b=b), True, wordings[0])]
            pairs += [Pair(asked, changed.format(a=draw.choice([b, c]), b=a), False, wordings[0])]
            if "{b}" in one:
                pairs += [
                    Pair(each.format(a=a, b=b), each.format(a=b, b=a), False, wordings[0])
                    for each in (one, other)
                ]
    for contrast in cells(own["contrasts"]):
        one, other = (re.sub(r"\[(.*)/(.*)]", side, contrast) for side in (r"\1", r"\2"))
        made = [(one, other, False), (dressed(one), other, False), (other, dressed(other), True)]
        pairs += [Pair(*each, contrast) for each in made]
    return pairs + list(_of_banking(data, draw))


def _of_banking(data: Path, draw: random.Random) -> Iterator[Pair]:
    """A query with a near one of its own intent, and with a near one of another."""
    some = [each for own in by_intent(queries(data, "banking77", "train")).values() for each in own[:12]]
    vectors = shared_encoder().embed([each.text for each in some])
    for at in draw.sample(range(len(some)), 200):
        nearest = [some[other] for other in np.argsort(-vectors @ vectors[at])[1:]]
        for is_same, among in ((True, 3), (False, 10)):
            fitting = [each for each in nearest if (each.intent == some[at].intent) == is_same]
            yield Pair(some[at].text, draw.choice(fitting[:among]).text, is_same, some[at].intent)


def fitted(pairs: Sequence[Pair], hidden: int = 12, penalty: float = 0.006) -> dict[str, Any]:
    rows = [pair_features(pair.cached, pair.new, shared_encoder())[None] for pair in pairs]
    return fit_rows(
        rows, [int(not pair.is_same) for pair in pairs], hidden=hidden, penalty=penalty, steps=500
    )


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    medical = [
        Pair(row["cached"], row["new"], row["same"]) for row in read_rows(data / "question-pairs/mqp.jsonl")
    ]
    states: list[tuple[Any, bool]] = [
        (case.state, case.right == ("true",)) for case in load_cases(model.policies.get(POLICY), None)
    ]
    own = [Pair(state["cached"], state["new"], is_same) for state, is_same in states]
    exact = before_and_after(await bundled(model, POLICY), "accuracy")
    return [
        *await _beside_cosine(model, medical[::3], "of the Medical Question Pairs, doctors' labels"),
        *await _beside_cosine(model, own, "pairs, model-written and model-labelled"),
        Row(POLICY, "accuracy", f"the same {len(own)} pairs; before: only the same text is served", *exact),
    ]


async def _beside_cosine(model: DecisionModel, pairs: Sequence[Pair], source: str) -> list[Row]:
    policy, labels = model.policies.get(POLICY), [pair.is_same for pair in pairs]
    vectors = shared_encoder().embed([text for pair in pairs for text in (pair.cached, pair.new)])
    cosines = (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
    answers = [
        (await model.decide({"cached": pair.cached, "new": pair.new}, {POLICY: policy.question()})).of(
            POLICY, NoulAnswer
        )
        for pair in pairs
    ]
    hits = [answer.noul >= policy.threshold("yes", answer.backend) for answer in answers]
    figures = [
        yes_no_figures(labels, [cosine >= _USUAL_COSINE for cosine in cosines], cosines),
        yes_no_figures(labels, hits, [answer.noul for answer in answers]),
    ]
    about = f"{len(pairs):,} {source}; before: the encoder's cosine, with a hit from {_USUAL_COSINE}"
    return [
        Row(POLICY, name, about, figure_of(figures[0], name.lower()), figure_of(figures[1], name.lower()))
        for name in ("AUROC", "precision", "recall")
    ]
