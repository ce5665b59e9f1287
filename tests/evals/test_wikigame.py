import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from evals.wikigame.baselines import PlainEmbedding
from evals.wikigame.evaluate import play_all, summarise
from evals.wikigame.profiles import FirstStage
from evals.wikigame.splits import FOLDS, fold_of, listed_games, training_targets, without_fold
from evals.wikigame.world import FAR, World
from s1a.decisions.loading import load_model
from s1a.decisions.local.browsing.link_ranker import LinkRanker
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.policies import Policies
from s1a.envs.wikigame.player import GameResult
from s1a.envs.wikigame.series import TUNING_BUCKET, draw_series, target_buckets
from s1a.envs.wikigame.wikispeedia import load_wikispeedia

RESULTS = Path(__file__).parents[2] / "evals" / "wikigame" / "results.json"
LINKS = {
    "Cat": ["Dog", "Milk"],
    "Dog": ["Cat", "Wolf"],
    "Wolf": ["Dog", "Forest"],
    "Forest": ["Wolf", "Oak"],
    "Oak": ["Forest", "Cat"],
    "Milk": [],
}


def test_the_published_figures_are_those_of_the_shipped_weights():
    weights = Policies().get("wiki-link").file("weights.npz").read_bytes()
    assert json.loads(RESULTS.read_text())["weights_sha256"] == hashlib.sha256(weights).hexdigest()


def test_no_target_that_is_measured_may_train(public_data):
    folder = public_data("wikispeedia")
    targets, buckets = training_targets(folder), target_buckets(folder)
    assert {buckets[title] for title in targets} == {3, 4, 5, 6, 7}
    assert targets.isdisjoint(game.target for game in listed_games(folder))


def test_each_title_is_wholly_missing_from_its_own_fold_and_no_other():
    for fold in range(FOLDS):
        wiki = without_fold(LINKS, fold)
        assert set(wiki).union(*wiki.values()) == {title for title in LINKS if fold_of(title) != fold}


def test_distances_follow_links_one_way():
    world = World(LINKS, shared_encoder())
    distances = dict(zip(world.titles, world.distances_to(world.index["Oak"]), strict=True))
    assert distances == {"Oak": 0, "Forest": 1, "Wolf": 2, "Dog": 3, "Cat": 4, "Milk": FAR}


def test_a_link_to_a_held_out_target_is_not_in_the_profiles():
    def corrections(links):
        world, rng = World(links, shared_encoder()), np.random.default_rng(0)
        targets = np.array([page for page, title in enumerate(world.titles) if title != "Milk"])
        distances = {target: world.distances_to(target) for target in targets}
        leads = {target: world.meanings[[target]] for target in targets}
        return FirstStage(world, targets, distances, leads, rng).weights["corrections"]

    assert np.array_equal(corrections(LINKS), corrections(LINKS | {"Oak": ["Forest", "Cat", "Milk"]}))
    assert not np.array_equal(corrections(LINKS), corrections(LINKS | {"Oak": ["Forest", "Cat", "Dog"]}))


def test_the_recipe_repeats_itself_and_makes_weights_that_load():
    pytest.importorskip("torch", reason="needs the train extra")
    from evals.wikigame.train import train

    first, second = (train(LINKS, set(LINKS), seed=0) for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    scores = LinkRanker(first, shared_encoder()).scores({"target": {"title": "Oak"}, "page": "Cat"}, ["Dog"])
    assert np.isfinite(scores).all()


def test_clicks_are_averaged_over_won_games_only():
    paths = {"AZ": True, "ABCZ": True, "ABCDEFG": False}
    figures = summarise([GameResult("A", "Z", won, list(path), [1.0]) for path, won in paths.items()])
    assert (figures["won"], figures["win_rate"], figures["mean_clicks"]) == (2, 0.667, 2)


async def test_the_ranker_needs_fewer_clicks_than_plain_similarity(public_data):
    folder = public_data("wikispeedia")
    wiki, games = load_wikispeedia(folder), draw_series(folder, 40, bucket=TUNING_BUCKET)
    ranked = await play_all(wiki, load_model("local"), games)
    plain = await play_all(wiki, PlainEmbedding(), games)
    assert sum(result.won for result in ranked) >= 0.9 * len(games)
    assert sum(result.clicks for result in ranked) < 0.85 * sum(result.clicks for result in plain)
