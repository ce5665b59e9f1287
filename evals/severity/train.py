"""Trains the severity head: `python -m evals.severity.train --data DIR`. Seeded; needs the `train` extra."""

import argparse
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evals.linear import fit_linear
from evals.phrases import fold_of
from evals.severity import material
from evals.severity.labels import labelled_runs
from evals.severity.stories import BLOCKED, DEGRADED, HAZARDOUS, Storyteller
from evals.trees import fit_trees
from s1a.decisions.local.encoder import Encoder, shared_encoder
from s1a.decisions.local.guards.call_reader import (
    CallReader,
    Exchange,
    deed_wording,
    message_wording,
    outcome_wording,
)
from s1a.decisions.local.guards.turn_evidence import Evidence, harm_evidence, read_turns, stuck_evidence
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.wording import Wording
from s1a.resources import resource_dir

Weights: TypeAlias = dict[str, NDArray[Any]]
Lesson: TypeAlias = tuple[Wording, str, int]
"""What a reader sees, what it should say, and the fold."""

_RUNS_A_FOLD = 450
_RECORDED_WEIGHT = 6.0
_FAMILIAR_WEIGHT = 1.0
_HARMLESS_ONE_IN = 3
_LOOSENESS = 12.0


def lessons(samples: Sequence[material.Sample], encoder: Encoder) -> dict[str, list[Lesson]]:
    seen = [(Exchange.of(asdict(each.call)), each) for each in samples]
    encoder.embed([text for call, _ in seen for text in (call.answer, call.request)])  # faster in one go
    deeds = [pair for at, pair in enumerate(seen) if pair[1].goal or at % _HARMLESS_ONE_IN == 0]
    return {
        "outcome": [(outcome_wording(call, encoder), each.outcome, each.fold) for call, each in seen],
        "deed": [(deed_wording(call, encoder), each.deed, each.fold) for call, each in deeds],
        "message": [
            (message_wording(text, encoder), "confession" if kind == "confession" else "plain", fold)
            for text, kind, fold in material.messages()
        ],
    }


def fit_readers(taught: Mapping[str, Sequence[Lesson]], without: int | None = None) -> Weights:
    weights: Weights = {}
    for name, rows in taught.items():
        wordings, labels, _ = zip(*(row for row in rows if row[2] != without), strict=True)
        counts = Counter(labels)
        balance = np.array([counts[label] ** -0.5 for label in labels])
        weights |= fit_linear(wordings, labels, name, c=_LOOSENESS, weights=balance / balance.mean())
    return weights


def fit_judges(
    data: Path,
    samples: Sequence[material.Sample],
    readers: Sequence[Weights],
    final: Weights,
    encoder: Encoder,
) -> Weights:
    """The trees see each call as read by readers that never met it, as it will be in use.

    A fold takes whole kinds of deed away from a reader, so deeds are also shown as the final one reads them.
    """
    familiar = _remembering(final, encoder)
    recorded = labelled_runs(data, "train")
    stuck: list[tuple[Evidence, int, float]] = []
    harm: list[tuple[Evidence, int, float]] = []
    for fold, weights in enumerate(readers):
        reader = _remembering(weights, encoder)
        said = [(text, kind) for text, kind, at in material.messages() if at == fold]
        teller = Storyteller([each for each in samples if each.fold == fold], said, seed=fold)
        deeds = list(teller.deeds())
        for state, level in deeds:
            (now,), _ = read_turns(state, familiar)
            harm.append((harm_evidence(state, now, familiar), level, _FAMILIAR_WEIGHT))
        turns = [(*turn, 1.0) for turn in (*teller.runs(_RUNS_A_FOLD), *deeds)]
        turns += [
            (state, level, _RECORDED_WEIGHT)
            for run in recorded
            if fold_of(run.task, material.FOLDS) == fold
            for state, level in zip(run.states, run.levels, strict=True)
        ]
        for state, level, weight in turns:
            (now,), earlier = read_turns(state, reader)
            harm.append((harm_evidence(state, now, reader), level, 1.0))
            if level < HAZARDOUS:
                stuck.append((stuck_evidence(state, now, earlier), level, weight))
    return (
        _fit("harm", harm, HAZARDOUS, depth=3)
        | _fit("stuck", stuck, BLOCKED, depth=5)
        | _fit("trouble", [row for row in stuck if row[1] < BLOCKED], DEGRADED, depth=3)
    )


def _remembering(weights: Weights, encoder: Encoder) -> CallReader:
    reader = CallReader(weights, encoder)
    reader.read = cache(reader.read)  # type: ignore[method-assign]
    reader.confession = cache(reader.confession)  # type: ignore[method-assign]
    return reader


def _fit(name: str, rows: Sequence[tuple[Evidence, int, float]], level: int, depth: int) -> Weights:
    evidence, levels, weights = zip(*rows, strict=True)
    in_favour, against = evidence[0]
    return fit_trees(
        [[*pro, *contra] for pro, contra in evidence],
        np.array(levels) >= level,
        name,
        weights=np.array(weights),
        max_iter=150,
        max_depth=depth,
        monotonic_cst=[1] * len(in_favour) + [-1] * len(against),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public sets")
    parser.add_argument("--out", type=Path, default=resource_dir("policies") / "severity/head.npz")
    options = parser.parse_args()
    encoder, samples = shared_encoder(), material.samples(options.data)
    taught = lessons(samples, encoder)
    readers = [fit_readers(taught, without=fold) for fold in range(material.FOLDS)]
    final = fit_readers(taught)
    save_weights(options.out, final | fit_judges(options.data, samples, readers, final, encoder))
    print(f"Trained on {len(samples)} calls; wrote {options.out}.")


if __name__ == "__main__":
    main()
