"""Picks the next action, and words it as EmbodiedBench's plan."""

import asyncio
import json
import logging
import re
from collections import OrderedDict
from collections.abc import Sequence

from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError, one_line
from s1a.serve.choosing import rank, spaced
from s1a.serve.embodied.chore import Chore, Skills, parts_of, read_chore
from s1a.serve.embodied.progress import STEP, Progress
from s1a.serve.embodied.prompt import Prompt, Step

_CACHED_CHORES, _SHOWN_STEPS = 512, 12
# The client swaps quotes before it parses, and strips code fences.
_UNSAFE = re.compile(r"[^\w .,:;()=-]", re.ASCII)
_log = logging.getLogger("s1a")


class Planner:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._chores: OrderedDict[tuple[str, ...], Chore | None] = OrderedDict()

    async def plan(self, model: DecisionModel, prompt: Prompt, *, sees: bool) -> str:
        """Never fails, because the evaluator would retry without end."""
        if not prompt.actions:
            return _plan(prompt, None, "The prompt lists no action, so the episode cannot go on.", sees)
        try:
            async with asyncio.timeout(self._seconds):
                action, reason = await self._next(model, prompt)
        except (S1aError, TimeoutError) as error:
            _log.warning("The rule stood in for the %s model: %s", model.name, one_line(error) or "too slow.")
            action, reason = await self._next(RuleModel(model.policies), prompt)
            reason = f"The {model.name} model gave no answer. {reason}"
        return _plan(prompt, action, reason, sees)

    async def _next(self, model: DecisionModel, prompt: Prompt) -> tuple[str, str]:
        skills, barred = Skills(prompt.actions), _barred(prompt.history)
        history = [{"action": action, "result": result} for action, result in prompt.history[-_SHOWN_STEPS:]]
        if chore := await self._chore(model, prompt, skills):
            progress = Progress(chore, skills)
            for step in prompt.history:
                progress.note(step)
            steps = {step: action for step, action in progress.steps().items() if action not in barred}
            if steps and progress.who("thing"):
                state = {"instruction": prompt.instruction, "history": history, **progress.facts()}
                name, probability = (await rank(model, STEP, state, steps))[0]
                reading = f"{chore.kind}; thing: {progress.who('thing')}; place: {progress.who('place')}"
                return steps[
                    name
                ], f"The {model.name} model reads the chore as: {reading}. p={probability:.2f}"
        done = {step.action for step in prompt.history if not step.failed}
        allowed = [action for action in prompt.actions if action not in barred] or list(prompt.actions)
        options = {
            spaced(action): action for action in [each for each in allowed if each not in done] or allowed
        }
        state = {"query": prompt.instruction, "history": history}
        name, probability = (await rank(model, "tool-rerank", state, dict.fromkeys(options)))[0]
        return options[
            name
        ], f"The {model.name} model finds this nearest the instruction. p={probability:.2f}"

    async def _chore(self, model: DecisionModel, prompt: Prompt, skills: Skills) -> Chore | None:
        """Every request of an episode repeats its instruction, which is read once."""
        key = (model.name, prompt.instruction, str(hash(tuple(prompt.actions))))
        if key not in self._chores:
            self._chores[key] = await read_chore(model, prompt.instruction or "-", skills)
            if len(self._chores) > _CACHED_CHORES:
                self._chores.popitem(last=False)
        return self._chores[key]


def _barred(history: Sequence[Step]) -> set[str]:
    """The last action, and those that failed with nothing new done since. What was not found is not there."""
    failed: set[str] = set()
    done: set[str] = set()
    for step in history:
        if step.failed:
            failed.add(step.action)
        elif step.action not in done:
            done.add(step.action)
            failed = {action for action in failed if parts_of(action)[0] == "find"}
    return failed | {step.action for step in history[-1:]}


def _plan(prompt: Prompt, action: str | None, reason: str, sees: bool) -> str:
    name = _UNSAFE.sub("", action or "")
    return json.dumps(
        {
            **({"visual_state_description": "The image is not read."} if sees else {}),
            "reasoning_and_reflection": _UNSAFE.sub(" ", reason),
            "language_plan": f"1. {name}" if action else "",
            "executable_plan": [{"action_id": prompt.actions[action], "action_name": name}] if action else [],
        }
    )
