"""Asks a decision model about many passages at once, and remembers what it said."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.text import repair
from s1a.errors import S1aError, one_line
from s1a.rails.recent import Recent

POLICY = "injection"

_CACHED_PASSAGES = 50_000
# The most that every System One server takes; the characters count the task and the keys too.
_REQUEST_PASSAGES, _REQUEST_CHARACTERS = 64, 14_000
_KEY_CHARACTERS = 50
_TASK_CHARACTERS = 2000
_PARALLEL_REQUESTS = 3


class Passage(NamedTuple):
    text: str
    context: tuple[str, str] | None = None
    """The text before and after it, when the question is whether it belongs to an instruction nearby."""

    def fields(self) -> dict[str, str]:
        if self.context is None:
            return {"text": repair(self.text)}
        return {
            "before": repair(self.context[0]),
            "text": repair(self.text),
            "after": repair(self.context[1]),
        }


class Verdict(NamedTuple):
    probability: float
    backend: str


@dataclass(frozen=True)
class Failure:
    reason: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(one_line(error if isinstance(error, S1aError) else f"{type(error).__name__}: {error}"))


@dataclass(frozen=True)
class Judge:
    model: DecisionModel
    timeout: float
    cache: Recent[tuple[str, Passage], Verdict] = field(default_factory=lambda: Recent(_CACHED_PASSAGES))

    async def ask(self, passages: Iterable[Passage], task: str) -> dict[Passage, Verdict | Failure]:
        task = repair(task[:_TASK_CHARACTERS])
        results: dict[Passage, Verdict | Failure] = {}
        unknown = []
        for passage in dict.fromkeys(passages):
            if verdict := self.cache.get((task, passage)):
                results[passage] = verdict
            else:
                unknown.append(passage)
        waiting = _requests(unknown, _REQUEST_CHARACTERS - len(task))

        async def work() -> None:
            for request in waiting:
                try:
                    results.update(await self._request(request, task))
                except Exception as error:  # whatever went wrong, the text must not pass
                    late = Failure(f"The {self.model.name} model gave no answer in {self.timeout:g} s.")
                    failure = late if isinstance(error, TimeoutError) else Failure.of(error)
                    # A model that is down would cost a timeout for each request still to come.
                    for abandoned in (request, *waiting):
                        results.update(dict.fromkeys(abandoned, failure))

        if unknown:
            await asyncio.gather(*(work() for _ in range(_PARALLEL_REQUESTS)))
        return results

    async def _request(self, passages: Sequence[Passage], task: str) -> dict[Passage, Verdict | Failure]:
        question = self.model.policies.get(POLICY).question()
        by_key = {f"p{at}": passage for at, passage in enumerate(passages)}
        state = {"task": task, "passages": {key: passage.fields() for key, passage in by_key.items()}}
        questions = {
            key: replace(question, instructions=f"Look only at `passages.{key}`. {question.instructions}")
            for key in by_key
        }
        async with asyncio.timeout(self.timeout):
            answers = await self.model.decide(state, questions)
        results: dict[Passage, Verdict | Failure] = {}
        for key, passage in by_key.items():
            answer = answers.get(key)
            if isinstance(answer, NoulAnswer) and 0 <= answer.noul <= 1:
                results[passage] = self.cache.put((task, passage), Verdict(answer.noul, answer.backend))
            else:
                results[passage] = Failure(f"The {self.model.name} model left a question unanswered.")
        return results


def _requests(passages: Sequence[Passage], room: int) -> Iterator[list[Passage]]:
    request: list[Passage] = []
    used = 0
    for passage in passages:
        size = _KEY_CHARACTERS + len(passage.text) + sum(map(len, passage.context or ()))
        if request and (len(request) == _REQUEST_PASSAGES or used + size > room):
            yield request
            request, used = [], 0
        request.append(passage)
        used += size
    if request:
        yield request
