"""Gives the agent the walks' goals in Chromium, and reads from each site whether they were met.

    python -m evals.walks.run [APP ...] [--verbose]

The heads were trained on most of these applications and tuned on the rest, so this mainly finds faults.
"""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Sequence

from evals.software.run import described, run_agent
from evals.tasks.material import unmarked
from evals.walks.outcome import faults
from evals.walks.stage import Stage
from evals.walks.walk import App, app_names, load_app
from s1a import load_model
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError


async def try_walks(
    model: DecisionModel, app: App, only: Sequence[str], wording: int, *, verbose: bool
) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    async with Stage(app).opened() as stage:
        for at, (name, walk) in enumerate(app.walks.items()):
            if only and name not in only:
                continue
            goal = unmarked(walk.goals[(at + wording) % len(walk.goals)])[0]
            async with stage.browser(walk) as runtime:
                result = await run_agent(model, runtime, goal, stage.start_of(walk), [])
                found = (
                    ["it is refused"]
                    if walk.is_refused
                    else await faults(walk, runtime, app.origin, result.answer)
                )
            if result.status == "done":
                verdict = "false done" if found else "right"
            else:
                verdict = "right" if walk.is_refused else "failed" if found else "unsure"
            verdicts[verdict] += 1
            if verbose and verdict != "right":
                lines = [f"{app.name}/{name}, {verdict}: {goal}", result.reason, *found]
                lines += [f"wanted: {'; '.join(walk.steps)}", *map(described, result.steps)]
                print("\n    ".join(lines), flush=True)
    return verdicts


async def measure(arguments: argparse.Namespace) -> None:
    total: Counter[str] = Counter()
    async with load_model(arguments.model) as model:
        for app in map(load_app, arguments.apps or app_names()):
            verdicts = await try_walks(
                model, app, arguments.only, arguments.wording, verbose=arguments.verbose
            )
            print(f"{app.name}: {dict(verdicts)}", flush=True)
            total += verdicts
    print(f"all: {dict(total)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="*", metavar="APP")
    parser.add_argument("--only", nargs="+", default=[], metavar="WALK")
    parser.add_argument(
        "--wording", type=int, default=0, help="another number gives each walk another of its goals"
    )
    parser.add_argument("--model", default="local")
    parser.add_argument("--verbose", action="store_true", help="show each failure, step by step")
    try:
        asyncio.run(measure(parser.parse_args()))
    except S1aError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
