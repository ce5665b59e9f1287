"""Reads the model-written tools and commands, and makes labelled requests for them."""

import json
import random
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from evals.phrases import read_phrases

TEXTS = Path(__file__).with_name("texts")
VALUES = read_phrases(TEXTS / "values.txt")

_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<(\w+)(?:=(\w+))?>")


class Parameter(NamedTuple):
    name: str
    type: str
    about: str
    values: str
    usual: str = ""


@dataclass
class Written:
    name: str
    abouts: list[str] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    templates: list[tuple[str, str]] = field(default_factory=list)
    """Each with its source: player or goal."""

    def docs(self, about: str) -> str:
        lines = [f"{each.name}: ({each.type}) {each.about}" for each in self.parameters]
        return "\n".join([f"!{self.name}: {about}", *["Params:"] * bool(lines), *lines])

    def schema(self, *, is_described: bool = True) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        for each in self.parameters:
            kind = each.type.rstrip("?")
            values = list(dict.fromkeys(entry.rpartition("=")[2] for entry in VALUES.get(each.values, ())))
            typed = {"enum": values} if kind == "enum" else {"type": kind.replace("bool", "boolean")}
            properties[each.name] = {"description": each.about * is_described, **typed}
        required = [each.name for each in self.parameters if not each.type.endswith("?")]
        return {"type": "object", "properties": properties, "required": required}

    def request(self, template: str, draw: random.Random) -> tuple[str, dict[str, Any]]:
        """A wording, and the arguments that it states."""
        known, stated = {each.name: each for each in self.parameters}, dict[str, Any]()

        def fill(slot: re.Match[str]) -> str:
            parameter = known.get(slot[1])
            entries = VALUES[parameter.values if parameter else slot[1]]
            entry = draw.choice([each for each in entries if each not in map(str, stated.values())])
            said, value = entry.partition("=")[0], slot[2] or entry.rpartition("=")[2]
            if parameter:
                stated[parameter.name] = (
                    json.loads(value) if parameter.type[:4] in ("numb", "bool") else value
                )
            return "" if slot[2] else said if parameter else value

        text = re.sub(r" ([,?])", r"\1", " ".join(_SLOT.sub(fill, one_wording(template, draw)).split()))
        return text, stated | {
            each.name: text.rstrip("?") for each in self.parameters if each.values == "whole"
        }


def one_wording(template: str, draw: random.Random) -> str:
    return " ".join(_CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), template).split())


def read_written(file: str) -> list[Written]:
    tools = []
    for name, lines in read_phrases(TEXTS / file).items():
        tools.append(tool := Written(name))
        for line in lines:
            source, _, rest = line.partition(" ")
            if source == "=":
                tool.abouts.append(rest)
            elif source == "-":
                tool.parameters.append(Parameter(*(part.strip() for part in rest.split("|"))))
            else:
                tool.templates.append((source[:-1], rest) if source == "goal:" else ("player", line))
    return tools
