"""The second stage: the network practises games, and learns from the pages that its own play leads to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from evals.wikigame.profiles import FirstStage, Weights
from evals.wikigame.world import World
from s1a.decisions.local.browsing.link_ranker import LAYERS, Network
from s1a.decisions.local.browsing.link_ranker_features import Aim
from s1a.decisions.local.encoder import Vectors

_GAMES_A_TARGET = 6
_MAX_CLICKS = 20
_MOST_LINKS = 48
_HIDDEN = 64
_BATCH = 128
_EPOCHS = 3
_LEARNING_RATE = 6e-3
_SHARPNESS = 2.5
"""A link that is one click further from the target should be picked exp(-2.5) times as often."""


@dataclass(frozen=True)
class Lesson:
    """One page of one game: each link's features, and the fewest clicks still needed after it."""

    features: NDArray[np.float16]
    costs: Vectors


def practise(
    world: World,
    stage: FirstStage,
    target: int,
    distances: NDArray[np.int8],
    network: Network | None,
    rng: np.random.Generator,
) -> Iterator[Lesson]:
    """Plays towards one target. With no network yet, it takes roughly the shortest way."""
    pages = len(world.titles)
    for start in rng.integers(pages, size=_GAMES_A_TARGET).tolist():
        # Forgetting some or all titles teaches it to play wikis that it has never seen.
        known = rng.random(pages) < rng.choice([1, 0, rng.random()], p=[0.5, 0.3, 0.2])
        aim = Aim(stage.imagine(target, known, rng), stage.weights["wanted"])
        path = [start]
        while len(path) <= _MAX_CLICKS and distances[path[-1]] > 1:
            links = np.setdiff1d(world.links[path[-1]], path)
            if len(links) < 2:
                break
            titles = [world.titles[link] for link in links]
            features = aim.features(titles, stage.rows(links, known), stage.rows(np.array(path), known))
            chance = rng.gumbel(size=len(links))
            scores = network(features) if network else chance - _SHARPNESS * distances[links]
            # Of a long page it studies the links that tempt it most, give or take.
            kept = np.argsort(-(scores + chance))[:_MOST_LINKS]
            yield Lesson(features[kept].astype(np.float16), distances[links[kept]].astype(np.float32))
            path.append(int(links[scores.argmax()]))


def fit_network(lessons: Sequence[Lesson], rng: np.random.Generator) -> Weights:
    torch.set_num_threads(1)
    torch.manual_seed(int(rng.integers(2**31)))
    sample = np.concatenate([lesson.features for lesson in lessons[::10]]).astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-4
    widths = [len(centre), *[_HIDDEN] * (LAYERS - 1), 1]
    layers = [torch.nn.Linear(widths[depth], widths[depth + 1]) for depth in range(LAYERS)]
    network = torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.ReLU())][:-1])
    steps = _EPOCHS * len(lessons) // _BATCH + 2
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.1
    )
    all_features = torch.from_numpy(np.concatenate([lesson.features for lesson in lessons]))
    all_costs = torch.from_numpy(np.concatenate([lesson.costs for lesson in lessons]))
    sizes = np.array([len(lesson.costs) for lesson in lessons])
    firsts = sizes.cumsum() - sizes
    for _ in range(steps):
        batch = rng.integers(len(lessons), size=_BATCH)
        real = torch.from_numpy(np.arange(_MOST_LINKS) < sizes[batch, None])
        at = torch.from_numpy(firsts[batch, None] + np.arange(_MOST_LINKS))[real]
        features = (all_features[at].float() - torch.from_numpy(centre)) / torch.from_numpy(spread)
        scores = torch.full(real.shape, -1e4).masked_scatter(real, network(features)[:, 0])
        costs = torch.full(real.shape, 1e2).masked_scatter(real, all_costs[at])
        loss = torch.nn.functional.cross_entropy(scores, torch.softmax(-_SHARPNESS * costs, dim=1))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    weights = {}
    for depth, layer in enumerate(layers):
        weights[f"weight{depth}"] = layer.weight.detach().numpy().T.copy()
        weights[f"bias{depth}"] = layer.bias.detach().numpy()
    # The first layer takes over the scaling of its inputs.
    weights["weight0"] /= spread[:, None]
    weights["bias0"] -= centre @ weights["weight0"]
    return weights
