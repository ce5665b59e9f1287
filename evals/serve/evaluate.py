"""How often a household instruction is read rightly: `python -m evals.serve.evaluate --data DIR`.

This is not a success rate, which needs the simulator.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from evals.serve import chores
from s1a.decisions.loading import load_model
from s1a.measure.intervals import wilson
from s1a.serve.embodied.chore import Skills, read_chore


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


async def measure(name: str, goals: list[chores.Labelled], actions: list[str]) -> dict[str, Any]:
    marks: dict[str, list[bool]] = defaultdict(list)
    async with load_model(name) as model:
        for goal in goals:
            chore = await read_chore(model, goal.instruction, Skills(actions))
            right = {"kind": chore is not None and chore.kind == goal.kind}
            for role, wanted in goal.cast.items():
                right[role] = chore is not None and role in chore.cast and chore.cast[role][0].name == wanted
            for part in ("kind", "thing", "place"):
                marks[part].append(right[part])
            marks["whole"].append(all(right.values()))
    return {
        part: {
            "right": sum(each),
            "n": len(each),
            "ci95": [round(edge, 3) for edge in wilson(sum(each), len(each))],
        }
        for part, each in marks.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds eb-alfred/, or alfworld/")
    parser.add_argument("--model", default="local")
    parser.add_argument("--development", action="store_true", help="use ALFWorld's unseen goals instead")
    options = parser.parse_args()
    if options.development:
        goals, actions = chores.alfworld_goals(options.data, "valid_unseen")[::2], chores.ACTIONS
    else:
        rows = _rows(options.data / "eb-alfred/instructions.jsonl")
        goals = [chores.from_task(row["instruction"].rstrip("."), row["task"].split("/")[0]) for row in rows]
        actions = [row["action_name"] for row in _rows(options.data / "eb-alfred/actions.jsonl")]
    print(json.dumps({name: asyncio.run(measure(name, goals, actions)) for name in (options.model, "rule")}))


if __name__ == "__main__":
    main()
