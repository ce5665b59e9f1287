"""Decides which fields and features a head reads, and lays the cases out as matrices."""

import logging
import math
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from s1a.decisions.local.encoder import WIDTH, Encoder
from s1a.decisions.local.general.fitted_features import (
    MEANING_SCALE,
    Features,
    Plan,
    excerpt,
    option_features,
    state_features,
)
from s1a.decisions.local.general.fitted_network import Array, Columns, Rows
from s1a.decisions.local.general.fitted_state import WHOLE, Leaves, option_leaves, state_leaves
from s1a.decisions.questions import Choice
from s1a.measure.cases import Case

_MOST_READ, _MOST_EMBEDDED = 8, 4
_MOST_NUMBERS, _MOST_FLAGS, _MOST_TERMS, _MOST_SPARSE_WEIGHTS = 256, 512, 40_000, 1_200_000
_FEW_VALUES = 12
_AIMS = ("goal", "task")
_ALIKE_IN_KIND = 0.5
_DESCRIPTION_WEIGHT = 10.0
_TEXTS_A_CALL, _PROGRESS_SECONDS = 1000, 15
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Laid:
    plan: Plan
    state_columns: Columns
    option_columns: Columns | None
    rows: Rows
    """One for each case, or for each option of each case."""
    starts: Array
    """Where each case's rows start."""
    context: Array | None
    """Each case's state, when the rows are options."""
    right: Array
    """By case and outcome."""
    prior: Array
    """The linear weights before any case is seen."""


def lay_out(cases: Sequence[Case], encoder: Encoder, *, ranks_options: bool) -> Laid:
    states = [state_leaves(case.state) for case in cases]
    plan = _plan(states, None if ranks_options else cases[0].question.outcomes, encoder)
    options = [option_leaves(case.question) for case in cases] if ranks_options else []
    texts = [state.texts[path] for state in states for path in plan.embedded if path in state.texts]
    _embed_ahead(texts + [option.texts["option"] for each in options for option in each], encoder)
    features = [state_features(state, plan, encoder) for state in states]
    right = np.zeros((len(cases), max(len(case.question.outcomes) for case in cases)), dtype=bool)
    for row, case in zip(right, cases, strict=True):
        row[[case.question.outcomes.index(name) for name in case.right]] = True
    most_terms = 0 if ranks_options else min(_MOST_TERMS, _MOST_SPARSE_WEIGHTS // right.shape[1])
    columns = _columns(features, most_terms)
    rows = columns.rows(features)
    if not ranks_options:
        prior = np.zeros((rows.dense.shape[1], right.shape[1]), dtype=np.float32)
        if plan.embedded and isinstance(cases[0].question, Choice):
            # With few cases of an option, what its name and description mean is the best guess.
            meanings = encoder.embed([each.texts["option"] for each in option_leaves(cases[0].question)])
            prior[:WIDTH] = (meanings - meanings.mean(axis=0)).T * _DESCRIPTION_WEIGHT / MEANING_SCALE
        return Laid(plan, columns, None, rows, np.arange(len(cases) + 1), None, right, prior)
    offered = [
        each for pair in zip(states, options, strict=True) for each in option_features(*pair, plan, encoder)
    ]
    option_columns = _columns(offered, _MOST_TERMS)
    option_rows, starts = option_columns.rows(offered), np.cumsum([0, *map(len, options)])
    prior = np.zeros((option_rows.dense.shape[1], 1), dtype=np.float32)
    return Laid(plan, columns, option_columns, option_rows, starts, rows.dense, right, prior)


def _plan(states: Sequence[Leaves], outcomes: Sequence[str] | None, encoder: Encoder) -> Plan:
    texts: dict[str, list[str]] = defaultdict(list)
    for state in states:
        for path, text in state.texts.items():
            texts[path].append(text)
    # A field says more the more it varies and, up to what the encoder reads, the longer it is.
    variety = {path: len(set(each)) for path, each in texts.items()}
    length = {path: statistics.fmean(min(t.count(" ") + 1, 30) for t in each) for path, each in texts.items()}
    worth = {path: math.sqrt(variety[path]) * math.log1p(length[path]) for path in texts}
    ranked = sorted(texts, key=lambda path: (-worth[path] * (0.7 if "." in path or "[" in path else 1), path))
    # Every top-level field comes before the parts of any, so that one large field cannot crowd out the goal.
    ranked.sort(key=lambda path: ("." in path or "[" in path) or length[path] < 2)
    read: list[str] = []
    for path in ranked:
        if variety[path] > 1 and len(read) < _MOST_READ and all(texts[path] != texts[seen] for seen in read):
            read.append(path)
    wordy = [path for path in read if length[path] >= 2 or variety[path] > _FEW_VALUES]
    embedded = wordy[:_MOST_EMBEDDED]
    is_pair = False
    if len(embedded) > 1:
        one, other = (
            encoder.embed(list(map(excerpt, _sample(texts[path])))).mean(axis=0) for path in embedded[:2]
        )
        is_pair = bool(one @ other > _ALIKE_IN_KIND * np.linalg.norm(one) * np.linalg.norm(other))
    uses = Counter(name for state in states for name in state.names)
    required = sorted(name for name, count in uses.items() if count == len(states))
    whole = next((path for path in (*read, *required) if path in uses), WHOLE)
    searched = [path for path in _AIMS if path in read and outcomes is None]
    return Plan(read, embedded, is_pair, sorted(uses), required, whole, outcomes, searched)


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // 200)]


def _embed_ahead(texts: Sequence[str], encoder: Encoder) -> None:
    """The encoder is several times faster on many texts at once, and remembers them."""
    distinct, told = sorted(set(map(excerpt, texts)), key=len), time.monotonic()
    for start in range(0, len(distinct), _TEXTS_A_CALL):
        if time.monotonic() - told > _PROGRESS_SECONDS:
            _log.info("Read %d of %d texts.", start, len(distinct))
            told = time.monotonic()
        encoder.embed(distinct[start : start + _TEXTS_A_CALL])


def _columns(features: Sequence[Features], most_terms: int) -> Columns:
    values: dict[int, list[float]] = defaultdict(list)
    for each in features:
        for key, number in each.numbers.items():
            values[key].append(number)
    varying = [key for key, each in values.items() if min(each) < max(each)]
    numbers = sorted(varying, key=lambda key: -len(values[key]))[:_MOST_NUMBERS]
    uses = Counter(key for each in features for key in sorted(set(each.flags)))
    flags = [key for key, count in uses.most_common() if 1 < count < len(features)][:_MOST_FLAGS]
    bags = [np.zeros(0, dtype=np.uint32), *(bag for each in features for bag in each.terms)]
    terms, counts = np.unique(np.concatenate(bags), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most_terms]
    kept = np.sort(commonest[counts[commonest] > 1])
    return Columns(
        {
            "numbers": np.array(numbers, dtype=np.uint32),
            "means": np.array([np.mean(values[key]) for key in numbers]),
            "spreads": np.array([np.std(values[key]) + 1e-12 for key in numbers]),
            "flags": np.array(flags, dtype=np.uint32),
            "terms": terms[kept],
            "rarity": (1 + np.log1p(len(features) / counts[kept])).astype(np.float16),
        }
    )
