"""Training cases for `bot-command` and `argument`."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evals.serve.written import VALUES, Written, read_written
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case
from s1a.serve import arguments
from s1a.serve.candidates import Candidate, Request, Slot
from s1a.serve.choosing import NONE
from s1a.serve.completions import Function
from s1a.serve.mindcraft import bot
from s1a.serve.mindcraft.prompt import Command, Parameter, Scene
from s1a.serve.mindcraft.values import offers, request_for
from s1a.serve.tools.values import Form, result_values

_OPTIONS_A_CASE, _LEAST_CASES = 26, 12
_POLICIES = Policies()


def command_cases(data: Path, draw: random.Random) -> Iterator[Case]:
    policy, written = _POLICIES.get(bot.POLICY), read_written("commands.txt")
    commands = {each.name: each for each in written if each.abouts}
    rights: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in written:
        for source, template in each.templates:
            for _ in range(16 if source != "player" else max(9, 30 // len(each.templates))):
                text = each.request(template, draw)[0]
                rights[_wrapped(text, draw) if source == "player" else text, source].append(each.name)
    for text in VALUES["talk"]:
        rights[text, "player"] = rights[f"{text} andy", "player"] = [NONE]

    def case(text: str, source: str, options: dict[str, Any], right: Sequence[str]) -> Case:
        shuffled = dict(draw.sample(list(options.items()), len(options)))
        return Case("", bot.command_state(text, source), policy.question(shuffled), tuple(set(right)), text)

    # Tools of every other kind, so that a command which training never saw can still be matched.
    lines = (data / "toole/tools.jsonl").read_text(encoding="utf-8").splitlines()
    tools = {tool["name"]: tool["description"][:120] for tool in map(json.loads, lines) if not tool["unseen"]}
    with gzip.open(data / "toole/queries.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["split"] == "train" and len(row["query"]) < 80]
    queries = {row["tools"][0]: row["query"] for row in rows if row["tools"][0] in tools}
    others = [(name, tools[name], query) for name, query in queries.items()]
    for each in read_written("tools.txt"):
        others += [(each.name, each.abouts[0], each.request(each.templates[0][1], draw)[0]) for _ in range(4)]
    for (text, source), right in [
        *rights.items(),
        *[((bot.GOAL_MET, "goal"), rights[bot.GOAL_MET, "goal"])] * _LEAST_CASES,
    ]:
        names = [*right, *draw.sample(list(commands), _OPTIONS_A_CASE)]
        options = {name: _reworded(commands[name], draw) for name in names if name in commands}
        options |= {other: about for other, about, _ in draw.sample(others, 4)}
        is_goal = source == "player" and right != [NONE] and draw.random() < 0.1
        yield case(text, "goal" if is_goal else source, options, right)
    for name, about, text in others:
        options = {other: commands[other].abouts[0] for other in draw.sample(list(commands), 9)}
        options |= {other: said for other, said, _ in draw.sample(others, 6)}
        yield case(text, "player", options | {name: about}, [name])


def result_cases(draw: random.Random) -> Iterator[Case]:
    question = _POLICIES.get(bot.RESULT).question()
    for kind in read_written("results.txt"):
        for _, template in kind.templates:
            for text in dict.fromkeys(kind.request(template, draw)[0] for _ in range(25)):
                yield Case("", bot.result_state(text), question, (kind.name,), text)


async def argument_cases(model: DecisionModel, draw: random.Random) -> list[Case]:
    cases: list[Case | None] = []
    for tool in read_written("tools.txt"):
        for text, stated in [
            *_requests(tool, 36, draw),
            *((said, {}) for said in draw.sample(VALUES["talk"], 2)),
        ]:
            schema = tool.schema(is_described=draw.random() < 0.65)
            function = Function(name=tool.name, description=tool.abouts[0], parameters=schema)
            form = Form(function, text if draw.random() < 0.7 or text[-1] in "?." else f"{text}.")
            for slot in form.leaves:
                found, right = await form.offers(model, form.request, slot), stated.get(slot.name)
                if slot.kind == "text" and draw.random() < 0.25:
                    is_there = draw.random() < 0.6
                    found += result_values(slot, [json.dumps({slot.name if is_there else "ok": "R-17"})])
                    right = "R-17" if is_there and right is None and slot.required else right
                cases.append(_case(form.request, slot, found, right, draw))
    things = [entry.rpartition("=")[2] for name in ("block", "item", "mob") for entry in VALUES[name]]
    for each in read_written("commands.txt"):
        command = Command(
            each.name, "".join(each.abouts[-1:]), [Parameter(*one[:3]) for one in each.parameters]
        )
        for text, stated in _requests(each, 40, draw) if each.parameters else ():
            is_whole = each.parameters[0].values == "whole"
            request = request_for(command, text if is_whole else _wrapped(text, draw))
            named = [value for value in stated.values() if value in things]
            is_implied = any(value.replace("_", " ") not in text.replace("_", " ") for value in named)
            others = [thing for thing in things if not any(thing[-3:] == value[-3:] for value in named)]
            seen = draw.sample(others, draw.choice([0, 2, 3, 6])) + named * (draw.random() < 0.5)
            if is_implied and named[0] not in seen:  # "wood", with no log in sight, can only be tried as said
                stated[each.parameters[0].name], seen = text.split()[-1].removesuffix("s"), []
            scene = Scene({}, "", [], [], seen, ["zed", *draw.sample(VALUES["player"], 3)])
            for slot, parameter in zip(request.slots, each.parameters, strict=True):
                usual = "zed" if parameter.usual == "speaker" else int(parameter.usual or 0) or None
                found = await offers(model, request, slot, scene)
                cases.append(_case(request, slot, found, stated.get(slot.name, usual), draw))
    return [case for case in cases if case]


def _requests(tool: Written, count: int, draw: random.Random) -> Iterator[tuple[str, dict[str, Any]]]:
    templates = [template for _, template in tool.templates]
    for at in range(max(count // 2, min(count * 3, 9 * len(templates)))):
        yield tool.request(templates[at % len(templates)], draw)


def _reworded(command: Written, draw: random.Random) -> str:
    """The game's own descriptions differ from ours, so the head must not lean on these."""
    said = draw.choice(command.abouts).split()
    return " ".join(draw.choice([said, said, said, said[:3], said[1:], said[2:], said[::2]]))


def _wrapped(text: str, draw: random.Random) -> str:
    return draw.choice(VALUES["wrapping"]).replace("<>", text)


def _case(
    request: Request, slot: Slot, found: Sequence[Candidate], right: Any, draw: random.Random
) -> Case | None:
    """Without the request or the values, so that the head learns from the facts alone."""
    state, options = arguments.argument_question(request, slot, found)
    names = [name for name, each in arguments.named(found).items() if each.value == right]
    if not found or (right is not None and not names):
        return None
    order = draw.sample(list(options), len(options))
    shown = {name: "value" + " " * at for at, name in enumerate(order)}  # these all read alike
    question = _POLICIES.get(arguments.POLICY).question({shown[name]: options[name] for name in order})
    rights = tuple(shown[name] for name in names or [arguments.LEAVE])
    return Case("", {"parameter": state["parameter"]}, question, rights, request.tool)
