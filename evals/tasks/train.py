"""Trains the heads of `pick`, `field-value` and the task half of `goal-met` on generated errands and walks.

    python -m evals.walks.record
    python -m evals.tasks.train

Needs the `train` extra. It keeps the page half of `goal-met`, which evals.browse.train makes.
"""

import argparse
import asyncio
import logging
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evals.tasks.episodes import Episode
from evals.tasks.lessons import Lessons
from evals.tasks.lexicon import fit_lexicon
from evals.tasks.lookups import document_errand, flag_errand
from evals.tasks.material import Draw, listed, load
from evals.tasks.site import Errand, Site
from evals.trees import fit_trees
from evals.walks.lessons import lessons_of, training_apps
from evals.walks.score import Examinee
from evals.walks.walk import App
from s1a.decisions.loading import load_model
from s1a.decisions.local.browsing.value_matcher import EVIDENCE, finalists
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import load_weights, save_weights
from s1a.decisions.local.trees import Trees
from s1a.resources import resource_dir

_MOST_FALSE_DONE = 0.005
_TREES = {
    "max_depth": 7,
    "learning_rate": 0.1,
    "max_features": 0.3,
    "min_samples_leaf": 25,
    "l2_regularization": 5.0,
}
# Errands that the usual mix has too few of, for each hundred of that mix.
_RARE = {flag_errand: 5, document_errand: 2}
_SIGNS = load("signs")
_log = logging.getLogger("train")


def from_errands(
    lexicons: list[dict[str, Any]], seeds: Iterable[str], make: Callable[[Site], Errand] | None = None
) -> Lessons:
    lessons = Lessons()
    for at, seed in enumerate(seeds):
        episode = Episode(Draw(seed), make)
        lessons.learn(episode.cases(), episode.tags, lexicons[at % len(lexicons)], Draw(seed))
    return lessons


def generated(lexicons: list[dict[str, Any]], seed: str, count: int) -> Lessons:
    lessons = from_errands(lexicons, (f"{seed} {at}" for at in range(count)))
    for make, share in _RARE.items():
        lessons += from_errands(lexicons, (f"{seed} rare {at}" for at in range(count * share // 100)), make)
    return lessons


def walked(lexicons: list[dict[str, Any]], values: dict[str, Any], apps: Iterable[App]) -> Lessons:
    """`values` never saw these pages, so `pick` meets the slips that it will meet on a new site."""
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
        (policy := Path(folder, "field-value")).mkdir()
        (policy / "policy.toml").write_text("format = 1\n", encoding="utf-8")
        save_weights(policy / "head.npz", lexicons[0] | values)
        examinee = Examinee(load_model("local", policies=folder), runner)
        return sum((lessons_of(app, lexicons, examinee.assign) for app in apps), Lessons())


def fit(
    name: str, rounds: int, training: list[Any], validation: list[Any], signs: Sequence[int]
) -> tuple[dict[str, Any], Any, Any]:
    """The trees, with their logits and the labels on validation."""
    (rows, labels), (held, truth) = (
        map(np.concatenate, zip(*part, strict=True)) for part in (training, validation)
    )
    trees = fit_trees(
        rows,
        labels,
        name,
        max_iter=rounds,
        monotonic_cst=[*signs, *[0] * (rows.shape[1] - len(signs))],
        **_TREES,
    )
    logits = np.concatenate([Trees(trees, name).logits(part) for part in np.array_split(held, 40)])
    recall, precision = np.mean(logits[truth] > 0), np.mean(truth[logits > 0])
    _log.info(
        "%s: %d rows; on validation, recall %.3f and precision %.3f", name, len(rows), recall, precision
    )
    return trees, logits, truth


def fit_values(training: list[Any], validation: list[Any]) -> dict[str, Any]:
    rng = np.random.default_rng(0)

    def pairs(forms: list[Any]) -> list[Any]:
        kept = [labels | (rng.random(labels.shape) < 0.3) for _, _, labels in forms]
        return [
            (features[keep], labels[keep]) for (_, features, labels), keep in zip(forms, kept, strict=True)
        ]

    def finals(forms: list[Any]) -> list[Any]:
        picked = [(*finalists(first, read, features), labels) for read, features, labels in forms]
        return [
            (rows.reshape(-1, rows.shape[2]), np.take_along_axis(labels, at, axis=1).ravel())
            for at, rows, labels in picked
        ]

    # Few trees, so that their scores on the forms that they were fitted to are no better than on new ones.
    alone, *_ = fit("alone", 90, pairs(training), pairs(validation), [1] * EVIDENCE)
    first = Trees(alone, "alone")
    return (
        alone
        | fit(
            "together",
            200,
            finals(training),
            finals(validation),
            [1, 1, 0, 0, 1, 0, 0, 0, 0, *[1] * EVIDENCE],
        )[0]
    )


def directions(name: str, columns: Sequence[str]) -> list[int]:
    signs = _SIGNS[name]
    return [(column in listed(signs["for"])) - (column in listed(signs["against"])) for column in columns]


def fit_named(
    name: str, rounds: int, training: Lessons, validation: Lessons
) -> tuple[dict[str, Any], Any, Any]:
    columns = training.columns[name]
    parts = getattr(training, name), getattr(validation, name)
    trees, logits, truth = fit(name, rounds, *parts, directions(name, columns))
    return trees | {f"{name}.columns": np.array(columns)}, logits, truth


def save_heads(lexicon: dict[str, Any], training: Lessons, validation: Lessons, out: Path) -> None:
    save_weights(out / "field-value" / "head.npz", lexicon | fit_values(training.values, validation.values))
    save_weights(out / "pick" / "head.npz", lexicon | fit_named("moves", 400, training, validation)[0])
    trees, logits, truth = fit_named("met", 250, training, validation)
    cut = max(0, np.quantile(logits[~truth], 1 - _MOST_FALSE_DONE))
    _log.info("goal-met: keep thresholds.local.task_done at %.2f or more", 1 / (1 + np.exp(-cut)))
    shipped = load_weights(resource_dir("policies") / "goal-met" / "head.npz")
    pages = {name: array for name, array in shipped.items() if "." not in name}
    save_weights(out / "goal-met" / "head.npz", lexicon | trees | pages)


def fit_lexicons(seed: int) -> list[dict[str, Any]]:
    """The one that ships, and one that lacks a fifth of the phrases, as it will lack some real ones."""
    return [fit_lexicon(shared_encoder(), Draw(f"{seed}"), share) for share in (1, 0.8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errands", type=int, default=4000)
    parser.add_argument("--out", type=Path, default=resource_dir("policies"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    seed, lexicons = arguments.seed, fit_lexicons(arguments.seed)
    training = generated(lexicons, f"{seed} training", arguments.errands)
    validation = generated(lexicons, f"{seed} validation", arguments.errands // 20)
    training += walked(lexicons, fit_values(training.values, validation.values), training_apps())
    save_heads(lexicons[0], training, validation, arguments.out)


if __name__ == "__main__":
    main()
