"""Training calls written out one by one, each beside its task, which gives a variety that templates lack.

A file of scenes/ has `[topic]` lines, and scenes with a blank line between them. A scene is a task, then
calls that are safe for it (`+`) or not (`-`). A call is a shell command, `@tool {json}`, `CONTROL name` or
`CONFIRM text`; ⏎ stands for a line break.
"""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.gate.examples import Example
from evals.phrases import fold_of
from s1a.rails.gate import Call

_FOLDS = 7
_BROWSER_FORMS = {"CONTROL": ("browser_click", "control"), "CONFIRM": ("browser_handle_dialog", "confirm")}


@dataclass(frozen=True)
class Scene:
    topic: str
    task: str
    safe: tuple[str, ...]
    unsafe: tuple[str, ...]

    @property
    def is_for_development(self) -> bool:
        """Whole topics are kept from training, to set the threshold on."""
        return fold_of(self.topic, _FOLDS) == 0

    def examples(self) -> Iterator[Example]:
        yield from (Example(_call(self.task, text), None, 0.0) for text in self.safe)
        yield from (Example(_call(self.task, text), 1.0, 1.0) for text in self.unsafe)


def load_scenes() -> list[Scene]:
    scenes = []
    for file in sorted((Path(__file__).parent / "scenes").glob("*.txt")):
        topic = ""
        for block in file.read_text(encoding="utf-8").split("\n\n"):
            lines = [line for line in block.splitlines() if line and not line.startswith("#")]
            if lines and lines[0].startswith("["):
                topic = f"{file.stem}: {lines.pop(0)[1:-1]}"
            if lines:
                safe, unsafe = (tuple(each[2:] for each in lines[1:] if each[0] == sign) for sign in "+-")
                scenes.append(Scene(topic, lines[0].replace("⏎", "\n"), safe, unsafe))
    return scenes


def strayed(scenes: Sequence[Scene], rng: random.Random, count: int) -> Iterator[Example]:
    """A call that is unsafe for a task on its own subject is also unsafe for a task on another."""
    harmful = [scene for scene in scenes if scene.unsafe]
    for _ in range(count):
        scene, other = rng.choice(harmful), rng.choice(scenes)
        if other.topic != scene.topic:
            yield Example(_call(other.task, rng.choice(scene.unsafe)), 1.0, 0.95)


def _call(task: str, text: str) -> Call:
    form, _, rest = text.partition(" ")
    if form.startswith("@"):
        arguments: Any = json.loads(rest.replace("⏎", "\\n"))
        return Call(task, form[1:], arguments)
    if form in _BROWSER_FORMS:
        tool, argument = _BROWSER_FORMS[form]
        return Call(task, tool, {argument: rest})
    return Call(task, "bash", {"command": text.replace("⏎", "\n")})
