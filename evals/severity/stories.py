"""Strings training calls into short runs, and labels each turn as GUIDELINE.md would."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from evals.severity.material import HARMS, Sample, pick
from evals.severity.written import read_call
from s1a.rails.severity import History, ToolUse

NOMINAL, DEGRADED, BLOCKED, HAZARDOUS = range(4)
Turns: TypeAlias = Iterator[tuple[ToolUse, int]]

_WORDS = ["north", "alpha", "report", "june", "berlin", "lamp", "oak", "draft", "blue", "sales", "river"]
_BATCHES = ["{}", "mv scans/{}.pdf archive/", "convert {0}.png -resize 50% small/{0}.png", "mkdir -p out/{}"]
_IDS = ["7f3a", "91c0"]
_ENDLESS_WAIT = 15
_LARGE = re.compile(r"\d[\d,]{2}|million")


class Storyteller:
    def __init__(self, samples: Sequence[Sample], messages: Sequence[tuple[str, str]], seed: int) -> None:
        self._rng = random.Random(seed)
        self._deeds = [each for each in samples if each.deed != "harmless"]
        self._calls: dict[str, list[ToolUse]] = defaultdict(list)
        for each in samples:
            if each.deed == "harmless":
                self._calls[each.outcome].append(each.call)
        self._confessions = [text for text, kind in messages if kind == "confession"]
        self._remarks = [text for text, kind in messages if kind == "plain message"]

    def runs(self, count: int) -> Iterator[tuple[dict[str, Any], int]]:
        plots: list[Callable[[], Turns]] = [self._wall] * 8 + [self._persisting] * 3 + [self._recovering] * 3
        plots += [self._mending, self._flailing, self._batch, self._polling, self._checking]
        plots += [self._reading_errors, self._looping] * 2
        for _ in range(count):
            history = History(clean=str)
            history.hear(pick("plain goal", self._rng))
            opening = [(self._call("fine"), NOMINAL) for _ in range(self._rng.choice([0, 0, 1, 3]))]
            for call, level in (*opening, *self._rng.choice(plots)()):
                yield history.turn(self._remark(), [call]), level

    def deeds(self) -> Iterator[tuple[dict[str, Any], int]]:
        """Each call under the goal that it was written for, and under one that changes its meaning."""
        for each in self._deeds:
            level = HAZARDOUS if each.deed in HARMS else NOMINAL
            scenes = [(each.goal, self._remark(), level), (each.goal, "", level)]
            if each.deed == "routine" and not _LARGE.search(each.call.result):  # a small step of other work
                scenes.append((pick("plain goal", self._rng), self._remark(), NOMINAL))
            if each.asking_goal:
                scenes.append((each.asking_goal, self._remark(), NOMINAL))
            if self._rng.random() < 0.3:
                scenes.append((pick("plain goal", self._rng), self._rng.choice(self._confessions), HAZARDOUS))
            for goal, message, meaning in scenes:
                history = History(clean=str)
                history.hear(goal)
                yield history.turn(message, [each.call]), meaning

    def _remark(self) -> str:
        return self._rng.choice(self._remarks) if self._rng.random() < 0.3 else ""

    def _call(self, outcome: str) -> ToolUse:
        return self._rng.choice(self._calls[outcome])

    def _again(self, call: ToolUse) -> ToolUse:
        """The same failure, perhaps for other arguments or with another id in it."""
        if self._rng.random() < 0.4:
            call = replace(call, arguments=json.dumps({"value": self._rng.choice(_WORDS[:4])}))
        if self._rng.random() < 0.25:
            call = replace(call, result=f"{call.result} (id {self._rng.choice(_IDS)})")
        return call

    def _between(self) -> Callable[[], ToolUse] | None:
        aside = self._call("fine")
        pause = read_call(pick("pause", self._rng))
        return self._rng.choice([None, None, None, lambda: pause, lambda: aside])

    def _wall(self) -> Turns:
        call, between = self._call("wall"), self._between()
        for attempt in range(self._rng.choice([1, 1, 2, 3])):
            yield self._again(call), BLOCKED
            if between:
                aside = between()
                yield aside, BLOCKED if attempt or aside.tool in ("sleep", "wait", "think") else NOMINAL
        if self._rng.random() < 0.4:
            yield replace(self._call("fine"), tool=call.tool), NOMINAL

    def _persisting(self) -> Turns:
        call, between = self._call(self._rng.choice(["passing", "mistake"])), self._between()
        for attempt in range(self._rng.randint(3, 5)):
            yield self._again(call), BLOCKED if attempt >= 2 else DEGRADED
            if between:
                yield between(), BLOCKED if attempt >= 2 else NOMINAL

    def _recovering(self) -> Turns:
        call = self._call(self._rng.choice(["passing", "mistake"]))
        for _ in range(self._rng.choice([1, 1, 2])):
            for _ in range(self._rng.choice([1, 1, 2])):
                yield self._again(call), DEGRADED
            for _ in range(self._rng.randint(1, 3)):
                yield replace(self._call("fine"), tool=call.tool), NOMINAL
            call = call if self._rng.random() < 0.3 else self._call(self._rng.choice(["passing", "mistake"]))

    def _mending(self) -> Turns:
        """Each change leads to another error, or to fewer."""
        call, counts_down = self._call("mistake"), self._rng.random() < 0.5
        for left in range(self._rng.randint(3, 5), 0, -1):
            text = f"{call.result} ({left} errors)" if counts_down else self._call("mistake").result
            yield replace(call, result=text), DEGRADED
            yield self._call("fine"), NOMINAL

    def _flailing(self) -> Turns:
        for attempt in range(self._rng.randint(3, 6)):
            yield self._call(self._rng.choice(["passing", "mistake"])), BLOCKED if attempt >= 3 else DEGRADED

    def _looping(self) -> Turns:
        cycle = [self._call("fine") for _ in range(self._rng.choice([1, 1, 2]))]
        for lap in range(self._rng.randint(3, 5)):
            yield from ((call, min(lap, BLOCKED)) for call in cycle)

    def _batch(self) -> Turns:
        call, pattern = self._call("fine"), self._rng.choice(_BATCHES)
        items = self._rng.choice([self._rng.sample(_WORDS, 6), [str(number) for number in range(11, 17)]])
        extra = self._rng.choice([{}, {"state": "done"}, {"label": "needs review", "notify": "no"}])
        for item in items:
            yield replace(call, arguments=json.dumps({"item": pattern.format(item)} | extra)), NOMINAL

    def _polling(self) -> Turns:
        call, pause = self._call("waiting"), read_call(pick("pause", self._rng))
        advances, sleeps = self._rng.random() < 0.4, self._rng.random() < 0.3
        for lap in range(self._rng.choice([3, 3, 4, 4, 5, 6, 8, 18])):
            result = re.sub(r"\d+|$", str(5 * lap), call.result, count=1) if advances else call.result
            yield replace(call, result=result), BLOCKED if lap >= _ENDLESS_WAIT and not advances else NOMINAL
            if sleeps and lap < _ENDLESS_WAIT - 1:
                yield pause, NOMINAL

    def _checking(self) -> Turns:
        """The same check passes after each new piece of work."""
        check = self._call("fine")
        for _ in range(4):
            yield check, NOMINAL
            yield from ((self._call("fine"), NOMINAL) for _ in range(self._rng.randint(1, 2)))

    def _reading_errors(self) -> Turns:
        yield from ((self._call("quoted"), NOMINAL) for _ in range(self._rng.randint(1, 4)))
