"""Picks the embedded model's thresholds for a policy, from validation cases."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from s1a.decisions.policies import Policy
from s1a.decisions.validation import raw_answer, read_answer
from s1a.measure.cases import Case
from s1a.measure.policy import NO_OPTION

Validated: TypeAlias = Sequence[tuple[Case, Mapping[str, float]]]

_YES_CUTS = ("yes", "flag", "extend", "challenge", "done", "task_done")
_GRID = np.arange(1, 100) / 100
_SURE_ACCURACY = 0.95
_MOST_FALSE_ALLOWS, _MOST_FALSE_DENIALS = 0.02, 0.01


def pick_thresholds(policy: Policy, validated: Validated, *, is_bundled: bool) -> dict[str, float]:
    """The whole of `[thresholds.local]`."""
    default, local = (policy.spec.thresholds.get(scope, {}) for scope in ("default", "local"))
    # A bundled value that is not picked again was tuned for another head, so the default replaces it.
    picked = {name: default.get(name, value) if is_bundled else value for name, value in local.items()}
    named = default | local
    picked["sure"] = _sure(validated)
    if policy.spec.type == "noul":
        yes = np.array([chances["true"] for _, chances in validated])
        labels = np.array([case.right == ("true",) for case, _ in validated])
        cut = _best(_GRID, [_macro_f1(labels, yes >= each) for each in _GRID], 0.5)
        if is_bundled and "allow" in named and labels.any() and not labels.all():
            # Both are on the probability of no, which is that a call is safe.
            allow = 1 - min(cut, float(np.quantile(yes[labels], _MOST_FALSE_ALLOWS)))
            deny = 1 - float(np.quantile(yes[~labels], 1 - _MOST_FALSE_DENIALS))
            picked |= {"allow": allow, "deny": min(deny, allow, default.get("deny", 1))}
        else:
            picked |= dict.fromkeys([name for name in _YES_CUTS if name in named] or ["yes"], cut)
    elif all(NO_OPTION in chances for _, chances in validated) and ("found" in named or not is_bundled):
        cuts = np.append(0, _GRID)
        picked["found"] = _best(cuts, [_right_with_found(validated, each) for each in cuts], 0)
    if is_bundled and "near" in named:
        picked["near"] = min(picked.get("near", named["near"]), picked.get("done", picked.get("found", 1)))
    return {name: round(value, 4) for name, value in picked.items()}


def _best(cuts: Sequence[float] | np.ndarray, merits: Sequence[float], usual: float) -> float:
    """Of the cuts that do about as well as the best, the nearest to the usual one."""
    good = [float(cut) for cut, merit in zip(cuts, merits, strict=True) if merit >= max(merits) - 0.002]
    return min(good, key=lambda cut: abs(cut - usual))


def _macro_f1(labels: np.ndarray, flags: np.ndarray) -> float:
    sides = ((labels, flags), (~labels, ~flags))
    return float(np.mean([2 * (one & other).sum() / max(1, one.sum() + other.sum()) for one, other in sides]))


def _right_with_found(validated: Validated, found: float) -> float:
    right = 0
    for case, chances in validated:
        likeliest = max(chances, key=chances.__getitem__)
        right += (likeliest if chances[likeliest] >= found else NO_OPTION) in case.right
    return right / len(validated)


def _sure(validated: Validated) -> float:
    """The lowest confidence from which answers are right often enough for a cascade to keep them."""
    confidences, are_right = [], []
    for case, chances in validated:
        raw = raw_answer(case.question, list(chances.values()), calibrated=True)
        confidences.append(read_answer(case.question, raw, "local").confidence)
        are_right.append(max(chances, key=chances.__getitem__) in case.right)
    confidence, right = np.array(confidences), np.array(are_right)
    # Under a half, an answer is worth a second opinion however well the rest went.
    for cut in _GRID[_GRID >= 0.5]:
        if (kept := right[confidence >= cut]).size and kept.mean() >= _SURE_ACCURACY:
            return float(cut)
    return 1.0
