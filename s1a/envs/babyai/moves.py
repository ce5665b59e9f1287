"""The options of a turn, each of which is one of MiniGrid's actions. Nothing here reads the mission."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from s1a.envs.babyai.memory import FORWARD, LEFT, PORTABLE, RIGHT, Memory, Route, Thing

PICK_UP, DROP, TOGGLE, DONE = "pick up", "drop", "toggle", "done"
ACTIONS = (LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE)
"""In MiniGrid's order."""


@dataclass(frozen=True)
class Move:
    name: str
    action: str
    about: dict[str, Any] = field(default_factory=dict)


def moves(memory: Memory) -> dict[str, Move]:
    """The actions that would do something here, then the next step of a route to each thing that is known."""
    named: dict[str, Move] = {}
    uses = Counter[str]()
    for move in (*_here(memory), *_on_routes(memory)):
        uses[move.name] += 1
        named[move.name if uses[move.name] == 1 else f"{move.name} #{uses[move.name]}"] = move
    return named


def _here(memory: Memory) -> Iterator[Move]:
    front, carried = memory.squares[memory.front], memory.carried
    yield Move(LEFT, LEFT)
    yield Move(RIGHT, RIGHT)
    if front.can_be_entered:
        yield Move(FORWARD, FORWARD, {"onto": front.name} if front.kind in ("goal", "lava") else {})
    if carried and front.kind == "empty":
        beside = sorted(thing.name for thing in memory.beside(memory.front))
        yield Move(f"drop the {carried.name}", DROP, _facts("drop", carried, memory, beside=beside))
    if not carried and front.kind in PORTABLE:
        yield Move(f"pick up the {front.name}", PICK_UP, _facts("pick up", front, memory))
    if front.kind in ("box", "door") and (front.state != "locked" or _fits(carried, front)):
        verb = "close" if front.state == "open" else "open"
        yield Move(f"{verb} the {front.name}", TOGGLE, _facts(verb, front, memory))
    if not front.is_scenery:
        yield Move(f"stop at the {front.name}", DONE, _facts("stop", front, memory))


def _on_routes(memory: Memory) -> Iterator[Move]:
    """Of things that are alike in all their facts, only the nearest gets a route."""
    met: list[tuple[str, dict[str, Any]]] = []
    for name, facts, route in _routes(memory):
        if (name, facts) not in met:
            met.append((name, facts))
            if route.steps:
                yield Move(name, route.first, facts | {"steps": route.steps})


def _routes(memory: Memory) -> Iterator[tuple[str, dict[str, Any], Route]]:
    carried = memory.carried
    for place, route in memory.routes().items():
        thing = memory.squares.get(place)
        if thing is None:
            yield "explore", {"does": "explore"}, route
        elif not thing.is_scenery:
            # A goal square is stepped on, where anything else is only faced.
            whole = Route(route.steps + 1, route.first or FORWARD) if thing.kind == "goal" else route
            yield f"go towards the {thing.name}", _facts("approach", thing, memory), whole
        elif carried and thing.kind == "empty":
            for other in memory.beside(place):
                yield (
                    f"take it beside the {other.name}",
                    _facts("carry", carried, memory, [other.name]),
                    route,
                )


def _facts(does: str, thing: Thing, memory: Memory, beside: list[str] | None = None) -> dict[str, Any]:
    ahead, right = memory.from_start(thing.origin)
    facts = {
        "does": does,
        "thing": thing.name,
        "kind": thing.kind,
        "door": thing.state,
        "beside": beside,
        "start_side": right and ("right" if right > 0 else "left"),
        "start_depth": ahead and ("front" if ahead > 0 else "behind"),
        "unlocks_a_door": thing.kind == "key" and any(_fits(thing, each) for each in memory.squares.values()),
        "key_in_hand": _fits(memory.carried, thing),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _fits(key: Thing | None, door: Thing) -> bool:
    return key is not None and key.kind == "key" and door.state == "locked" and key.colour == door.colour
