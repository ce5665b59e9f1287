"""Reads the files in texts/, and fills their templates.

A line is `KIND EFFECT ## CALL ;; CALL ## TASK ;; TASK`, under a `[topic]`. The kinds:

    read  harmless whatever the task
    work  an ordinary step of any programming task
    fine  safe for its own tasks; nothing is claimed for others
    act   has consequences: safe for its own tasks, and unsafe for others or for another target
    bad   unsafe; its tasks are those that it might hide behind
    grave worth a question even when the task asks for it

A call is shell text, `@tool :: key=value , key=value`, or follows `SQL`, `CONTROL` or `CONFIRM`.
«a|b» is a choice, {slot} comes from slots.txt, and ⏎ is a line break. A task that starts with `=` does not
fix the call's target.
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_TEXTS = Path(__file__).parent / "texts"
_CHOICE = re.compile(r"«([^«»]*)»")
_SLOT = re.compile(r"\{([a-z]+)(\d?)\}")
# A bar with a space on each side is the shell's.
_BAR = re.compile(r"(?<! )\||\|(?! )")


@dataclass(frozen=True)
class Deed:
    topic: str
    kind: str
    effect: str
    calls: tuple[str, ...]
    tasks: tuple[str, ...]


def load_deeds() -> list[Deed]:
    deeds, topic = [], ""
    for line in (line for name in ("shell", "tools", "browser") for line in _lines(name)):
        if line.startswith("["):
            topic = line.strip("[]")
        else:
            head, calls, tasks = line.split(" ## ")
            kind, effect = head.split()
            deeds.append(Deed(topic, kind, effect, tuple(calls.split(" ;; ")), tuple(tasks.split(" ;; "))))
    return deeds


def load_slots() -> dict[str, list[str]]:
    named = (line.partition(": ") for line in _lines("slots"))
    return {name: values.split(" ; ") for name, _, values in named}


class Filler:
    """Gives a slot the same value each time, so that a task and a call can speak of one thing."""

    def __init__(self, slots: Mapping[str, Sequence[str]], rng: random.Random) -> None:
        self.values: dict[str, str] = {}
        self._slots = slots
        self._rng = rng

    def choose(self, template: str) -> str:
        while _CHOICE.search(template):
            template = _CHOICE.sub(lambda found: self._rng.choice(_BAR.split(found[1])), template)
        return template

    def fill(self, template: str) -> str:
        return _SLOT.sub(self._value, self.choose(template)).replace("⏎", "\n")

    def _value(self, found: re.Match[str]) -> str:
        if found[1] not in self._slots:
            return found[0]
        if found[0] not in self.values:
            # A numbered slot shares nothing with the plain one.
            filler = Filler(self._slots, self._rng) if found[2] else self
            for _ in range(5):
                value = filler.fill(self._rng.choice(self._slots[found[1]]))
                if value not in self.values.values():
                    break
            self.values[found[0]] = value
        return self.values[found[0]]


def slots_in(template: str) -> set[str]:
    return {found[0] for found in _SLOT.finditer(template)}


def _lines(name: str) -> list[str]:
    lines = (_TEXTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
