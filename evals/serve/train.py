"""Trains the heads behind `s1a serve`: `python -m evals.serve.train --data DIR [POLICY ...]`."""

import argparse
import asyncio
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evals.serve import calls, chores
from s1a.decisions.loading import load_model
from s1a.decisions.local.encoder import WIDTH, shared_encoder
from s1a.decisions.local.general.fitted import packed
from s1a.decisions.local.general.fitted_network import Array
from s1a.decisions.local.head import save_weights
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, fit_head
from s1a.measure.fitting.descent import case_logits, chances, descend
from s1a.measure.fitting.layout import lay_out
from s1a.measure.fitting.splits import divide
from s1a.resources import resource_dir

Recipe = Callable[[Path, random.Random], Iterable[Case]]
Fitted = tuple[Mapping[str, Array], int]
"""The weights, and how many held-out cases were right."""

_VECTORS = 2 * WIDTH
_SHARPNESSES = (0.4, 0.5, 0.65, 0.8, 1.0, 1.25, 1.5)


def _goals(data: Path, count: int, draw: random.Random) -> list[chores.Labelled]:
    return chores.alfworld_goals(data, "valid_train") + chores.written_goals(count, draw)


RECIPES: dict[str, tuple[Recipe, Design]] = {
    "chore-kind": (lambda data, draw: chores.kind_cases(_goals(data, 1500, draw)), Design(1)),
    "chore-object": (lambda data, draw: chores.object_cases(_goals(data, 900, draw), draw), Design(3)),
    "chore-step": (lambda data, draw: chores.step_cases(2500, draw), Design(0.01, 96, 150)),
    "bot-command": (calls.command_cases, Design(0.5, epochs=20)),
    "bot-result": (lambda data, draw: calls.result_cases(draw), Design(1)),
    "argument": (
        lambda data, draw: asyncio.run(calls.argument_cases(load_model("local"), draw)),
        Design(1, epochs=25),
    ),
}


def fit_without_vectors(cases: Sequence[Case], held: Sequence[int], design: Design) -> Fitted:
    """A ranker on words, facts and likenesses. With so few tools, it would learn the vectors by heart."""
    laid = lay_out(cases, shared_encoder(), ranks_options=True)
    rows = replace(laid.rows, dense=laid.rows.dense[:, _VECTORS:].copy())
    laid = replace(laid, rows=rows, prior=laid.prior[_VECTORS:])
    checked = np.array(held)
    scores = case_logits(laid, descend(laid, np.setdiff1d(range(len(cases)), checked), design, 0), checked)
    right = laid.right[checked]
    sharpness = max(
        _SHARPNESSES, key=lambda k: np.log((chances(k * scores) * right).sum(axis=1) + 1e-3).sum()
    )
    network = {
        name: sharpness * each for name, each in descend(laid, np.arange(len(cases)), design, 0).items()
    }
    network["linear"] = np.pad(network["linear"], ((_VECTORS, 0), (0, 0)))
    hits = int(right[np.arange(len(held)), scores.argmax(axis=1)].sum())
    return packed(laid.plan, laid.state_columns, laid.option_columns, network), hits


def train(name: str, data: Path) -> None:
    recipe, design = RECIPES[name]
    cases = list(recipe(data, random.Random(0)))
    # Some of the groups are held out, to set how sharp the probabilities are.
    if name in ("bot-command", "argument"):
        held = divide(cases, 4, 0)[0]
        weights, hits = fit_without_vectors(cases, held, design)
    else:
        held = sorted(divide(cases, 10, 0)[0])
        training = [case for at, case in enumerate(cases) if at not in held or name == "chore-step"]
        fit = fit_head(training, [cases[at] for at in held], designs=[design])
        weights = fit.weights
        hits = sum(max(odds, key=odds.__getitem__) in case.right for case, odds in fit.validated)
    path = resource_dir("policies") / name / "head.npz"
    save_weights(path, weights)
    print(f"{name}: {len(cases)} cases, {hits}/{len(held)} in calibration, {path.stat().st_size} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds alfworld/ and toole/")
    parser.add_argument("policies", nargs="*", default=list(RECIPES))
    options = parser.parse_args()
    for name in options.policies:
        train(name, options.data)


if __name__ == "__main__":
    main()
