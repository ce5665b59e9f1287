"""Trains the link ranker on Wikispeedia's titles and links. Needs the `train` extra.

python -m evals.wikigame.train --data DIR                  # the shipped weights
python -m evals.wikigame.train --data DIR --folds FOLDER   # three, each without a third of the titles
"""

import argparse
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from evals.wikigame.practice import fit_network, practise
from evals.wikigame.profiles import FirstStage, Weights
from evals.wikigame.splits import FOLDS, fold_file, training_targets, without_fold
from evals.wikigame.world import World
from s1a.decisions.local.browsing.link_ranker import Network
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.envs.wikigame.wikispeedia import load_wikispeedia
from s1a.errors import S1aError
from s1a.resources import resource_dir

_TARGET_GROUPS = 5
_ROUNDS = 2


def train(links: Mapping[str, Sequence[str]], target_titles: Collection[str], seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    world = World(links, shared_encoder())
    reachable = np.unique(world.destinations)
    targets = reachable[[world.titles[page] in target_titles for page in reachable]]
    print(f"{len(world.titles)} titles, {len(targets)} training targets", file=sys.stderr)
    distances = {target: world.distances_to(target) for target in targets.tolist()}
    leads = world.stand_in_leads(targets, rng)

    # In play the target is new to the first stage. So it must be in practice, or the network over-trusts it.
    groups = np.array_split(rng.permutation(targets), _TARGET_GROUPS)
    stages = [FirstStage(world, np.setdiff1d(targets, group), distances, leads, rng) for group in groups]
    layers: Weights = {}
    for round_number in range(1, _ROUNDS + 1):
        network = Network(layers) if layers else None
        lessons = [
            lesson
            for group, stage in zip(groups, stages, strict=True)
            for target in group.tolist()
            for lesson in practise(world, stage, target, distances[target], network, rng)
        ]
        print(f"round {round_number} of {_ROUNDS}: {len(lessons)} decisions", file=sys.stderr)
        layers = fit_network(lessons, rng)
    weights = FirstStage(world, targets, distances, leads, rng).weights
    return weights | {"wanted": weights["wanted"].astype(np.float16)} | layers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the Wikispeedia folder")
    parser.add_argument(
        "--exclude-targets", type=Path, help="games whose targets must not train (default: DIR/games.tsv)"
    )
    parser.add_argument("--out", type=Path, default=resource_dir("policies") / "wiki-link" / "weights.npz")
    parser.add_argument("--folds", type=Path, help="train the rankers for unseen titles into this folder")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    links = load_wikispeedia(args.data).links
    targets = training_targets(args.data, args.exclude_targets)
    if args.folds is None:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        save_weights(args.out, train(links, targets, args.seed))
        return
    args.folds.mkdir(parents=True, exist_ok=True)
    for fold in range(FOLDS):
        save_weights(fold_file(args.folds, fold), train(without_fold(links, fold), targets, args.seed))


if __name__ == "__main__":
    try:
        main()
    except S1aError as error:
        sys.exit(str(error))
