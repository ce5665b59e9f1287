"""Plays the published series in Chromium with the guard on, and compares each path with the graph's.

    python -m evals.wikigame.in_browser --data DIR

The first pass starts with an empty cache of vectors, and the second finds it warm. The last goes through
`create_browser_agent`.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from typing import Any

from s1a import BrowserRuntime, load_model
from s1a.agent.run_log import RunLog
from s1a.envs.wikigame.board import choose_games, open_board
from s1a.envs.wikigame.local_site import LocalWiki
from s1a.envs.wikigame.match import Match
from s1a.rails.page import guard_for


async def measure(data: str, games: int, agent_games: int) -> dict[str, Any]:
    model = load_model("local")
    match = Match(model, guard_for(model), RunLog("wikigame", model=model.name), 30, lambda page, move: None)
    figures: dict[str, Any] = {}
    async with open_board(data, None) as board, BrowserRuntime() as runtime:
        assert isinstance(board.site, LocalWiki)
        pairs = await choose_games(board, None, games, seed=0)
        paths = {}
        for name, harness, count in [
            ("cold", "direct", games),
            ("warm", "direct", games),
            ("agent", "jiuwen", agent_games),
        ]:
            started = time.perf_counter()
            played = [await match.in_browser(board.site, runtime, harness, *pair) for pair in pairs[:count]]
            times = [ms for game in played for ms in game.decision_ms]
            paths[name] = [game.path for game in played]
            figures[name] = {
                "games": len(played),
                "median_decision_ms": round(statistics.median(times), 2),
                "p95_decision_ms": round(statistics.quantiles(times, n=20)[-1], 2),
                "ms_a_click": round(
                    (time.perf_counter() - started) * 1000 / sum(game.clicks for game in played)
                ),
            }
        unguarded = Match(model, None, match.log, match.max_clicks, match.on_move)
        on_graph = [(await unguarded.on_graph(board.site.wiki, *pair)).path for pair in pairs]
    for name, played_paths in paths.items():
        figures[name]["same_path_as_graph"] = sum(map(list.__eq__, played_paths, on_graph))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {**figures, "peak_python_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--agent-games", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["S1A_CACHE"]:
        figures = asyncio.run(measure(arguments.data, arguments.games, arguments.agent_games))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
