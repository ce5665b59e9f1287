"""Chooses a head's design and calibration on validation cases."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.general.fitted import packed
from s1a.decisions.local.general.fitted_network import Array
from s1a.errors import UsageError
from s1a.measure.cases import Case
from s1a.measure.fitting.descent import Design, case_logits, chances, descend
from s1a.measure.fitting.layout import lay_out
from s1a.measure.fitting.splits import divide

DESIGNS = (Design(10), Design(1), Design(0.1), Design(1, 64, 20), Design(0.1, 64, 20))
"""Simplest first."""

_ENOUGH_TO_VALIDATE = 600
_SHARPNESSES = np.geomspace(0.1, 4, 41)
_WORTH_A_HIDDEN_LAYER = 0.97
_PROGRESS_SECONDS = 10
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Fit:
    weights: Mapping[str, Array]
    """For `save_weights`, under a policy whose `local.head` is "fitted"."""
    design: Design
    losses: Mapping[Design, float]
    """Each design's mean log loss on validation cases, once calibrated."""
    validated: Sequence[tuple[Case, Mapping[str, float]]]
    """Validation cases, with calibrated probabilities from a head that had not seen them."""


def fit_head(
    cases: Sequence[Case],
    validation: Sequence[Case] = (),
    *,
    seed: int = 0,
    designs: Sequence[Design] = DESIGNS,
    ranks_options: bool | None = None,
    requires_fields: bool = True,
) -> Fit:
    """Without `validation`, folds of `cases` validate, and the chosen design is then fitted to them all.

    A head that `ranks_options` reads each option, and so takes new ones; by default, if the options vary.
    One that `requires_fields` refuses a state without a field that every case had.
    """
    every = [*cases, *validation]
    if not cases:
        raise UsageError("There is nothing to learn from; give labelled cases.")
    if ranks_options is None:
        first = cases[0].question
        ranks_options = any(
            (case.question.outcomes, case.question.criteria) != (first.outcomes, first.criteria)
            for case in every
        )
    training = np.arange(len(cases))
    folds = [np.arange(len(cases), len(every))] if validation else _folds(cases, seed)
    laid = lay_out(every, shared_encoder(), ranks_options=ranks_options)
    held = np.concatenate(folds)
    losses: dict[Design, float] = {}
    best, told = None, time.monotonic()
    for design in designs:
        networks = [descend(laid, np.setdiff1d(training, fold), design, seed) for fold in folds]
        scores = np.concatenate([case_logits(laid, *pair) for pair in zip(networks, folds, strict=True)])
        losses[design], sharpness = _calibrated(scores, laid.right[held])
        merit = losses[design] / (_WORTH_A_HIDDEN_LAYER if design.hidden else 1)
        if best is None or merit < best[0]:
            best = merit, design, networks[0], sharpness, chances(sharpness * scores.astype(np.float64))
        if time.monotonic() - told > _PROGRESS_SECONDS:
            _log.info("Tried %d of %d designs.", len(losses), len(designs))
            told = time.monotonic()
    if best is None:
        raise UsageError("There is no design to try; give at least one.")
    _, design, network, sharpness, probabilities = best
    if not validation:
        network = descend(laid, training, design, seed)
    for name in network.keys() & {"linear", "bias", "sparse", "output"}:
        network[name] *= sharpness
    validated = [
        (every[at], dict(zip(every[at].question.outcomes, row.tolist(), strict=False)))
        for at, row in zip(held, probabilities, strict=True)
    ]
    plan = laid.plan if requires_fields else replace(laid.plan, required=[])
    return Fit(packed(plan, laid.state_columns, laid.option_columns, network), design, losses, validated)


def _folds(cases: Sequence[Case], seed: int) -> list[Array]:
    """As many as it takes to validate on enough cases: all of a small set, one of a large."""
    parts = divide(cases, 4 if len(cases) < 2400 else 8, seed)
    if len(parts) < 2:
        raise UsageError("The cases are all duplicates or of one group, so none can validate; add others.")
    folds: list[Array] = []
    for part in parts:
        if sum(map(len, folds)) < _ENOUGH_TO_VALIDATE:
            folds.append(np.array(part))
    return folds


def _calibrated(scores: Array, right: Array) -> tuple[float, float]:
    """The least log loss, and the factor on the logits that gives it.

    As in Platt's scaling, the labels are doubted a little, so that a few cases cannot make it certain.
    """
    is_offered, doubt = np.isfinite(scores), 2 / (len(scores) + 2)
    losses = []
    for sharpness in _SHARPNESSES:
        shares = chances(sharpness * scores.astype(np.float64)).clip(min=1e-30)
        of_any = -(np.log(shares) * is_offered).sum(axis=1) / is_offered.sum(axis=1)
        losses.append(float(np.mean(doubt * of_any - (1 - doubt) * np.log((shares * right).sum(axis=1)))))
    return min(losses), float(_SHARPNESSES[np.argmin(losses)])
