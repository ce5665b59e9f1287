"""A command's typed arguments: what each could be, and how the game wants it written."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.decisions.text import words
from s1a.serve.arguments import fill, listed
from s1a.serve.candidates import Candidate, Request, Slot
from s1a.serve.choosing import spaced
from s1a.serve.mindcraft.prompt import Command, Scene

_BUCKETS = (1, 2, 3, 4, 8, 16, 32, 64, 128)
_RANGE = range(32, 512)
_THINGS = {"block", "blocks", "item", "recipe", "entity", "mob", "mode"}
_PLURAL = re.compile(r"(?<=ch|sh|to)es$|(?<=x)es$|(?<!s)s$")


def request_for(command: Command, text: str) -> Request:
    kinds: dict[str, Any] = {
        "number": "number",
        "int": "number",
        "float": "number",
        "bool": "flag",
        "boolean": "flag",
    }
    slots = [Slot(each.name, each.about, kinds.get(each.type, "text"), True) for each in command.parameters]
    return Request(text, f"{command.name}: {command.about}", slots)


async def offers(model: DecisionModel, request: Request, slot: Slot, scene: Scene) -> list[Candidate]:
    name = set(words(spaced(slot.name)))
    about = name | set(words(slot.about))
    if slot.kind == "flag":
        return request.flags(slot)
    if slot.kind == "number":
        numbers = [
            *request.numbers(slot),
            *(Candidate(each, {f"the usual amount {each}": True}) for each in _BUCKETS),
        ]
        # The game enforces limits that its docs do not show. Coordinates have none, and no usual value.
        if name <= {"x", "y", "z"}:
            return [each for each in numbers if each.span]
        if "range" in name:
            return [each for each in numbers if each.value in _RANGE]
        return [each for each in numbers if each.value >= 1]
    if "player" in name or {"player", "name"} <= about:
        said = [each for each in request.texts(slot) if re.fullmatch(r"\w{3,16}", each.value)]
        speakers = [Candidate(player, {"the speaker": True}) for player in scene.players[:1]]
        return [*request.said_among(slot, scene.players), *speakers, *said]
    if about & _THINGS:
        said, known = _names_said(request, slot), [*scene.seen, *scene.carried]
        parts = {f"_{each.value}_" for each in said if "whole" in each.facts}
        longer = [
            Candidate(it, {"completes a name": True})
            for it in known
            if any(part in f"_{it}_" for part in parts)
        ]
        spelled = request.said_among(slot, known)
        return [
            *spelled,
            *said,
            *longer,
            *([] if spelled else await listed(model, request, slot, scene.seen)),
        ]
    return request.texts(slot)


async def written(
    model: DecisionModel, command: Command, text: str, scene: Scene, refused: Collection[str] = ()
) -> str | None:
    """The command with all its arguments, or None if the text gives no value for one."""
    request = request_for(command, text)
    offered = {
        slot: [each for each in await offers(model, request, slot, scene) if each.value not in refused]
        for slot in request.slots
    }
    chosen = await fill(model, request, offered)
    usual = {
        slot: [each for each in offered[slot] if not each.span] for slot in offered if slot not in chosen
    }
    chosen |= await fill(
        model, request, {s: usual[s] for s in usual if s.kind != "text" or refused}, insists=True
    )
    if any(slot not in chosen for slot in request.slots):
        return None
    arguments = ", ".join(_literal(chosen[slot].value) for slot in request.slots)
    return f"!{command.name}({arguments})" if arguments else f"!{command.name}"


def _names_said(request: Request, slot: Slot) -> list[Candidate]:
    """As the game spells them: "oak logs" is oak_log, though "oak planks" is oak_planks."""
    candidates = []
    for span in request.phrases():
        name = "_".join(request.text[span.start : span.end].lower().split())
        said = request.at(span, slot, name)
        single = _PLURAL.sub("", name) or name
        # Some everyday words, such as "wood", are no name in the game.
        facts = said.facts | {f"the name {single}": True}
        if single != name:
            candidates.append(replace(said, value=single, facts=facts))
            facts = facts | {"a plural": True, f"a plural ending in {name.rpartition('_')[2]}": True}
        candidates.append(replace(said, facts=facts))
    return candidates


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return (
            '"' + " ".join(re.sub(r'["\\*]', "", value).split()) + '"'
        )  # the game's strings have no escapes
    return format(Decimal(str(value)), "f")
