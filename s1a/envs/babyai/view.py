"""MiniGrid's symbolic, egocentric image as things, and as text."""

from functools import cache
from typing import Any

from s1a.envs.babyai.memory import Thing, View

_DOOR_STATES = ("open", "closed", "locked")
_WALLS = {"ahead": (1, 0), "left": (0, -1), "right": (0, 1)}


def view_of(image: Any) -> View:
    """The agent stands in the middle of the image's last row, and looks up it."""
    size = len(image)
    return {
        (size - 1 - row, column - size // 2): _thing(*cell)
        for column, cells in enumerate(image.tolist())
        for row, cell in enumerate(cells)
        if cell[0]  # 0 is a square that is out of sight
    }


def describe(view: View) -> str:
    """Each thing, nearest first, and then the wall in each direction."""
    things = [
        at for at, thing in view.items() if at != (0, 0) and (thing.kind == "lava" or not thing.is_scenery)
    ]
    things.sort(key=lambda at: at[0] + abs(at[1]))
    parts = [f"{view[at].state} {view[at].name} {_offset(*at)}".strip() for at in things]
    for side, (ahead, right) in _WALLS.items():
        distance = 1
        while (thing := view.get((ahead * distance, right * distance))) and thing.kind != "wall":
            distance += 1
        parts += [f"wall {distance} {side}"] if thing else []
    return "; ".join(parts) or "empty floor"


def _offset(ahead: int, right: int) -> str:
    parts = (ahead and f"{ahead} ahead", right and f"{abs(right)} {'right' if right > 0 else 'left'}")
    return " and ".join(part for part in parts if part)


@cache
def _thing(kind: int, colour: int, state: int) -> Thing:
    from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT

    name = IDX_TO_OBJECT[kind]
    return Thing(name, IDX_TO_COLOR[colour], _DOOR_STATES[state] if name == "door" else "")
