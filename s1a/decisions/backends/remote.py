"""Fits any questions to a server's limits: many requests, or rounds, but nothing left out."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from s1a.decisions.answers import ChoiceAnswer, Usage
from s1a.decisions.backends.ledger import Ledger
from s1a.decisions.backends.servers import Limits
from s1a.decisions.model import Backend, Reply
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Choice, Content, Question, Score, to_wire
from s1a.decisions.text import to_json
from s1a.decisions.validation import raw_answer
from s1a.errors import DecisionError, SetupError
from s1a.settings import load_settings

_PARALLEL_REQUESTS = 4
_SURVIVORS_PER_GROUP = 3
_ENVELOPE_BYTES = 200
_PROMPT_TOKENS = 1000  # what a server may add of its own

_Result = TypeVar("_Result")


class RemoteBackend(Backend):
    def __init__(self, limits: Limits, policies: Policies | None) -> None:
        super().__init__(policies)
        self.limits = limits
        settings = load_settings()
        self.ledger = Ledger(settings.ledger, settings.ledger_usd) if settings.ledger else None

    @property
    def identity(self) -> str:
        """Tells this model's answers from another's in a ledger."""
        return self.name

    def most_cost(self, tokens: int) -> float:
        """Dollars for a request of this many tokens, erring high. Raises if there is no telling."""
        raise SetupError(f"The {self.name} model has no known price, so no cap can be kept; use another.")

    def estimate(self, request: object) -> float:
        return self.most_cost(_size(request) + _PROMPT_TOKENS)  # no token is shorter than a byte

    async def request_once(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        """Through the ledger if there is one, which keeps only replies that are valid."""
        if self.ledger is None:
            return await self.request(state, questions)

        async def buy() -> tuple[Any, Usage]:
            reply, kept = await self.request(state, questions), []
            for key, question in questions.items():
                answer = self.validated(key, question, reply.answers.get(key))
                pick = question.outcomes.index(answer.choice) if isinstance(answer, ChoiceAnswer) else None
                kept.append(
                    [[answer.probabilities[name] for name in question.outcomes], answer.calibrated, pick]
                )
            return [reply.model, kept], reply.usage

        request = [state, [to_wire(question) for question in questions.values()]]
        (model, kept), usage = await self.ledger.once(self.identity, request, self.estimate(request), buy)
        answers = {
            key: raw_answer(question, chances, calibrated=calibrated)
            | ({} if pick is None else {"choice": question.outcomes[pick]})
            for (key, question), (chances, calibrated, pick) in zip(questions.items(), kept, strict=True)
        }
        return Reply(answers, model, usage)

    @abstractmethod
    async def request(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        """One request that is within the limits."""

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        exchange = _Exchange(self, state)
        fitting = {key: question for key, question in questions.items() if exchange.fits(question)}
        crowded = {key: exchange.divisible(key, questions[key]) for key in questions if key not in fitting}
        answers, *narrowed = await _all(
            [exchange.ask(fitting), *map(exchange.narrow, crowded, crowded.values())]
        )
        return Reply(answers | dict(zip(crowded, narrowed, strict=True)), exchange.model, exchange.usage)


class _Exchange:
    """All the requests made for one state."""

    def __init__(self, backend: RemoteBackend, state: Content) -> None:
        self._backend = backend
        self._limits = backend.limits
        self._state = state
        self._state_bytes = _size(state) + _ENVELOPE_BYTES
        self._slots = asyncio.Semaphore(_PARALLEL_REQUESTS)
        self.model = backend.name
        self.usage = Usage()

    def fits(self, question: Question) -> bool:
        most = self._limits.levels if isinstance(question, Score) else self._limits.options
        size = self._state_bytes + _size(to_wire(question))
        return len(question.outcomes) <= most and size <= self._limits.question_bytes

    def divisible(self, key: str, question: Question) -> Choice:
        if isinstance(question, Choice):
            return question
        if isinstance(question, Score) and len(question.outcomes) > self._limits.levels:
            raise DecisionError(
                f"{key!r} has {len(question.outcomes)} levels and this server takes {self._limits.levels}; "
                "use fewer."
            )
        raise self._too_large(key)

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, object]:
        answers: dict[str, object] = {}
        for some in await _all(map(self._send, self._batches(questions))):
            answers |= some
        return answers

    async def narrow(self, key: str, question: Choice) -> dict[str, object]:
        """Plays the options in groups, then the groups' leaders against each other."""
        if self.fits(question):
            return self._backend.validated(key, question, (await self.ask({key: question}))[key]).to_json()
        groups = {f"{key}.{number}": group for number, group in enumerate(self._groups(key, question))}
        raw = await self.ask({name: group for name, group in groups.items() if len(group.criteria) > 1})
        places = max(1, min(_SURVIVORS_PER_GROUP, self._limits.options // len(groups)))
        survivors: set[str] = set()
        fallen: dict[str, tuple[str, float]] = {}
        for name, group in groups.items():
            if len(group.criteria) == 1:
                survivors.update(group.criteria)
                continue
            answer = self._backend.validated(name, group, raw[name]).to_json()
            odds = answer["probabilities"]
            ranked = sorted(odds, key=lambda option: (option != answer["choice"], -odds[option]))
            kept = ranked[: min(places, len(ranked) - 1)]
            survivors.update(kept)
            for option in ranked[len(kept) :]:
                fallen[option] = (kept[-1], min(1.0, odds[option] / (odds[kept[-1]] or 1)))
        final = await self.narrow(key, _only(question, (o for o in question.criteria if o in survivors)))
        # An option that fell keeps its odds against the last of its group that went on.
        weights: dict[str, float] = dict(final["probabilities"])  # type: ignore[call-overload]
        weights |= {option: weights[anchor] * ratio for option, (anchor, ratio) in fallen.items()}
        total = sum(weights.values())
        return final | {"probabilities": {option: weight / total for option, weight in weights.items()}}

    def _groups(self, key: str, question: Choice) -> list[Choice]:
        """Equal groups, as few as fit."""
        names = question.outcomes
        count = max(2, -(-len(names) // self._limits.options))
        while count <= (len(names) + 1) // 2 and len(names) > 2:
            groups = [_only(question, names[start::count]) for start in range(count)]
            if all(map(self.fits, groups)):
                return groups
            count += max(1, count // 4)
        raise self._too_large(key)

    def _batches(self, questions: Mapping[str, Question]) -> Iterator[dict[str, Question]]:
        batch: dict[str, Question] = {}
        size = options = 0
        for key, question in questions.items():
            more_size, more_options = _size({key: to_wire(question)}), len(question.outcomes)
            if batch and (
                len(batch) == self._limits.questions
                or options + more_options > self._limits.options_in_request
                or self._state_bytes + size + more_size > self._limits.request_bytes
            ):
                yield batch
                batch, size, options = {}, 0, 0
            batch[key] = question
            size += more_size
            options += more_options
        if batch:
            yield batch

    async def _send(self, batch: Mapping[str, Question]) -> dict[str, object]:
        async with self._slots:
            reply = await self._backend.request_once(self._state, batch)
        self.model = reply.model
        self.usage += reply.usage
        return {key: reply.answers.get(key) for key in batch}

    def _too_large(self, key: str) -> DecisionError:
        return DecisionError(
            f"The state and question {key!r} are over this server's limit of {self._limits.question_bytes:,} "
            "bytes; send only what the question needs."
        )


def _only(question: Choice, names: Iterable[str]) -> Choice:
    return replace(question, criteria={name: question.criteria[name] for name in names})


def _size(content: object) -> int:
    return len(to_json(content).encode())


async def _all(work: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Like `gather`, but a failure stops the other requests instead of paying for them."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
