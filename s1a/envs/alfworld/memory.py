"""What a player can know from the game's text alone, as facts about the room and about each command."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

NOT_VISITED, CLOSED, SEARCHED = "not visited", "closed", "searched"
SEARCHED_IN_VAIN = "in vain"

_NAME = r"[a-z-]+ \d+"
_GOAL = re.compile(r"Your task is to: *(.+)")
_LOOKING = re.compile(r"(?:look at|examine the) (?P<thing>\w+) (?:under|with) the (?P<lamp>\w+)\.?")
_PLACING = re.compile(
    r"(?P<verb>put|find|clean|heat|cool) (?P<count>an?|some|two) (?:(?P<quality>clean|hot|cool) )?"
    r"(?P<thing>\w+) (?:and put (?:it|them) )?[io]n (?P<place>\w+)\.?"
)
_TREATMENTS = {"clean": "clean", "heat": "heat", "hot": "heat", "cool": "cool"}
_SEEN = re.compile(rf"(?:On the ({_NAME})|The ({_NAME}) is open\. In it), you see ([^.]*)")
_SHUT = re.compile(rf"The ({_NAME}) is closed")
_TOOK = re.compile(rf"You pick up the ({_NAME}) from the ({_NAME})")
_PUT = re.compile(rf"You (?:put|move) the ({_NAME}) \S+ the ({_NAME})")
_TREATED = re.compile(rf"You (clean|heat|cool) the ({_NAME})")
_COMMAND = re.compile(rf"(\w+)(?: to)?(?: ({_NAME}))?(?: \S+ ({_NAME}))?")
_HANDLING = ("take", "put", "clean", "heat", "cool", "use", "slice")


def kind_of(name: str) -> str:
    return name.partition(" ")[0]


def read_task(goal: str) -> dict[str, Any]:
    """The parts of a goal that is worded as ALFWorld's templates are. Of any other, nothing."""
    if found := _LOOKING.fullmatch(goal.lower()):
        return found.groupdict()
    if found := _PLACING.fullmatch(goal.lower()):
        task = {"thing": found["thing"], "place": found["place"], "count": 1 + (found["count"] == "two")}
        treatment = _TREATMENTS.get(found["quality"] or found["verb"])
        return task | ({"treatment": treatment} if treatment else {})
    return {}


class Memory:
    """Serves one game. It is told the text, and nothing else."""

    def __init__(self, intro: str) -> None:
        goal = _GOAL.search(intro)
        self.goal = goal[1].strip() if goal else ""
        self.task = read_task(self.goal)
        self.observation = _GOAL.sub("", intro).rpartition("=-")[2].strip()
        self._at: str | None = None
        self._held: str | None = None
        self._taken_from: str | None = None
        self._contents: dict[str, set[str]] = {}
        self._closed: set[str] = set()
        self._put_down: set[str] = set()
        self._treatments: dict[str, set[str]] = defaultdict(set)

    @property
    def sought(self) -> str | None:
        """The kind of thing that the task names and the player lacks."""
        return self.task.get("lamp" if self._held else "thing")

    def note(self, command: str, text: str) -> None:
        self.observation = text = text.strip()
        if text.startswith("You arrive"):  # the older grammar gives a number in place of the name
            self._at = command.removeprefix("go to ")
        if found := _SHUT.search(text):
            self._closed.add(found[1])
        if found := _SEEN.search(text):
            self._contents[found[1] or found[2]] = set(re.findall(_NAME, found[3]))
        if found := _TOOK.match(text):
            self._held, self._taken_from = found[1], found[2]
            self._put_down.discard(found[1])
            for things in self._contents.values():
                things.discard(found[1])
        if found := _PUT.match(text):
            self._held = self._taken_from = None
            self._put_down.add(found[1])
            self._contents.setdefault(found[2], set()).add(found[1])
        if found := _TREATED.match(text):
            self._treatments[found[2]] -= set() if found[1] == "clean" else {"heat", "cool"}
            self._treatments[found[2]].add(found[1])

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"task": self.task, "holding": "nothing"}
        if self._held:
            state["holding"] = {"thing": kind_of(self._held), "is_for_task": self._is_for_task(self._held)}
            if "treatment" in self.task:
                state["holding"]["is_treated"] = self._is_treated(self._held)
        delivered = max(map(self._delivered_to, self._contents), default=0)
        return state | {
            "delivered": delivered,
            "at": self._at or "the middle",
            "observation": self.observation,
        }

    def options(self, commands: Sequence[str]) -> dict[str, dict[str, Any]]:
        return {command: self._facts(command) for command in commands}

    def _facts(self, command: str) -> dict[str, Any]:
        parsed = _COMMAND.fullmatch(command)
        if parsed is None:
            return {"does": kind_of(command)}
        verb, first, second = parsed.groups()
        verb = "put" if verb == "move" else verb
        if verb == "take" and second and self._is_delivered(first, second):
            return {"does": "undo a delivery"}
        facts: dict[str, Any] = {"does": verb}
        if verb in _HANDLING and first:
            facts["thing"] = kind_of(first)
            facts["is_named_by_task"] = facts["thing"] in (self.task.get("thing"), self.task.get("lamp"))
        place = first if verb in ("go", "open", "close") else second if verb in ("take", "put") else None
        return facts | (self._place_facts(place) if place else {})

    def _place_facts(self, place: str) -> dict[str, Any]:
        things = self._contents.get(place, ())
        kinds = {kind_of(thing) for thing in things if not self._is_delivered(thing, place)}
        if place not in self._contents:
            seen = CLOSED if place in self._closed else NOT_VISITED
        else:
            seen = SEARCHED_IN_VAIN if self.sought and self.sought not in kinds else SEARCHED
        marks = {
            "has_delivery": self._delivered_to(place) > 0,
            "has_task_thing": self.task.get("thing") in kinds,
            "has_task_lamp": self.task.get("lamp") in kinds,
            "is_where_taken": place == self._taken_from,
        }
        return {"place": kind_of(place), "seen": seen} | {name: True for name in marks if marks[name]}

    def _is_for_task(self, thing: str) -> bool:
        return kind_of(thing) == self.task.get("thing")

    def _is_treated(self, thing: str) -> bool:
        return "treatment" not in self.task or self.task["treatment"] in self._treatments[thing]

    def _is_delivered(self, thing: str, place: str) -> bool:
        is_in_place = thing in self._put_down and kind_of(place) == self.task.get("place")
        return is_in_place and self._is_for_task(thing) and self._is_treated(thing)

    def _delivered_to(self, place: str) -> int:
        return sum(self._is_delivered(thing, place) for thing in self._contents.get(place, ()))
