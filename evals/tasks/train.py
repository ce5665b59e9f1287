"""Trains the heads of `pick`, `field-value` and the task half of `goal-met` on generated errands.

    python -m evals.tasks.train

Needs the `train` extra. It keeps the page half of `goal-met`, which evals.browse.train makes.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from evals.tasks.episodes import Episode, is_value
from evals.tasks.lexicon import fit_lexicon
from evals.tasks.material import Draw, listed, load
from evals.tasks.site import Errand, Site
from evals.trees import fit_trees
from s1a.decisions.local.browsing.goal_reading import Reader
from s1a.decisions.local.browsing.goal_tagger import BEGINS, ITEM, KEY, NAME, PARTS, THING, VALUE, VERB
from s1a.decisions.local.browsing.move_features import as_rows, move_features
from s1a.decisions.local.browsing.task_judge import met_features
from s1a.decisions.local.browsing.value_matcher import EVIDENCE, finalists, value_features
from s1a.decisions.local.encoder import Vectors, shared_encoder
from s1a.decisions.local.head import load_weights, save_weights
from s1a.decisions.local.trees import Trees
from s1a.resources import resource_dir

_MOST_FALSE_DONE = 0.005
_DULL_SHARE = 0.25
TREES = {
    "max_depth": 7,
    "learning_rate": 0.1,
    "max_features": 0.3,
    "min_samples_leaf": 25,
    "l2_regularization": 5.0,
}
# What the tagger may take each part for. -1 is nothing at all.
_MISTAKES = {
    VERB: (-1, NAME, KEY),
    KEY: (-1, THING, VALUE),
    VALUE: (ITEM, ITEM, NAME, KEY, THING),
    ITEM: (VALUE, VALUE, NAME),
    NAME: (ITEM, VALUE, THING, VERB),
    THING: (KEY, NAME, -1),
}
_SIGNS = load("signs")
_log = logging.getLogger("train")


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


def gather(
    lexicons: list[dict[str, Any]],
    seeds: Iterable[str],
    *,
    values: bool = True,
    make: Callable[[Site], Errand] | None = None,
) -> dict[str, list[Any]]:
    """By policy, features with their labels."""
    found: dict[str, list[Any]] = defaultdict(list)
    told: dict[str, Vectors] = {}
    rng = np.random.default_rng(0)
    for at, seed in enumerate(seeds):
        episode = Episode(Draw(seed), make)
        told[episode.goal] = misread(episode.tags, Draw(seed))
        reader = Reader(lexicons[at % len(lexicons)], shared_encoder(), told.pop)
        for case in episode.cases():
            if case.policy == "goal-met":
                # Most steps are plainly not the last.
                if case.label or not case.state["page"].get("entries wait to be sent") or rng.random() < 0.3:
                    columns = met_features(reader, case.state)
                    found["met"].append((as_rows(columns, list(columns), 1), np.array([case.label])))
                    found["met.columns"] = list(columns)
            elif case.policy == "pick":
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
                is_dull = (
                    columns["role link"] | columns["do select"] | columns["role field"] & columns["do click"]
                ) & (ties < 0.4)
                kept = labels | ~is_dull | (rng.random(len(labels)) < _DULL_SHARE)
                found["moves"].append((as_rows(columns, list(columns), len(labels))[kept], labels[kept]))
                found["moves.columns"] = list(columns)
            elif values:
                read, features = value_features(reader, case.state, case.options)
                labels = np.array(
                    [[is_value(one.text, wanted) for one in read] for wanted in case.label.values()]
                )
                found["values"] += [(read, features, labels)] * bool(read)
    return found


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
        **TREES,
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


def save_heads(
    lexicon: dict[str, Any], training: dict[str, Any], validation: dict[str, Any], out: Path
) -> None:
    save_weights(
        out / "field-value" / "head.npz", lexicon | fit_values(training["values"], validation["values"])
    )

    def fit_named(name: str, rounds: int) -> tuple[dict[str, Any], Any, Any]:
        columns = training[f"{name}.columns"]
        trees, logits, truth = fit(name, rounds, training[name], validation[name], directions(name, columns))
        return trees | {f"{name}.columns": np.array(columns)}, logits, truth

    save_weights(out / "pick" / "head.npz", lexicon | fit_named("moves", 300)[0])
    trees, logits, truth = fit_named("met", 250)
    cut = max(0, np.quantile(logits[~truth], 1 - _MOST_FALSE_DONE))
    _log.info("goal-met: keep thresholds.local.task_done at %.2f or more", 1 / (1 + np.exp(-cut)))
    pages = {
        name: array for name, array in load_weights(out / "goal-met" / "head.npz").items() if "." not in name
    }
    save_weights(out / "goal-met" / "head.npz", lexicon | trees | pages)


def fit_lexicons(seed: int) -> list[dict[str, Any]]:
    """The one that ships, and one that lacks a fifth of the phrases, as it will lack some real ones."""
    return [fit_lexicon(shared_encoder(), Draw(f"{seed}"), share) for share in (1, 0.8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errands", type=int, default=5500)
    parser.add_argument("--out", type=Path, default=resource_dir("policies"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    seed, lexicons = arguments.seed, fit_lexicons(arguments.seed)
    training = gather(lexicons, (f"{seed} training {at}" for at in range(arguments.errands)))
    validation = gather(lexicons, (f"{seed} validation {at}" for at in range(arguments.errands // 22)))
    save_heads(lexicons[0], training, validation, arguments.out)


if __name__ == "__main__":
    main()
