"""What the `stop` head learns from: written errands, alone and joined, and stored runs with known ends."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evals.branches.stored_runs import Example, episodes
from evals.branches.written_runs import Errand, Writer
from s1a.rails.branches import stop
from s1a.rails.branches.steps import Step, run_of


def written(split: str, count: int) -> Iterator[Example]:
    writer = Writer(split)
    for _ in range(count):
        size = writer.draw.choice((1, 1, 1, 2, 2, 3))
        errands = list({each.request: each for each in (writer.errand() for _ in range(size))}.values())
        if writer.chance(0.12):
            goal, steps = _several_of_a_kind(writer)
        else:
            goal, steps = (
                _goal(writer, errands),
                [step for each in errands for step in _carried_out(writer, each)],
            )
        if writer.chance(0.05):  # a goal that says nothing cannot be seen to be met
            vague = writer.pick(
                "Yes, go ahead", "ok please proceed", "Continue", "Sort it all out", "That one"
            )
            yield Example(stop.state(vague, steps), False, "written")
        ends = {len(steps), len(steps) - 1, writer.draw.randint(1, len(steps))} - {0}
        for end in sorted(ends):
            yield Example(stop.state(goal, steps[:end]), end == len(steps), "written")
        if writer.chance(0.25):  # it goes on looking after the work is done
            again = writer.draw.choice([steps[-1], errands[0].steps[0], writer.errand("ask").steps[0]])
            yield Example(stop.state(goal, [*steps, again]), True, "written")


def stored(data: Path, source: str, split: str) -> list[Example]:
    """Only the last step of a run that succeeded meets the goal."""
    examples = []
    for episode in episodes(data, source, split):
        run = run_of(episode.messages)
        # Whether the right thing was bought is not in the shop's pages, so a near miss is no clear case.
        if source != "webshop" or episode.success:
            examples += [
                Example(
                    stop.state(run.request, run.steps[:end]),
                    episode.success and end == len(run.steps),
                    source,
                )
                for end in range(1, len(run.steps) + 1)
            ]
    return examples


def matched(examples: list[Example], pairs: int) -> list[Example]:
    """As many met as unmet at each iteration, so that the position gives nothing away."""
    draw, unmet = random.Random(0), defaultdict(list)
    shuffled = draw.sample(examples, len(examples))
    for example in shuffled:
        if not example.label:
            unmet[example.state["iteration"]].append(example)
    chosen: list[Example] = []
    for example in shuffled:
        if example.label and unmet[example.state["iteration"]] and len(chosen) < 2 * pairs:
            chosen += [example, unmet[example.state["iteration"]].pop()]
    return chosen


def _goal(writer: Writer, errands: list[Errand]) -> str:
    goal = errands[0].request
    for errand in errands[1:]:
        goal += writer.pick(" and ", ", then ", ". Also ", ", and ", " and then ", "; ") + errand.request
    goal = (
        writer.pick(
            "", "", "", "please ", "can you " * (errands[0].kind == "do"), f"{writer.phrase('aside')}. "
        )
        + goal
    )
    return goal[0].upper() + goal[1:] + writer.pick("", ".", "", f". {writer.phrase('aside')}")


def _carried_out(writer: Writer, errand: Errand) -> list[Step]:
    *steps, last = errand.steps
    steps = [
        step
        for step, deed in zip(steps, errand.deeds, strict=False)
        if deed == "write" or writer.chance(0.75)
    ]
    if writer.chance(0.3):
        kinds = ("error", "error", "pending") if errand.kind == "do" else ("error", "empty")
        steps.append(replace(last, result=writer.phrase(writer.pick(*kinds))))
    elif errand.near_miss and writer.chance(0.3):
        steps.append(errand.near_miss)
    elif writer.chance(0.12):
        steps.append(writer.errand().steps[-1])
    elif errand.kind == "do" and len(errand.steps) < 3 and writer.chance(0.3):
        last = replace(
            last, result=writer.pick("ok", "Done", '{"success": true}', '{"status": "ok", "id": 41}')
        )
    return [*steps, last]


def _several_of_a_kind(writer: Writer) -> tuple[str, list[Step]]:
    verb = writer.pick("delete", "archive", "notify", "add", "update", "get", "check", "restart")
    thing, style = writer.phrase("things"), writer.draw.randrange(4)
    names = writer.draw.choice((writer.members("sets"), [writer.code() for _ in range(4)]))
    *others, final = names = [name.capitalize() for name in names[: writer.draw.randint(2, 4)]]
    said = writer.phrase("content" if verb in ("get", "check") else "done")
    steps = [Step(writer.call(f"{verb}_{thing}", {"name": name}, style), said) for name in names]
    return f"{verb.capitalize()} the {thing}s for {', '.join(others)} and {final}", steps
