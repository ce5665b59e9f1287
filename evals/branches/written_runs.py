"""Makes varied runs from the texts in run_texts, for `loop`, `stop` and `offload` to learn from."""

import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evals.branches.stored_runs import split_of
from s1a.rails.branches.steps import Step

TEXTS = Path(__file__).with_name("run_texts")

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_NEAR_MISS = re.compile(r"<([^<>|]*)\|([^<>]*)>")


@cache
def sections(name: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    title = ""
    for line in (TEXTS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"\[\w+]", line):
            title = line[1:-1]
        elif title:
            found[title] += line.split(" ; ") if name == "phrases" else [line]
    return dict(found)


@dataclass(frozen=True)
class Errand:
    kind: str
    request: str
    steps: list[Step]
    near_miss: Step | None
    """Like the last step, but it does not complete the task."""
    deeds: list[str]


class Writer:
    """The `dev` split draws on errands that `train` never does."""

    def __init__(self, split: str, seed: int = 0) -> None:
        self.draw = random.Random(f"{split} {seed}")
        self.lines = [
            (kind, line)
            for kind, lines in sections("errands").items()
            for line in lines
            if split_of(line.partition(" :: ")[0], *["train"] * 5, "dev") == split
        ]

    def pick(self, *options: str) -> str:
        return self.draw.choice(options)

    def chance(self, probability: float) -> bool:
        return self.draw.random() < probability

    def phrase(self, kind: str) -> str:
        return self.fill(self.draw.choice(sections("phrases")[kind]))

    def fill(self, template: str) -> str:
        text = _CHOICE.sub(lambda choice: self.draw.choice(choice[1].split("|")), template)
        text = text.replace("@", self.draw.choice(sections("phrases")["things"]))
        return " ".join(
            re.sub("#", lambda _: str(self.draw.randint(2, self.draw.choice((9, 99)))), text).split()
        )

    def members(self, kind: str) -> list[str]:
        members = self.draw.choice(sections("phrases")[kind]).split(" | ")
        return self.draw.sample(members, len(members))

    def code(self) -> str:
        return self.pick("A", "id_", "x", "REF", "k") + f"{self.draw.getrandbits(20):05x}7"

    def errand(self, *kinds: str) -> Errand:
        return self.read(
            *self.draw.choice([each for each in self.lines if each[0] in (kinds or ("do", "ask"))])
        )

    def read(self, kind: str, line: str) -> Errand:
        request, script = line.split(" :: ")
        texts, style = script.split(" ;; "), self.draw.randrange(4)
        steps = [self._step(_NEAR_MISS.sub(r"\1", text), style) for text in texts]
        miss = self._step(_NEAR_MISS.sub(r"\2", texts[-1]), style)
        deeds = ["write" if text.startswith("+") else "prepare" for text in texts[:-1]]
        deeds.append("write" if kind == "do" else "read")
        return Errand(kind, request, steps, None if miss == steps[-1] else miss, deeds)

    def call(self, tool: str, arguments: dict[str, str], style: int) -> str:
        if style == 0:
            return " ".join([tool, *arguments.values()])
        if style == 1:
            return f"{tool}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"
        return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"

    def _step(self, text: str, style: int) -> Step:
        action, _, result = f"{text.removeprefix('+')} ".partition(" => ")
        tool, _, rest = action.partition(" ")
        if tool == "$":
            action = self.call(("shell", "run_command", "bash", "exec")[style], {"command": rest}, style)
        elif pairs := re.findall(r"(\w+)=(.*?)(?:, (?=\w+=)|$)", rest):
            action = self.call(tool, dict(pairs), style)
        return Step(action, result.strip())
