"""Plays the published series with the link ranker and its baselines, and prints the figures as JSON.

python -m evals.wikigame.evaluate --data DIR --folds FOLDER > evals/wikigame/results.json
"""

import argparse
import asyncio
import hashlib
import json
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evals.wikigame.baselines import PlainEmbedding, UnseenTitles
from evals.wikigame.splits import listed_games
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.player import POLICY, GameResult, Player, play_on_graph
from s1a.envs.wikigame.series import PUBLISHED_BUCKET, TUNING_BUCKET, Game, draw_series
from s1a.envs.wikigame.wikispeedia import load_wikispeedia
from s1a.errors import S1aError
from s1a.measure.intervals import mean_interval, wilson

MAX_CLICKS = 30


async def play_all(wiki: Wiki, model: DecisionModel, games: Sequence[Game]) -> list[GameResult]:
    return [
        await play_on_graph(
            wiki, Player(model, game.target, wiki.leads.get(game.target, "")), game.start, MAX_CLICKS
        )
        for game in games
    ]


def summarise(results: Sequence[GameResult]) -> dict[str, Any]:
    """Clicks cover won games only, so read them with the win rate."""
    clicks = [result.clicks for result in results if result.won]
    clicks_interval = mean_interval(clicks)
    return {
        "won": len(clicks),
        "win_rate": round(len(clicks) / len(results), 3),
        "win_rate_ci95": [round(end, 3) for end in wilson(len(clicks), len(results))],
        "mean_clicks": round(statistics.fmean(clicks), 2) if clicks else None,
        "mean_clicks_ci95": clicks_interval and [round(end, 2) for end in clicks_interval],
    }


async def evaluate(args: argparse.Namespace) -> dict[str, Any]:
    wiki = load_wikispeedia(args.data)
    if args.tuning:
        series = {"tuning": draw_series(args.data, args.limit, bucket=TUNING_BUCKET)}
    else:
        series = {"published": draw_series(args.data, args.limit, bucket=PUBLISHED_BUCKET)}
        if listed := listed_games(args.data):
            series["games.tsv"] = listed[: args.limit]
    models = {
        "random": load_model("random"),
        "word_overlap": load_model("rule"),
        "plain_embedding": PlainEmbedding(),
        "link_ranker": load_model("local"),
    }
    if args.folds:
        models["link_ranker_on_unseen_titles"] = UnseenTitles(args.folds)

    weights = models["link_ranker"].policies.get(POLICY).file("weights.npz").read_bytes()
    report: dict[str, Any] = {"weights_sha256": hashlib.sha256(weights).hexdigest(), "max_clicks": MAX_CLICKS}
    for name, games in series.items():
        players = {}
        for player, model in models.items():
            print(f"{name}: {player}", file=sys.stderr)
            players[player] = summarise(await play_all(wiki, model, games))
        targets = len({game.target for game in games})
        report[name] = {"games": len(games), "distinct_targets": targets, "players": players}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the Wikispeedia folder")
    parser.add_argument("--folds", type=Path, help="the folder that `train --folds` wrote")
    parser.add_argument("--limit", type=int, default=500, help="games in each series")
    parser.add_argument("--tuning", action="store_true", help="play the tuning targets and no others")
    print(json.dumps(asyncio.run(evaluate(parser.parse_args())), indent=2))


if __name__ == "__main__":
    try:
        main()
    except S1aError as error:
        sys.exit(str(error))
