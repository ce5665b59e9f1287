"""Measures `pick` on AutoWebBench's English steps (Lai and others, 2024), which nothing was trained on.

    python -m evals.autowebbench.run --data DIR

A step is right when the likeliest move is on the recorded element. "None of these" is not an answer here.
"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from evals.autowebbench.pages import SPLITS, Case, load_cases
from s1a import DecisionModel, load_model
from s1a.agent.journal import Journal
from s1a.agent.values import assign_values
from s1a.agent.view import view_of
from s1a.decisions.text import words
from s1a.measure.intervals import wilson
from s1a.measure.rules import register_rules


async def picked(model: DecisionModel, case: Case) -> str | None:
    journal = Journal(case.task, {})
    journal.saw(view_of(case.observation, case.task, None))
    for past in case.history:
        step = {"do": "type", "value": past.value} if past.value else {"do": "click"}
        journal.steps += [step | {"name": past.element, "effect": "changed the page"}] * bool(past.element)
    options = journal.options(await assign_values(model, journal, ()))
    refs = {name: move.widget.control.ref for name, (move, _) in options.items() if move.widget}
    if not refs:
        return None
    question = model.policies.get("pick").question({name: options[name][1] for name in refs})
    answers = await model.decide(journal.state(), {"pick": question})
    return refs[max(refs, key=answers["pick"].probabilities.__getitem__)]


def by_overlap(case: Case) -> str:
    wanted = set(words(case.task))
    shares = {
        c.ref: len(wanted & set(own := words(c.name))) / (len(own) + 1) for c in case.observation.controls
    }
    return max(shares, key=shares.__getitem__)


def figure(right: list[bool]) -> dict[str, Any]:
    return {
        "top_1": round(sum(right) / len(right), 3),
        "ci95": [round(end, 3) for end in wilson(sum(right), len(right))],
    }


async def measure(name: str, cases: list[Case]) -> dict[str, Any]:
    register_rules()
    async with load_model(name) as model:
        right = [await picked(model, case) == case.ref for case in cases]
    overlap = [by_overlap(case) == case.ref for case in cases]
    return {"steps": len(cases), name: figure(right), "word overlap": figure(overlap)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=SPLITS, help="default: both")
    parser.add_argument("--model", default="local")
    arguments = parser.parse_args()
    cases = load_cases(arguments.data, (arguments.split,) if arguments.split else SPLITS)
    print(json.dumps(asyncio.run(measure(arguments.model, cases))))


if __name__ == "__main__":
    main()
