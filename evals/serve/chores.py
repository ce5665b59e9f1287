"""Training cases for `chore-kind`, `chore-object` and `chore-step`."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evals.phrases import read_phrases
from evals.serve.prompts import INVALID, WORKED, household_actions
from evals.serve.written import TEXTS, one_wording
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case
from s1a.serve.choosing import Ranked, spaced
from s1a.serve.embodied.chore import KIND, OBJECT, SLICED, TREATMENTS, Chore, Skills, object_question
from s1a.serve.embodied.progress import STEP, Progress, usual_step
from s1a.serve.embodied.prompt import Step

_LISTS = read_phrases(TEXTS / "chores.txt")
_WORDS = {
    group: {
        name: [spaced(name).lower(), *others]
        for name, *others in (line.split(", ") for line in _LISTS[group])
    }
    for group in ("carried", "places", "lamps")
}
_KINDS = {
    "pick_and_place_simple": "move",
    "pick_two_obj_and_place": "two",
    "pick_and_place_with_movable_recep": "contain",
    "look_at_obj_in_light": "examine",
    **{f"pick_{kind}_then_place_in_recep": kind for kind in TREATMENTS},
}
_OPTIONS_A_CASE = 18
ACTIONS = household_actions(list(_WORDS["carried"]), [*_WORDS["places"], *_WORDS["lamps"], "Faucet"])


class Labelled(NamedTuple):
    instruction: str
    kind: str
    cast: dict[str, str]
    group: str


def from_task(instruction: str, task: str) -> Labelled:
    """ALFRED names a task's folder TYPE-THING-CONTAINER-PLACE-SCENE."""
    kind, thing, container, place, _ = task.split("-")
    cast = {
        "thing": SLICED + thing.removesuffix("Sliced") if thing.endswith("Sliced") else thing,
        "place": place.removesuffix("Basin"),
    }
    return Labelled(
        instruction, _KINDS[kind], cast | ({} if container == "None" else {"container": container}), task
    )


def alfworld_goals(data: Path, split: str) -> list[Labelled]:
    games = map(json.loads, (data / "alfworld/games.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        from_task(" ".join(goal.split()).rstrip("."), game["path"].split("/")[2])
        for game in games
        if game["split"] == split
        for goal in game["human_goals"]
    ]


def written_goals(count: int, draw: random.Random) -> list[Labelled]:
    kinds = ["move", "move", "two", "contain", "contain", "examine", "other", *TREATMENTS]
    return [_written(kinds[at % len(kinds)], draw) for at in range(count)]


def _written(kind: str, draw: random.Random) -> Labelled:
    def said(group: str, name: str) -> str:
        own, *others = _WORDS[group][name]
        word = own if draw.random() < 0.45 else draw.choice(others)
        return f"{draw.choice(_LISTS['look'])} {word}" if draw.random() < 0.12 else word

    is_sliced = kind not in ("examine", "other") and draw.random() < (0.35 if kind in TREATMENTS else 0.15)
    thing = draw.choice(_LISTS["sliceable"] if is_sliced or draw.random() < 0.1 else list(_WORDS["carried"]))
    group = "lamps" if kind == "examine" else "places"
    place = draw.choice(list(_WORDS[group]))
    container = draw.choice([name for name in _LISTS["containers"] if name != thing])
    is_cut_first = is_sliced and kind in ("move", *TREATMENTS) and draw.random() < 0.35
    template = draw.choice(_LISTS["cutting" if is_cut_first else "treated" if kind in TREATMENTS else kind])
    if kind != "other":
        template = draw.choice(["", "", "", "", f"{draw.choice(_LISTS['before'])} "]) + template
        template += draw.choice(["", "", "", f" {draw.choice(_LISTS['after'])}"])
    whole = said("carried", thing)
    parts = {
        "whole": whole,
        "thing": draw.choice(_LISTS["sliced"]).replace("<it>", whole) if is_sliced else whole,
        "place": said(group, place),
        "container": said("carried", container),
        "other": said("places", draw.choice([name for name in _WORDS["places"] if name != place])),
        "small": said("carried", draw.choice([name for name in _WORDS["carried"] if name != thing])),
        "also": f"{draw.choice(_LISTS[f'{kind} do'])} it, and" if kind in TREATMENTS else "and",
    }
    text = re.sub(
        r"<(\w+)>",
        lambda slot: parts.get(slot[1]) or draw.choice(_LISTS.get(slot[1]) or _LISTS[f"{kind} {slot[1]}"]),
        one_wording(template, draw),
    )
    cast = {"thing": SLICED * is_sliced + thing, "place": place} | (
        {"container": container} if kind == "contain" else {}
    )
    return Labelled(re.sub(r" ([,.])", r"\1", text).capitalize(), kind, {} if kind == "other" else cast, text)


def kind_cases(goals: list[Labelled]) -> list[Case]:
    question = Policies().get(KIND).question()
    return [Case("", {"instruction": goal.instruction}, question, (goal.kind,), goal.group) for goal in goals]


def object_cases(goals: list[Labelled], draw: random.Random) -> Iterator[Case]:
    """Against the options that the instruction mentions, and a sample of the rest."""
    policy, skills = Policies().get(OBJECT), Skills(ACTIONS)
    for goal in goals:
        for role, right in goal.cast.items():
            state, options = object_question(goal.instruction, role, skills.fit_for(role, goal.kind))
            if right in options:
                names = sorted(
                    options, key=lambda name: (name != right, draw.random() - 0.7 * bool(options[name]))
                )
                names = draw.sample(names[:_OPTIONS_A_CASE], min(len(names), _OPTIONS_A_CASE))
                yield Case(
                    "", state, policy.question({name: options[name] for name in names}), (right,), goal.group
                )


def step_cases(episodes: int, draw: random.Random) -> list[Case]:
    """The distinct states of episodes in which the rule now and then strays or fails."""
    carried = ["Apple", "Apple_2", "Egg", "Knife", "Bowl"]
    places = [
        "CounterTop",
        "Cabinet",
        "Cabinet_2",
        "Fridge",
        "Microwave",
        "Sink",
        "Faucet",
        "DeskLamp",
        "Shelf",
    ]
    skills = Skills(household_actions(carried, places))
    seen: dict[str, tuple[dict[str, object], str]] = {}
    names = [
        f"find {role}"
        for role in ("thing", "container", "knife", "place", "appliance", "tap", "surface", "hider")
    ]
    names += ["pick up thing", "pick up container", "pick up knife", "open", "close", "turn on", "turn off"]
    question = Policies().get(STEP).question(dict.fromkeys([*names, "slice", "put down", "drop"]))
    for _ in range(episodes):
        kind = draw.choice(list(_KINDS.values()))
        cast = {
            "thing": [draw.choice(["Apple", SLICED + "Apple"]), "Egg"],
            "place": ["DeskLamp"]
            if kind == "examine"
            else draw.sample([*places[:2], *places[3:6], "Shelf"], 3),
            "knife": ["Knife"],
            "surface": ["CounterTop", "Shelf"],
            "container": ["Bowl"] * (kind == "contain"),
            "appliance": {"clean": ["Sink"], "heat": ["Microwave"], "cool": ["Fridge"]}.get(kind, []),
            "tap": ["Faucet"] * (kind == "clean"),
        }
        ranked = {role: [Ranked(name, draw.random()) for name in each] for role, each in cast.items()}
        progress = Progress(Chore(kind, ranked), skills)
        for _ in range(30):
            facts, steps = progress.facts(), progress.steps()
            if (usual := usual_step(facts)) not in steps:
                break
            seen[json.dumps(facts)] = facts, usual
            action = steps[usual if draw.random() > 0.12 else draw.choice(list(steps))]
            reason = draw.choice(["", "It is in the Fridge.", "It is in a Cabinet."])
            progress.note(Step(action, WORKED if draw.random() > 0.08 else f"{INVALID} {reason}"))
    return [Case("", facts, question, (usual,), key) for key, (facts, usual) in seen.items()]
