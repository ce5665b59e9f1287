"""The general head that `s1a train` fits, for any question about any state."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.general.fitted_features import Plan, option_features, state_features
from s1a.decisions.local.general.fitted_network import Array, Columns, logits
from s1a.decisions.local.general.fitted_state import alone, fields_of, option_leaves, state_leaves
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Question
from s1a.errors import SetupError, UsageError, one_line

FEATURES_FORMAT = 1
"""Weights mean nothing under other features, so any change to those needs a new number."""


class FittedHead:
    def __init__(self, weights: Mapping[str, Array], encoder: Encoder) -> None:
        if "fitted_format" not in weights or int(weights["fitted_format"]) != FEATURES_FORMAT:
            raise SetupError("These weights are not from this release's `s1a train`; train them again.")
        self._encoder = encoder
        self._plan = Plan(**json.loads(str(weights["plan"])))
        self._state = Columns(_part(weights, "state"))
        self._options = None if self._plan.outcomes else Columns(_part(weights, "options"))
        self._network = {name: each.astype(np.float32) for name, each in _part(weights, "network").items()}
        self._network["sparse"] *= self._network.pop("sparse_scale")

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        plan = self._plan
        fields = fields_of(alone(state, question.instructions), plan.whole)
        known = {name: fields[name] for name in plan.fields if name in fields}
        if missing := [name for name in (plan.required if known else plan.fields) if name not in known]:
            raise KeyError(missing[0])
        leaves = state_leaves(known)
        rows = self._state.rows([state_features(leaves, plan, self._encoder)])
        if self._options is not None:
            options = self._options.rows(
                option_features(leaves, option_leaves(question), plan, self._encoder)
            )
            return softmax(logits(self._network, options, rows.dense)[:, 0])
        places = {outcome: at for at, outcome in enumerate(plan.outcomes or ())}
        if strangers := [outcome for outcome in question.outcomes if outcome not in places]:
            raise UsageError(
                f"The head of policy {question.policy} never learnt {one_line(strangers[0], 60)!r}; "
                "run `s1a train` with cases of that answer."
            )
        return softmax(logits(self._network, rows, None)[0, [places[name] for name in question.outcomes]])


def packed(
    plan: Plan, state: Columns, options: Columns | None, network: Mapping[str, Array]
) -> dict[str, Array]:
    """What `FittedHead` is built from. The sparse weights, which are most of it, take a byte each."""
    scale = np.abs(network["sparse"]).max(axis=1, keepdims=True).clip(min=1e-3) / 127
    small = {name: each.astype(np.float16) for name, each in network.items()}
    small |= {
        "sparse": np.round(network["sparse"] / scale).astype(np.int8),
        "sparse_scale": scale.astype(np.float16),
    }
    parts = {"state": state.arrays, "options": options.arrays if options else {}, "network": small}
    return {
        "fitted_format": np.array(FEATURES_FORMAT),
        "plan": np.array(json.dumps(asdict(plan))),
        **{f"{part}/{name}": each for part, arrays in parts.items() for name, each in arrays.items()},
    }


def _part(weights: Mapping[str, Array], part: str) -> dict[str, Array]:
    return {name.partition("/")[2]: each for name, each in weights.items() if name.startswith(f"{part}/")}
