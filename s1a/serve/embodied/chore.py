"""Asks what a household instruction wants: the kind of chore, and which object plays each part in it."""

import asyncio
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import stems
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.serve.choosing import Ranking, rank, spaced

KIND, OBJECT = "chore-kind", "chore-object"
SLICED = "sliced "
TREATMENTS = ("clean", "heat", "cool")

_ACTION = re.compile(
    r"(find|pick up|open|close|turn on|turn off|slice) (?:an? |the )?(.+)|(put down|drop)\b.*"
)
_INSTANCE = re.compile(r"_\d+$")
_LEADS_TO = ("to", "into", "onto", "on", "in", "inside")
_BORDERS = {*_LEADS_TO, "from", "with", "by", "near", "under", "behind", "next", "and", "then", "that", "of"}
_TOOLS = {
    "clean": "a sink to wash in",
    "heat": "a microwave to heat in",
    "cool": "a fridge to chill in",
    "tap": "a faucet for water",
    "knife": "a knife to slice with",
    "surface": "a counter top",
}
_KEYWORDS = {
    "examine": "examine lamp light",
    "clean": "clean wash rinse",
    "heat": "heat cook warm hot",
    "cool": "cool cold chill",
    "two": "two both",
    "contain": "with",
}


def parts_of(action: str) -> tuple[str, str]:
    """Its verb and its object, each of which may be empty."""
    found = _ACTION.fullmatch(action)
    return (found[1] or found[3], found[2] or "") if found else ("", "")


def kind_of(name: str) -> str:
    """Cabinet, for Cabinet_2."""
    return _INSTANCE.sub("", name)


class Skills:
    """The listed actions by verb and object."""

    def __init__(self, actions: Iterable[str]) -> None:
        self._actions = {parts_of(action): action for action in actions}

    def action(self, verb: str, name: str) -> str | None:
        return self._actions.get((verb, name)) or self._actions.get((verb, kind_of(name)))

    def kinds(self, verb: str) -> list[str]:
        return list(dict.fromkeys(kind_of(name) for known, name in self._actions if known == verb))

    def instances(self, kind: str) -> list[str]:
        return [name for verb, name in self._actions if verb == "find" and kind_of(name) == kind]

    def fit_for(self, role: str, kind: str) -> list[str]:
        """The kinds of object that the list allows in a part."""
        carried = self.kinds("pick up")
        if role in ("thing", "container", "knife"):
            return carried + [SLICED + name for name in self.kinds("slice") if role == "thing"]
        if role == "tap" or kind == "examine":
            return self.kinds("turn on")
        return [name for name in self.kinds("find") if name not in carried or self.action("open", name)]


@dataclass(frozen=True)
class Chore:
    kind: str
    cast: Mapping[str, Ranking]
    """For each part, such as `thing` or `place`, the kinds of object that may play it."""


async def read_chore(model: DecisionModel, instruction: str, skills: Skills) -> Chore | None:
    """None if the instruction is no chore, or the actions are not a household's."""
    if not (skills.kinds("find") and skills.kinds("pick up")):
        return None
    kind = (await rank(model, KIND, {"instruction": instruction}))[0].name
    if kind == "other":
        return None

    async def cast(role: str) -> Ranking:
        if not (names := skills.fit_for(role, kind)):
            return []
        if wanted := _TOOLS.get(kind if role == "appliance" else role):
            return await rank(model, "tool-rerank", {"query": wanted}, dict.fromkeys(names))
        return await rank(model, OBJECT, *object_question(instruction, role, names))

    needed = {"container": kind == "contain", "appliance": kind in TREATMENTS, "tap": kind == "clean"}
    roles = ["thing", "place", "knife", "surface", *(role for role in needed if needed[role])]
    chore = Chore(kind, dict(zip(roles, await asyncio.gather(*map(cast, roles)), strict=True)))
    return chore if all(chore.cast[role] for role in roles if role != "knife") else None


def object_question(
    instruction: str, role: str, names: Iterable[str]
) -> tuple[dict[str, str], dict[str, Any]]:
    """The state, and each option with how the instruction mentions it."""
    said, stemmed = words(instruction), stems(instruction)
    options = {name: _mention(name, role, said, stemmed) for name in names}
    return {"instruction": instruction, "role": role, "phrase": _phrase(said, role)}, options


def _phrase(said: list[str], role: str) -> str:
    """The words in which that part is most often named."""
    borders = [at for at, word in enumerate(said) if word in _BORDERS - {"of"} and at > 1]
    if role != "place":
        return " ".join(said[: min(borders, default=len(said))])
    leads = [at for at in borders if said[at] in _LEADS_TO and said[at - 1] != "next"]
    leads = [at for at in leads if not {"it", "left", "right", "front"} & set(said[at + 1 : at + 3])] or leads
    start = max(leads, default=-1) + 1
    return " ".join(said[start : min((at for at in borders if at > start), default=len(said))])


def _mention(name: str, role: str, said: list[str], stemmed: tuple[str, ...]) -> dict[str, Any]:
    own = stems(spaced(name.removeprefix(SLICED)))
    joined = stems(name.removeprefix(SLICED))[:1]
    places = [at for at, stem in enumerate(stemmed) if stem in (*own[-1:], *joined)]
    facts: dict[str, Any] = {}
    if name.startswith(SLICED):
        facts["sliced, as said" if {"slic", "cut", "piec", "chop"} & set(stemmed) else "sliced"] = True
    if not places:
        return facts | ({"partly named": True} if set(own) & set(stemmed) else {})
    at = places[-1 if role == "place" else 0]
    before = [word for word in said[:at] if word in _BORDERS]
    after = next((word for word in said[at + 1 : at + 2] if word in _BORDERS), "other")
    later = sum(word in _LEADS_TO for word in said[at:])
    return facts | {
        "named" if set(own) <= set(stemmed) or stemmed[at] in joined else "named by its last word": True,
        f"as {role}, after {before[-1] if before else 'the verb'}": True,
        f"as {role}, before {after}": True,
        f"as {role}, {min(later, 2)} places follow": True,
    }


@register_rule(KIND)
def kind_by_keyword(state: Any, question: Question) -> str:
    said = set(stems(state["instruction"]))
    return next((kind for kind, cues in _KEYWORDS.items() if said & set(stems(cues))), "move")


@register_rule(OBJECT)
def first_or_last_named(state: Any, question: Question) -> str:
    """A thing is the first object that is named, and any other part the last."""
    text = "".join(words(state["instruction"]))
    named = [
        (text.find(key), -len(key), name)
        for name in question.outcomes
        if (key := "".join(words(name))) in text
    ]
    if not named:
        return question.outcomes[0]
    if state["role"] == "thing":
        return min(named)[2]
    return max(named, key=lambda each: (each[0] - each[1], -each[1]))[2]
