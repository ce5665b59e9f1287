"""Measures the agent on MiniWoB++. A win is a raw reward of 1 from the page itself.

python -m evals.miniwob.run --out evals/miniwob/results.json
"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from evals.browse.evaluate import folder_site
from evals.miniwob import episodes
from s1a import BrowserRuntime, load_model
from s1a.agent.browsing import Browsing
from s1a.agent.run import Run, Setup
from s1a.loopback import serve
from s1a.measure.intervals import wilson
from s1a.rails.page import guard_for

_FIRST_TEST_SEED = 2000


async def play(setup: Setup, runtime: BrowserRuntime, site: str, task: str, seed: int) -> dict[str, Any]:
    goal = await episodes.start(runtime, site, task, seed)
    run, reward = Run(setup, runtime, goal), None
    while reward is None and (action := await run.next_action()):
        await run.perform(action)
        reward = await episodes.reward(runtime)
    result = await run.result()
    steps = [
        f"{step.tool[8:]} {[*step.arguments.values()][1:]}{'!' * bool(step.error)}" for step in result.steps
    ]
    return {"won": reward == 1, "goal": goal, "steps": steps, "end": reward if reward else result.reason}


async def measure(model: str, tasks: list[str], seeds: range, *, verbose: bool) -> dict[str, int]:
    wins = {}
    async with load_model(model) as decider:
        setup = Setup(model=decider, make_policy=Browsing, guard=guard_for(decider), timeout=60)
        with serve(folder_site(episodes.pages())) as site:
            async with BrowserRuntime(allow_origins=[site]) as runtime:
                for task in tasks:
                    games = [await play(setup, runtime, site, task, seed) for seed in seeds]
                    wins[task] = sum(game["won"] for game in games)
                    print(f"{task}: {wins[task]} of {len(games)}", flush=True)
                    for game in [game for game in games if verbose and not game["won"]][:2]:
                        print(
                            f"    {game['goal']}\n      {game['steps'][:9]}\n      {game['end']}", flush=True
                        )
    return wins


def summary(wins: dict[str, int], episodes_each: int) -> dict[str, Any]:
    groups = {
        "one screen": [task for task in wins if task in episodes.TASKS["one_screen"]],
        "all": list(wins),
    }
    figures = {}
    for name, tasks in groups.items():
        won, played = sum(wins[task] for task in tasks), episodes_each * len(tasks)
        if played:
            interval = [round(end, 3) for end in wilson(won, played)]
            figures[name] = {"tasks": len(tasks), "won": round(won / played, 3), "ci95": interval}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", help="default: all 61")
    parser.add_argument("--model", default="local")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--development", action="store_true", help="use other seeds, and show failures")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    tasks = arguments.tasks or [task for group in episodes.TASKS.values() for task in group]
    first = 0 if arguments.development else _FIRST_TEST_SEED
    seeds = range(first, first + arguments.seeds)
    wins = asyncio.run(measure(arguments.model, tasks, seeds, verbose=arguments.development))
    figures = {"model": arguments.model, "seeds": len(seeds), **summary(wins, len(seeds))}
    print(json.dumps(figures))
    if arguments.out:
        arguments.out.write_text(json.dumps(figures | {"wins": wins}, indent=1) + "\n")


if __name__ == "__main__":
    main()
