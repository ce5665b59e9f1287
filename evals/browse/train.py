"""Trains the heads of `next-link` and `goal-met` on generated sites and real manuals.

    python -m evals.browse.train

Needs the `train` extra and the Debian packages in evals.browse.manuals. It keeps the task half of `goal-met`.
"""

import argparse
import random
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from evals.browse.manuals import FOR_VALIDATION, PACKAGES, Manual
from evals.browse.sites import HARMFUL_VERBS, MATERIAL, Page, Site, split
from s1a.decisions.local.browsing.goal_features import Goal, action_input, first_lines, in_context, terms
from s1a.decisions.local.encoder import WIDTH, Encoder, shared_encoder
from s1a.decisions.local.head import load_weights, save_weights
from s1a.resources import resource_dir

HIDDEN = 24
GOALS_A_SITE = 8
GOALS_A_MANUAL = 260
MOST_FALSE_DONE = 0.005


@dataclass(frozen=True)
class Task:
    site: Site | Manual
    target: Page | None
    """None when the site has no such page."""
    template: str
    subjects: tuple[str, ...]
    """The page's name, and perhaps that of the part of the site that holds it."""
    is_action: bool

    @property
    def goal(self) -> str:
        return self.template.format(*self.subjects)


def draw_tasks(draw: random.Random, sites: int, validation: bool | None) -> list[Task]:
    tasks = [*_on_generated_sites(draw, sites, validation), *_on_manuals(draw, validation)]
    return draw.sample(tasks, len(tasks))


def _on_manuals(draw: random.Random, validation: bool | None) -> Iterator[Task]:
    for package in (name for name in PACKAGES if validation in (None, name in FOR_VALIDATION)):
        manual = Manual(package, draw, validation)
        for page in draw.choices(list(manual.home.walk())[1:], k=GOALS_A_MANUAL):
            is_action = draw.random() < 0.05
            yield Task(manual, page, *manual.goal(page, action=is_action), is_action)


def _on_generated_sites(draw: random.Random, sites: int, validation: bool | None) -> Iterator[Task]:
    for _ in range(sites):
        site, other = Site(draw, validation), Site(draw, validation)
        pages = list(site.home.walk())[1:]
        names = {name for page in pages for name in page.names}
        absent = [
            page
            for page in other.home.walk()
            if page.parent and not page.children and not names & {*page.names}
        ]
        for page in draw.sample(pages, min(len(pages), GOALS_A_SITE)):
            is_action = draw.random() < 0.18
            yield Task(site, page, *site.goal(page, action=is_action), is_action)
        for page in absent[:1]:
            yield Task(site, None, *site.goal(page), False)


def minimise(parameters: list[Any], loss: Callable[[], Any], steps: int) -> None:
    optimiser = torch.optim.Adam(parameters, lr=0.02)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


def fit_logistic(name: str, vectors: Any, labels: list[float], decay: float = 3e-5) -> dict[str, Any]:
    inputs, wanted = torch.tensor(vectors), torch.tensor(labels)
    weights, bias = torch.zeros(inputs.shape[1], requires_grad=True), torch.zeros((), requires_grad=True)

    def loss() -> Any:
        error = torch.nn.functional.binary_cross_entropy_with_logits(inputs @ weights + bias, wanted)
        return error + decay * weights.square().sum()

    minimise([weights, bias], loss, 600)
    return {f"{name}_weights": weights.detach().numpy(), f"{name}_bias": bias.detach().numpy()}


def fit_reader(tasks: list[Task], encoder: Encoder, validation: bool | None) -> dict[str, Any]:
    """Which words of a goal name its page, whether it asks for more, and whether a page is a dud."""
    tokens, naming = [], []
    for task in [task for task in tasks if not task.is_action][:4000]:
        own: list[str] = []
        for wording, slot, *_ in string.Formatter().parse(task.template):
            plain, named = terms(wording), [] if slot is None else terms(task.subjects[int(slot or 0)])
            own += [*plain, *named]
            naming += [0.0] * len(plain) + [1.0] * len(named)
        tokens.append(in_context(encoder.embed(own)))
    goals = np.array([action_input(task.goal, encoder) for task in tasks])
    sound = sorted(
        {line for task in tasks if task.target for line in first_lines(task.site.outline(task.target))}
    )
    duds = [line for dud in split("duds", validation) for line in dud.split(" | ")] * 12
    duds += [
        random.Random(task.goal).choice(MATERIAL["mentions"]).format(*task.subjects) for task in tasks[:300]
    ]
    return {
        **fit_logistic("dud", encoder.embed([*sound, *duds]), [0.0] * len(sound) + [1.0] * len(duds), 1e-5),
        **fit_logistic("word", np.vstack(tokens), naming),
        **fit_logistic("action", goals, [float(task.is_action) for task in tasks]),
    }


def page_cases(tasks: list[Task], goals: list[Goal], draw: random.Random) -> tuple[Any, ...]:
    """For each page: features, whether it meets the goal, and whether it is a real manual's."""
    rows, labels = [], []
    is_real: list[bool] = []
    for task, goal in zip(tasks, goals, strict=True):
        site, target, pages = task.site, task.target, list(task.site.home.walk())
        near = [*target.way(), *site.rivals(target, task.subjects[0])] if target else draw.sample(pages, 3)
        for page in dict.fromkeys([*near, draw.choice(pages)]):
            if page is target or target is None or page.heading != target.heading:
                rows.append(goal.page_features(site.outline(page)))
                labels.append(float(page is target and not task.is_action))
        if target and isinstance(site, Site) and draw.random() < 0.5:
            rows.append(goal.page_features(site.impostor(target)))
            labels.append(0.0)
        is_real += [isinstance(site, Manual)] * (len(rows) - len(is_real))
    return torch.tensor(np.array(rows)), torch.tensor(labels), np.array(is_real)


def link_cases(tasks: list[Task], goals: list[Goal]) -> tuple[Any, ...]:
    """For each link: features, vector, the number of its page, whether it is the way, whether it harms."""
    features: list[Any] = []
    vectors, owners, right, harmful = [], [], [], []
    for task, goal in zip(tasks, goals, strict=True):
        way = task.target.way() if task.target else []
        for page in way[1:] or [task.site.home]:
            links = task.site.links(page, way)
            best = next((step for step in way if any(to is step for _, to in links.values())), None)
            rows, names = goal.link_features({name: address for name, (address, _) in links.items()})
            owners += [len(features)] * len(links)
            right += [float(to is not None and to is best) for _, to in links.values()]
            harmful += [
                to is None and (name in MATERIAL["harmful"] or name.startswith(HARMFUL_VERBS))
                for name, (_, to) in links.items()
            ]
            features.append(rows)
            vectors.append(names)
    return tuple(map(torch.tensor, (np.vstack(features), np.vstack(vectors), owners, right, harmful)))


class Scorer:
    def __init__(self, inputs: int) -> None:
        self.weights = {
            "hidden": torch.randn(inputs, HIDDEN) / inputs**0.5,
            "hidden_bias": torch.zeros(HIDDEN),
            "output": torch.randn(HIDDEN) / HIDDEN**0.5,
            "output_bias": torch.zeros(()),
        }

    def __call__(self, features: Any) -> Any:
        weights = self.weights
        hidden = torch.tanh(features @ weights["hidden"] + weights["hidden_bias"])
        return hidden @ weights["output"] + weights["output_bias"]

    def fit(self, loss: Callable[[], Any]) -> dict[str, Any]:
        parameters = [weight.requires_grad_() for weight in self.weights.values()]
        minimise(parameters, lambda: loss() + 1e-4 * sum(weight.square().sum() for weight in parameters), 600)
        return {name: weight.detach().numpy() for name, weight in self.weights.items()}


def fit_goal_met(training: tuple[Any, ...], validation: tuple[Any, ...] | None = None) -> dict[str, Any]:
    scorer = Scorer(training[0].shape[1])
    weights = scorer.fit(
        lambda: torch.nn.functional.binary_cross_entropy_with_logits(scorer(training[0]), training[1])
    )
    if validation:
        p, is_met = torch.sigmoid(scorer(validation[0])).detach().numpy(), validation[1].numpy() == 1
        threshold = float(np.quantile(p[~is_met], 1 - MOST_FALSE_DONE))
        print(f"goal-met: set thresholds.local.done to {threshold:.2f}")
        for name, among in (("generated", ~validation[2]), ("manuals", validation[2])):
            recall, false = (np.mean(p[among & which] >= threshold) for which in (is_met, ~is_met))
            print(f"  validation, {name}: accepts {recall:.3f} of right pages and {false:.4f} of wrong ones")
    return weights


def fit_next_link(features: Any, vectors: Any, owners: Any, right: Any, harmful: Any) -> dict[str, Any]:
    scorer = Scorer(features.shape[1])
    hub = scorer.weights["hub"] = torch.zeros(WIDTH)
    pages = torch.zeros(int(owners.max()) + 1)

    def loss() -> Any:
        # Harm has its own head: learned here, it would drag down every name that sounds like a button.
        odds = torch.exp(scorer(features) + vectors @ hub) * ~harmful
        # "None of these" has odds 1, and is right where no link is.
        wanted = pages.index_add(0, owners, odds * right) + (pages.index_add(0, owners, right) == 0)
        return (
            -(wanted / (pages.index_add(0, owners, odds) + 1) + 1e-9).log().mean() + 1e-3 * hub.square().sum()
        )

    return scorer.fit(loss) | fit_logistic("harm", vectors.numpy()[::7], harmful[::7].float().tolist(), 3e-6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=resource_dir("policies"))
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)
    draw, encoder = random.Random(arguments.seed), shared_encoder()

    def read(tasks: list[Task], reader: dict[str, Any]) -> list[Goal]:
        return [Goal(task.goal, encoder, reader) for task in tasks]

    # The threshold comes from kinds of page that a first fit never saw; the shipped fit then sees them all.
    splits = [draw_tasks(draw, 400, False), draw_tasks(draw, 150, True)]
    reader = fit_reader(splits[0], encoder, False)
    fit_goal_met(*(page_cases(tasks, read(tasks, reader), draw) for tasks in splits))
    tasks = draw_tasks(draw, 600, None)
    reader = fit_reader(tasks, encoder, None)
    goals = read(tasks, reader)
    shipped = load_weights(resource_dir("policies") / "goal-met" / "head.npz")
    for_tasks = {name: array for name, array in shipped.items() if "." in name}
    heads = {
        "goal-met": for_tasks | fit_goal_met(page_cases(tasks, goals, draw)),
        "next-link": fit_next_link(*link_cases(tasks[:4000], goals[:4000])),
    }
    for policy, weights in heads.items():
        (arguments.out / policy).mkdir(parents=True, exist_ok=True)
        save_weights(arguments.out / policy / "head.npz", reader | weights)


if __name__ == "__main__":
    main()
