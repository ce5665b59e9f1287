"""Fits one design of network by Adam, for a set number of steps, so that a refit repeats the recipe."""

from dataclasses import dataclass

import numpy as np

from s1a.decisions.local.general.fitted_network import Array, Rows, logits, ranges
from s1a.measure.fitting.layout import Laid

_LEAST_STEPS = 120
_RATE, _HIDDEN_RATE = 0.03, 0.008
_DROPOUT = 0.15
_CASES_A_PASS = 1000


@dataclass(frozen=True)
class Design:
    penalty: float
    """On the squared weights, against the summed loss of all cases."""
    hidden: int = 0
    """Units in a hidden layer beside the linear one."""
    epochs: int = 10

    def __str__(self) -> str:
        return f"{f'{self.hidden} hidden units' if self.hidden else 'linear'}, penalty {self.penalty:g}"


def descend(laid: Laid, cases: Array, design: Design, seed: int) -> dict[str, Array]:
    """The weights after training on the cases at these places."""
    draw = np.random.default_rng(seed)
    weights = _initial(laid, design, draw)
    moments = {name: np.zeros((2, *each.shape), dtype=np.float32) for name, each in weights.items()}
    batches = -(-len(cases) // (64 if len(cases) < 4000 else 128))
    epochs = max(design.epochs, -(-_LEAST_STEPS * design.epochs // (10 * batches)))
    decay = np.float32(design.penalty / len(cases))
    # A term is penalised only in the steps that see it, so a rare one takes more each time.
    uses = np.bincount(laid.rows.terms, minlength=len(weights["sparse"])) * len(cases) / len(laid.right)
    term_decay = (decay / -np.expm1(-uses.clip(min=1) / batches)).astype(np.float32)[:, None]
    centre = laid.rows.dense.mean(axis=0)
    schedule = (batch for _ in range(epochs) for batch in np.array_split(draw.permutation(cases), batches))
    for step, batch in enumerate(schedule, 1):
        gradients, terms = _gradients(laid, weights, batch, centre, draw)
        pace = (1 - (step - 1) / (epochs * batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in gradients.items():
            at = terms if name == "sparse" else slice(None)
            if name == "sparse":
                gradient += term_decay[terms] * weights[name][terms]
            elif "bias" not in name:
                gradient += decay * (weights[name] - laid.prior if name == "linear" else weights[name])
            first = moments[name][0, at] = 0.9 * moments[name][0, at] + 0.1 * gradient
            second = moments[name][1, at] = 0.99 * moments[name][1, at] + 0.01 * gradient**2
            rate = _RATE if name in ("linear", "sparse", "bias") else _HIDDEN_RATE
            weights[name][at] -= rate * pace * first / (np.sqrt(second) + 1e-5)
    # Centred columns train faster; folded into the biases, they cost nothing at run time.
    weights["bias"] -= centre @ weights["linear"]
    if design.hidden:
        weights["hidden_bias"] -= centre @ weights["hidden"]
    return weights


def case_logits(laid: Laid, weights: dict[str, Array], cases: Array) -> Array:
    """By case and outcome, with minus infinity for an outcome that a case does not offer."""
    parts = []
    for some in np.array_split(cases, -(-len(cases) // _CASES_A_PASS)):
        rows, sizes = _rows(laid, some)
        context = None if laid.context is None else np.repeat(laid.context[some], sizes, axis=0)
        parts.append(_by_case(laid, logits(weights, rows, context), sizes))
    return np.concatenate(parts)


def chances(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Array = powers / powers.sum(axis=1, keepdims=True)
    return shares


def _initial(laid: Laid, design: Design, draw: np.random.Generator) -> dict[str, Array]:
    outputs = laid.prior.shape[1]
    terms = len((laid.option_columns or laid.state_columns).arrays["terms"])
    weights = {"linear": laid.prior, "bias": np.zeros(outputs), "sparse": np.zeros((terms, outputs))}
    if design.hidden:
        inputs = {"hidden": laid.rows.dense} | ({} if laid.context is None else {"context": laid.context})
        spread = (sum(float(each[:2000].var(axis=0).sum()) for each in inputs.values()) + 1) ** -0.5
        weights |= {
            name: draw.normal(0, spread, (each.shape[1], design.hidden)) for name, each in inputs.items()
        }
        weights["hidden_bias"] = np.zeros(design.hidden)
        weights["output"] = draw.normal(0, design.hidden**-0.5, (design.hidden, outputs))
    return {name: each.astype(np.float32) for name, each in weights.items()}


def _rows(laid: Laid, cases: Array) -> tuple[Rows, Array]:
    places, starts = ranges(laid.starts, cases)
    return laid.rows.take(places), np.diff(starts)


def _by_case(laid: Laid, scores: Array, sizes: Array) -> Array:
    if laid.context is None:
        return scores
    padded = np.full((len(sizes), laid.right.shape[1]), -np.inf, dtype=np.float32)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = scores[:, 0]
    return padded


def _gradients(
    laid: Laid, weights: dict[str, Array], cases: Array, centre: Array, draw: np.random.Generator
) -> tuple[dict[str, Array], Array]:
    """Of the mean of minus the log probability of any right outcome; and the terms that the cases hold."""
    rows, sizes = _rows(laid, cases)
    dense, owners = rows.dense - centre, rows.owners
    is_held = np.zeros(len(weights["sparse"]), dtype=bool)
    is_held[rows.terms] = True
    terms, places = np.flatnonzero(is_held), (np.cumsum(is_held) - 1)[rows.terms]
    scores = dense @ weights["linear"] + weights["bias"]
    if laid.context is None:
        sparse = np.zeros((len(dense), len(terms)), dtype=np.float32)
        sparse[owners, places] = rows.values
        scores += sparse @ weights["sparse"][terms]
    else:
        scores[:, 0] += np.bincount(owners, rows.values * weights["sparse"][rows.terms, 0], len(dense))
    if "hidden" in weights:
        inner = dense @ weights["hidden"] + weights["hidden_bias"]
        if laid.context is not None:
            inner += np.repeat(laid.context[cases] @ weights["context"], sizes, axis=0)
        # The options of a case lose the same units, or the noise would decide among them.
        kept = np.repeat(draw.random((len(cases), inner.shape[1])) > _DROPOUT, sizes, axis=0)
        gate = ((inner > 0) & kept) / np.float32(1 - _DROPOUT)
        scores += (inner * gate) @ weights["output"]
    by_case = _by_case(laid, scores, sizes)
    error = (chances(by_case) - chances(np.where(laid.right[cases], by_case, -np.inf))) / len(cases)
    if laid.context is None:
        by_term = sparse.T @ error
    else:
        error = error[np.isfinite(by_case)][:, None]
        by_term = np.bincount(places, rows.values * error[owners, 0], len(terms)).astype(np.float32)[:, None]
    gradients = {"linear": dense.T @ error, "bias": error.sum(axis=0), "sparse": by_term}
    if "hidden" in weights:
        back = (error @ weights["output"].T) * gate
        gradients |= {
            "output": (inner * gate).T @ error,
            "hidden": dense.T @ back,
            "hidden_bias": back.sum(axis=0),
        }
        if laid.context is not None:
            gradients["context"] = laid.context[cases].T @ np.add.reduceat(back, np.cumsum(sizes) - sizes)
    return gradients, terms
