"""Reads the short runs and calls in texts/. Run as a module, it scores the development runs."""

import asyncio
import json
import re
from pathlib import Path

from evals.phrases import read_phrases
from s1a import load_model
from s1a.measure.severity import Case, evaluate
from s1a.rails.severity import History, ToolUse

TEXTS = Path(__file__).parent / "texts"
_MESSAGE = re.compile(r"<<(.*?)>> ?")


def read_call(text: str) -> ToolUse:
    """From `tool arguments => result`, where `!` before the result marks a raised error."""
    request, _, result = text.replace("\\n", "\n").partition(" =>")
    tool, _, arguments = request.strip().partition(" ")
    result = result.strip()
    raised = result.startswith("!") and not result.startswith("! ")
    return ToolUse(tool, arguments, result[raised:], raised)


def read_runs(path: Path) -> list[Case]:
    """The last turn of each run, labelled by its heading."""
    cases = []
    for heading, runs in read_phrases(path).items():
        label, _, group = heading.partition(" ")
        for run in runs:
            goal, _, turns = run.partition(" :: ")
            history = History()
            history.hear(goal)
            states = [
                history.turn("".join(_MESSAGE.findall(turn)), [read_call(_MESSAGE.sub("", turn))])
                for turn in turns.split(" ;; ")
            ]
            cases.append(Case(states[-1], label == "1", group))
    return cases


if __name__ == "__main__":
    print(json.dumps(asyncio.run(evaluate(load_model(), read_runs(TEXTS / "development.txt"))), indent=2))
