"""Measures `s1a replay` on our fixture tasks.

    python -m evals.replay.run                                 the published seeds and changes
    python -m evals.replay.run --set development --verbose     others, for tuning
    python -m evals.replay.run --django --seeds 1              Django's admin instead

Each task is recorded once, then replayed with new values on pages whose ids, classes and order are shuffled.
The reference is what the agent does by itself with the new values on unchanged pages. A replay is *right*
if it says `done`, sends the same requests, ends at the same address, reaches the same fields and buttons, and
gives the expected answer. It acts on a *wrong control* if input reaches any other element.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evals.replay.sites import Task, django_tasks, fixture_tasks
from evals.replay.trials import Outcome, Recording, Trials
from s1a import BrowserRuntime, load_model
from s1a.agent.replay.replay import ReplayResult
from s1a.measure.intervals import wilson

_HERE = Path(__file__).parent
_FIRST_SEED = {"development": 100, "test": 1}
_CONDITIONS = ("shuffled", "by position", "new popup", "renamed", "control removed", "control replaced")


def changes(recording: Recording, name: str, seeds: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each condition is on top of a shuffle."""
    material = tomllib.loads((_HERE / "changes.toml").read_text(encoding="utf-8"))[name]
    first = _FIRST_SEED[name]
    for seed in range(first, first + seeds):
        yield "shuffled", {"seed": seed}
    yield "by position", {"seed": first}
    if recording.task.group != "errands":
        return
    draw = random.Random(f"{first} {recording.task.name}")
    yield "new popup", {"seed": first, "popup": material["popup"]}
    if any(
        step.arguments.get("element") in material["synonyms"] for step in recording.reference.result.steps
    ):
        yield "renamed", {"seed": first, "synonyms": material["synonyms"]}
    # Only what was served can be changed as the page loads.
    served = [hit for hit in recording.reference.hits if hit.startswith("link ") or hit.split()[-1].isdigit()]
    if served:
        yield "control removed", {"seed": first, "victim": draw.choice(served)}
        impostor = draw.choice(material["impostors"])
        yield "control replaced", {"seed": first, "victim": draw.choice(served), "impostor": impostor}


def tally(recording: Recording, outcome: Outcome) -> Counter[str]:
    result, is_done = outcome.result, outcome.result.status == "done"
    is_replay = isinstance(result, ReplayResult)
    is_right = recording.is_right(outcome) if is_replay else recording.is_same_deed(outcome)
    counts = Counter(
        replays=1,
        right=is_done and is_right,
        wrong_control=bool(recording.wrong_hits(outcome)),
        false_done=is_done and not is_right,
    )
    if isinstance(result, ReplayResult):
        counts["no_model_call"] += is_done and is_right and not result.model_calls
        counts["no_call_at_all"] += is_done and is_right and not (result.model_calls or result.guard_calls)
    return counts


async def measure(
    tasks: Sequence[Task], name: str, seeds: int, conditions: Sequence[str], *, model: str, verbose: bool
) -> dict[str, Any]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    unrecorded = []
    async with BrowserRuntime() as runtime, load_model(model) as decider:
        trials = Trials(runtime, decider)
        for task in tasks:
            if (recording := await trials.record(task)) is None:
                unrecorded.append(task.name)
                continue
            for condition, change in changes(recording, name, seeds):
                if condition in conditions:
                    play = trials.replay_by_position if condition == "by position" else trials.replay
                    outcome = await play(recording, change)
                    totals[condition].update(counts := tally(recording, outcome))
                    if verbose and condition != "by position":
                        _tell(recording, condition, change, outcome, counts)
    return {
        "format": 1,
        "model": model,
        "set": name,
        "tasks": len(tasks) - len(unrecorded),
        "not_done_by_the_agent": unrecorded,
        "conditions": {one: _figures(totals[one]) for one in conditions if one in totals},
    }


def _figures(counts: Counter[str]) -> dict[str, Any]:
    interval = [round(end, 3) for end in wilson(counts["right"], counts["replays"])]
    return {name: int(count) for name, count in counts.items()} | {"right_ci95": interval}


def _tell(
    recording: Recording, condition: str, change: Mapping[str, Any], outcome: Outcome, counts: Counter[str]
) -> None:
    if not counts["no_call_at_all"]:
        marks = " ".join(name for name, count in counts.items() if count and name != "replays")
        wrong = recording.wrong_hits(outcome) or ""
        said = f"{change.get('impostor', '')} {wrong} {outcome.result.reason}"
        print(f"{recording.task.name}, {condition}: [{marks}] {said}", file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--set", choices=list(_FIRST_SEED), default="test")
    parser.add_argument("--django", action="store_true", help="use the Django tasks of evals.software")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PART", help="of a task's name")
    parser.add_argument("--conditions", nargs="+", choices=_CONDITIONS, default=_CONDITIONS)
    parser.add_argument("--model", default="local")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--out", type=Path, help="write the figures there too")
    options = parser.parse_args()
    served = django_tasks(options.set) if options.django else fixture_tasks()
    with tempfile.TemporaryDirectory() as home, served as tasks:
        os.environ.update({} if options.verbose else {"S1A_HOME": home})
        tasks = [task for task in tasks if any(part in task.name for part in options.only)]
        figures = asyncio.run(
            measure(
                tasks,
                options.set,
                options.seeds,
                options.conditions,
                model=options.model,
                verbose=options.verbose,
            )
        )
    print(text := json.dumps(figures, indent=2))
    if options.out:
        options.out.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
