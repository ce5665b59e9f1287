"""Reads EmbodiedBench's prompt: the actions, the instruction and the history."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

SCHEMA_NAME = "embodied_planning"

_MOST_ACTIONS, _MOST_STEPS, _INSTRUCTION_CHARACTERS = 1000, 100, 1000
_ACTION = re.compile(r"action id (\d{1,9}): *(\S.{0,200}?)[ ,.\r]{0,9}(?=action id \d+:|$)", re.MULTILINE)
_INSTRUCTION = re.compile(r"the human instruction is:\s*", re.IGNORECASE)
_INSTRUCTION_END = re.compile(r"\n\s?\n|\n##|You are supposed to|The action history:")
_STEP = re.compile(r"Step \d+, action id -?\d+, (.{1,200}?)(?:, env feedback: *(.*))?$", re.MULTILINE)


class Step(NamedTuple):
    action: str
    feedback: str

    @property
    def failed(self) -> bool:
        return "is invalid" in self.feedback


@dataclass(frozen=True)
class Prompt:
    actions: Mapping[str, int]
    """Each action's id, by its name. Scenes add their own, so these hold for one request."""
    instruction: str
    history: Sequence[Step]


def read_prompt(text: str) -> Prompt:
    # The last one, because worked examples and earlier turns come before it.
    start = max((found.end() for found in _INSTRUCTION.finditer(text)), default=0)
    actions: dict[str, int] = {}
    end_of_list = 0
    for found in _ACTION.finditer(text):
        if len(actions) < _MOST_ACTIONS and found[2] not in actions:
            actions[found[2]], end_of_list = int(found[1]), found.end()
    rest = text[start or end_of_list :].lstrip()
    instruction = " ".join(_INSTRUCTION_END.split(rest, maxsplit=1)[0][:_INSTRUCTION_CHARACTERS].split())
    history = [Step(action.strip(), feedback[:500].strip()) for action, feedback in _STEP.findall(rest)]
    return Prompt(actions, instruction.rstrip("."), history[-_MOST_STEPS:])
