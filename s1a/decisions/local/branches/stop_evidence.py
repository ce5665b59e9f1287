"""What the `stop` head weighs: each part of the goal, against the step that comes nearest to doing it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from s1a.decisions.local.branches.step_reader import (
    DEEDS,
    OUTCOMES,
    Move,
    StepReader,
    plain,
    share,
    terms,
    without_keys,
)
from s1a.decisions.local.encoder import Vectors
from s1a.decisions.text import words

_STEPS_READ, _MOST_PARTS, _WORDS_READ, _VERB_WORDS, _STEM = 12, 10, 50, 4, 5
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.{1,200}?)\1(?!\w)""")
_JOINT = re.compile(r"[.;?!,:]\s+|\n|\s(?:and|then|after that|afterwards|plus|as well as)\s", re.IGNORECASE)
_LITERAL = re.compile(r"(?<![.?!] )(?<=\s)[A-Z]\w+|[^\s\d]{0,40}\d\S*|\w{1,40}[./@_]\w\S*")
_ASKS_FOR_NUMBER = re.compile(r"\b(?:how (?:many|much|long)|count|number of|total|average|sum)\b", re.I)
# Between these, the likeness of two words goes from chance to sameness.
_UNLIKE, _ALIKE = 0.35, 0.75


@dataclass(frozen=True)
class _Step:
    outcome: Mapping[str, float]
    deed: Mapping[str, float]
    asked: tuple[str, ...]
    told: tuple[str, ...]
    meanings: Vectors
    """Of the action and of the result."""

    @property
    def worked(self) -> float:
        return self.outcome["content"] + self.outcome["done"] + self.outcome["chatter"]

    @property
    def changed(self) -> float:
        return self.worked * max(self.deed["write"], self.outcome["done"])


def stop_evidence(state: Mapping[str, Any], reader: StepReader) -> dict[str, float]:
    goal = str(state["goal"])[:2000]
    moves = [Move.of(entry) for entry in state["steps"][-_STEPS_READ:]] or [Move("", None)]
    steps = [_step(move, reader) for move in moves]
    parts = [_part(text, steps, reader) for text in parts_of(goal)]
    wanted = [part for part in parts if part["aside"] < 0.5] or parts
    changes = [part for part in wanted if part["do"] > 0.5]
    literals = set(terms(" ".join([*_LITERAL.findall(goal), *(each[1] for each in _QUOTED.findall(goal))])))
    worked, changed = [it for it in steps if it.worked > 0.5], [it for it in steps if it.changed > 0.5]
    last, result = steps[-1], moves[-1].result or ""
    evidence = {
        "parts": len(wanted),
        "changes wanted": len(changes),
        "changes short": len(changes) - len({step.asked for step in changed}),
        "parts sharing a step": len(wanted) - len({part["place"] for part in wanted}),
        "changes sharing a step": len(changes) - len({part["place"] for part in changes}),
        "mean fit": float(np.mean([part["fit"] for part in wanted])),
        "literals met": share(literals, _said(worked)),
        "literals missing": len(literals - _said(worked)),
        "literals changed": share(literals, _said(changed)) if changes else 1,
        "literals in last": share(literals, _said([last])),
        "goal covered": _cover(terms(goal), [word for it in worked for word in it.asked + it.told], reader),
        "goal in last action": _cover(terms(goal), last.asked, reader),
        "last action in goal": _cover(last.asked, terms(goal), reader),
        "wants number": float(bool(_ASKS_FOR_NUMBER.search(goal))),
        "numbers told": sum(word.isdigit() for word in last.told) / (len(last.told) or 1),
        "news": math.log1p(len(set(last.told) - set(last.asked) - set(terms(goal)))),
        "is silent": float(not result.strip()),
        **{f"last {name}": last.outcome[name] for name in OUTCOMES},
        **{f"last {name}": last.deed[name] for name in DEEDS},
    }
    chosen = {"weakest": min(wanted, key=lambda part: part["fit"]), "final": wanted[-1]}
    for title, part in chosen.items():
        evidence |= {f"{title} {name}": value for name, value in part.items() if name != "place"}
    return evidence


def parts_of(goal: str) -> list[str]:
    """Cut at stops and conjunctions, but not inside quotation marks."""
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), goal)
    cuts = [0, *(at for joint in _JOINT.finditer(masked) for at in joint.span()), len(goal)]
    parts = [goal[start:end].strip(" .?!") for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    parts = [part for part in parts if terms(part)] or [goal]
    return [*parts[:-1][: _MOST_PARTS - 1], parts[-1]]


def _step(move: Move, reader: StepReader) -> _Step:
    meanings = reader.sketch([plain(without_keys(move.action)), plain(move.result or "")])
    deed = reader.read("action", move.action).kinds
    return _Step(reader.outcome(move), deed, terms(move.action), terms(move.result or ""), meanings)


def _part(text: str, steps: Sequence[_Step], reader: StepReader) -> dict[str, float]:
    kinds, said, meaning = reader.read("request", text).kinds, terms(text), reader.sketch([text])[0]
    literals = set(terms(" ".join(_LITERAL.findall(f" {text[:1].lower()}{text[1:]}"))))
    matches = []
    for place, step in enumerate(steps):
        match = {
            "cover": _cover(said, step.asked[:_WORDS_READ] + step.told, reader),
            "cover by action": _cover(said, step.asked, reader),
            "cover by result": _cover(said, step.told, reader),
            "verb": _cover(said[:1], step.asked[:_VERB_WORDS] + step.told[:_VERB_WORDS], reader),
            "action likeness": float(step.meanings[0] @ meaning),
            "result likeness": float(step.meanings[1] @ meaning),
            "literals": share(literals, _said([step])),
            "worked": step.worked,
            "changed": step.changed,
            "prepared": step.deed["prepare"],
            "is last": float(place == len(steps) - 1),
            "place": place,
        }
        able = kinds["do"] * step.changed + (1 - kinds["do"]) * step.worked * (1 - step.deed["prepare"] / 2)
        likeness = max(match["action likeness"], match["result likeness"])
        nearness = (2 * match["cover"] + likeness + kinds["do"] * match["verb"]) / (3 + kinds["do"])
        matches.append(match | {"fit": able * nearness})
    best = max(reversed(matches), key=lambda match: match["fit"])
    return {**best, "do": kinds["do"], "aside": kinds["aside"], "words": min(len(words(text)), 8)}


def _said(steps: Sequence[_Step]) -> set[str]:
    return {word for step in steps for word in step.asked + step.told}


def _cover(wanted: Sequence[str], offered: Sequence[str], reader: StepReader) -> float:
    """How much of one text's words the other has, or has words like. A number must be the same."""
    if not wanted or not offered:
        return 0.0
    wanted, stems = wanted[:_WORDS_READ], {word[:_STEM] if word.isalpha() else word for word in offered}
    missing = [word for word in wanted if (word[:_STEM] if word.isalpha() else word) not in stems]
    sought = [word for word in missing if word.isalpha()]
    known = [word for word in offered if word.isalpha()][:_WORDS_READ]
    likeness = (reader.sketch(sought) @ reader.sketch(known).T).max(axis=1, initial=0)
    near = ((likeness - _UNLIKE) / (_ALIKE - _UNLIKE)).clip(0, 1).sum()
    return float(len(wanted) - len(missing) + near) / len(wanted)
