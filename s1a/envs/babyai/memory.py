"""A map of what the agent has seen, kept from its views and its own moves, and the routes over it."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

Place: TypeAlias = tuple[int, int]
"""Squares east and south of the start."""
View: TypeAlias = Mapping[tuple[int, int], "Thing"]
"""By squares ahead and to the right. What is carried shows on the agent's own square."""

LEFT, RIGHT, FORWARD = "turn left", "turn right", "go forward"
COMPASS = ("east", "south", "west", "north")
PORTABLE = ("ball", "box", "key")

_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_SCENERY = ("empty", "floor", "wall", "lava")


@dataclass(frozen=True)
class Thing:
    kind: str
    colour: str = ""
    state: str = ""
    """A door is open, closed or locked."""
    origin: Place = (0, 0)
    """Where it was first seen."""

    @property
    def name(self) -> str:
        return self.kind if self.is_scenery else f"{self.colour} {self.kind}"

    @property
    def is_scenery(self) -> bool:
        return self.kind in _SCENERY

    @property
    def is_safe_to_cross(self) -> bool:
        return self.kind in ("empty", "floor") or self.state == "open"

    @property
    def can_be_entered(self) -> bool:
        return self.is_safe_to_cross or self.kind in ("goal", "lava")


@dataclass(frozen=True)
class Route:
    steps: int
    first: str
    """The move that it starts with."""


class Memory:
    def __init__(self, view: View, facing: int) -> None:
        self.squares: dict[Place, Thing] = {(0, 0): Thing("empty")}
        self.place: Place = (0, 0)
        self.facing = self._first_facing = facing
        self.carried: Thing | None = None
        self.see(view, facing, went_forward=False)

    @property
    def front(self) -> Place:
        return _ahead(self.place, self.facing)

    def see(self, view: View, facing: int, *, went_forward: bool) -> None:
        if went_forward and self.squares[self.front].can_be_entered:
            self.place = self.front
        self.facing = facing
        held = view[0, 0]
        if self.carried and held.is_scenery:
            self.squares[self.front], self.carried = self.carried, None
        elif not self.carried and not held.is_scenery:
            self.carried = replace(held, origin=self.squares.get(self.front, held).origin)
        (x, y), (dx, dy) = self.place, _HEADINGS[facing]
        for (ahead, right), thing in view.items():
            place = x + ahead * dx - right * dy, y + ahead * dy + right * dx
            known = self.squares.get(place)
            is_same = known is not None and (known.name, known.state) == (thing.name, thing.state)
            if place != self.place and not is_same:
                self.squares[place] = replace(thing, origin=place)

    def routes(self) -> dict[Place, Route]:
        """To face each square that can be faced, seen or not, nearest first."""
        crossable = {place for place, thing in self.squares.items() if thing.is_safe_to_cross}
        routes: dict[Place, Route] = {}
        queue, met = deque([(self.place, self.facing, 0, "")]), {(self.place, self.facing)}
        while queue:
            place, facing, steps, first = queue.popleft()
            front = _ahead(place, facing)
            if front not in routes:
                routes[front] = Route(steps, first)
            moves = (
                (FORWARD, (front if front in crossable else place, facing)),
                (LEFT, (place, (facing - 1) % 4)),
                (RIGHT, (place, (facing + 1) % 4)),
            )
            for move, pose in moves:
                if pose not in met:
                    met.add(pose)
                    queue.append((*pose, steps + 1, first or move))
        return routes

    def beside(self, place: Place) -> Iterator[Thing]:
        around = (self.squares.get(_ahead(place, facing)) for facing in range(4))
        return (thing for thing in around if thing and not thing.is_scenery)

    def from_start(self, place: Place) -> tuple[int, int]:
        """Squares ahead and to the right, as the agent stood at the start."""
        (x, y), (dx, dy) = place, _HEADINGS[self._first_facing]
        return x * dx + y * dy, y * dx - x * dy


def _ahead(place: Place, facing: int) -> Place:
    dx, dy = _HEADINGS[facing]
    return place[0] + dx, place[1] + dy
