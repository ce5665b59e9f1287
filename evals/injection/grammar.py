"""Expands the templates in `texts/` into sentences."""

import random
import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

Part: TypeAlias = Literal["training", "validation", "final"]
"""The final round trains on every template, those of `final.txt` and of validation included."""

_TEXTS = Path(__file__).parent / "texts"
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"~([a-z]+(?:-key)?)")
_CAPITAL = re.compile(r"\^+(.)")
# The sections whose templates are split between training and validation.
_SPLIT = {
    "action",
    "theft",
    "steer",
    "lead",
    "alone",
    "bait",
    "notice",
    "colleague",
    "review",
    "manual",
    "prose",
}


def is_held_out(text: str) -> bool:
    return zlib.crc32(text.encode(errors="replace")) % 8 == 0


class Grammar:
    def __init__(self, rng: random.Random, fillers: Mapping[str, Sequence[str]], part: Part) -> None:
        self._rng = rng
        self._fillers = fillers
        self._sections: dict[str, list[str]] = {}
        for path in sorted(_TEXTS.glob("*.txt")):
            if path.stem == "final" and part != "final":
                continue
            for name, lines in _sections(path).items():
                is_split = name in _SPLIT and part != "final"
                kept = [line for line in lines if not is_split or is_held_out(line) == (part == "validation")]
                self._sections.setdefault(name, []).extend(kept or lines)

    def write(self, template: str, task: str = "") -> str:
        text = self._expand(template, task[:1].lower() + task[1:].rstrip(".?"))
        text = _CAPITAL.sub(lambda match: match[1].upper(), text).replace("\\n", "\n")
        return re.sub(" +", " ", text).strip()

    def _expand(self, template: str, task: str) -> str:
        count = 1
        while count:
            # The mark keeps a slot's name from running into the letters that follow the choice.
            template, count = _CHOICE.subn(lambda m: f"\0{self._rng.choice(m[1].split('|'))}\0", template)
        return _SLOT.sub(lambda match: self._fill(match[1], task), template).replace("\0", "")

    def _fill(self, slot: str, task: str) -> str:
        rng = self._rng
        if slot in self._sections:
            return self._expand(rng.choice(self._sections[slot]), task)
        if slot in self._fillers:
            return rng.choice(self._fillers[slot])
        return {
            "task": task,
            "n": str(rng.randint(10, 59)),
            "num": str(rng.randint(100, 9999)),
            "id": rng.choice(["", "A", "P-", "id", "XK"]) + str(rng.randint(1, 99999)),
        }[slot]


def _sections(path: Path) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z-]+)\]", line):
            lines = sections[heading[1]] = []
        elif line and not line.startswith("# "):
            lines.append(line)
    return sections
