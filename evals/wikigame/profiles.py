"""The first stage, in closed form: a profile for each title, and the profile wanted for a target."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evals.wikigame.world import Pages, World
from s1a.decisions.local.browsing.link_ranker_features import (
    COMPANY_WIDTH,
    PROFILE,
    TOPIC_WIDTH,
    Phrase,
    Profiles,
    Target,
    describe_target,
    phrase,
    unit,
)
from s1a.decisions.local.encoder import Vectors

Weights: TypeAlias = dict[str, NDArray[Any]]

_GUESS_PENALTY = 1.0
_WANTED_PENALTY = 10.0
_PROJECTION_PENALTY = 10.0
_NO_LEAD = 0.05
_MOST_MENTIONS, _MOST_STRAY_MENTIONS = 6, 3


class FirstStage:
    """Fitted on how pages reach `targets`. It is never told how near any page is to another title."""

    def __init__(
        self,
        world: World,
        targets: Pages,
        distances: Mapping[int, NDArray[np.int8]],
        leads: Mapping[int, Vectors],
        rng: np.random.Generator,
    ) -> None:
        self._world, self._leads = world, leads
        clicks = np.stack([distances[target] for target in targets], axis=1)
        self.weights = _fit_profiles(world, targets, clicks, rng)
        self._profiles = Profiles(self.weights)
        strangers = [self._profiles.row(meaning) for meaning in world.meanings]
        remembered = map(self._profiles.row, world.meanings, world.titles)
        self._rows = np.array([*strangers, *remembered])
        self.weights["wanted"] = self._fit_wanted(targets, clicks, rng)

    def rows(self, pages: Pages, known: NDArray[np.bool_]) -> Vectors:
        """The rows of `pages`, with those not `known` read as if met for the first time."""
        return self._rows[pages + len(known) * known[pages]]

    def imagine(self, page: int, known: NDArray[np.bool_], rng: np.random.Generator) -> Target:
        """A target with a stand-in lead, which names some of its links and, as prose does, a few others."""
        world = self._world
        if rng.random() < _NO_LEAD:
            meaning, named = world.meanings[page], np.zeros(0, np.intp)
            phrases = frozenset[Phrase]()
        else:
            meaning = rng.choice(self._leads[page])
            linked = world.sample_links(page, int(rng.integers(_MOST_MENTIONS + 1)), rng)
            stray = rng.choice(world.destinations, rng.integers(_MOST_STRAY_MENTIONS + 1))
            named = np.setdiff1d(np.concatenate([linked, stray]), [page])
            phrases = frozenset(phrase(world.titles[other]) for other in [page, *named])
        row = self.rows(np.array([page]), known)[0]
        mentioned = self.rows(named[known[named]], known)
        return describe_target(world.titles[page], row, self._profiles.row(meaning), phrases, mentioned)

    def _fit_wanted(self, targets: Pages, clicks: NDArray[np.int8], rng: np.random.Generator) -> Vectors:
        pages = len(self._world.titles)
        profiles = self._rows[pages:, PROFILE]
        profiles = profiles - profiles.mean(axis=0)
        # Scaled so that a much linked target counts no more than an obscure one.
        near = [unit(within.T.astype(np.float32)).T for within in (clicks == 1, clicks <= 2)]
        wanted = np.hstack([_ridge(profiles, pages_near, _PROJECTION_PENALTY).T for pages_near in near])
        passes = [np.full(pages, remembered) for remembered in (True, True, False)]
        evidence = np.array([self.imagine(page, known, rng).evidence for known in passes for page in targets])
        return _ridge(evidence, np.tile(wanted, (len(passes), 1)), _WANTED_PENALTY)


def _fit_profiles(
    world: World, targets: Pages, clicks: NDArray[np.int8], rng: np.random.Generator
) -> Weights:
    reach = np.column_stack([np.log((clicks <= hops).mean(axis=1) + 1e-3) for hops in (1, 2, 3)])
    reach = (reach - reach.mean(axis=0)) / reach.std(axis=0) / 4

    # A link to a page that everything links to says little.
    rarity = ((clicks == 1).sum(axis=0, dtype=np.float32) + 1) ** -0.25
    leads_to = unit((clicks <= 1) * rarity)
    company = leads_to @ _main_directions(leads_to, COMPANY_WIDTH, rng)
    company = unit(company - company.mean(axis=0))
    # Pages with few links are placed better with a share of the company that those links keep.
    company = unit(company + unit(leads_to @ company[targets]))

    centre = world.meanings.mean(axis=0)
    topic = unit(leads_to @ (world.meanings[targets] - centre))
    topic -= topic.mean(axis=0)
    basis = _main_directions(np.vstack([topic, world.meanings - centre]), TOPIC_WIDTH, rng)

    profiles = np.hstack([reach, company, unit(topic @ basis)]).astype(np.float32)
    meanings = np.column_stack([world.meanings, np.ones(len(profiles), np.float32)])
    guess = _ridge(meanings, profiles, _GUESS_PENALTY)
    return {
        "titles": np.array(world.titles),
        "corrections": (profiles - meanings @ guess).astype(np.float16),
        "guess": np.hstack([guess, np.vstack([basis, -centre @ basis])]).astype(np.float16),
    }


def _main_directions(rows: Vectors, count: int, rng: np.random.Generator) -> Vectors:
    """The span of the leading singular vectors. Zeros fill in for any that a tiny wiki lacks."""
    basis = rng.standard_normal((rows.shape[1], count), np.float32)
    for _ in range(6):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q.astype(np.float32)
    return np.pad(basis, ((0, 0), (0, count - basis.shape[1])))


def _ridge(inputs: Vectors, outputs: Vectors, penalty: float) -> Vectors:
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ outputs).astype(np.float32)
