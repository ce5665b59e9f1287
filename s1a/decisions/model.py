"""The one seam that every judgment goes through: `await model.decide(state, questions)`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from s1a.decisions.answers import Answer, Answers, Usage
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Content, Question
from s1a.decisions.validation import InvalidAnswerError, raw_answer, read_answer
from s1a.errors import DecisionError, UsageError


class DecisionModel(ABC):
    """Answers typed questions about a state with probabilities. Make one with `load_model`."""

    def __init__(self, name: str, policies: Policies | None = None) -> None:
        self.name = name
        self.policies = policies or Policies()

    @abstractmethod
    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        """Answers every question or raises `DecisionError`."""

    async def warm_up(self) -> None:  # noqa: B027 - most models have nothing to load
        """Does the slow part of the first decision now, and fails now if it would fail then."""

    async def preload(self, policies: Sequence[str]) -> None:  # noqa: B027 - as above
        """Loads what these policies need, at a moment when the caller would be waiting anyway."""

    async def aclose(self) -> None:  # noqa: B027 - most models hold no connection
        """Closes the model's connections."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()


@dataclass(frozen=True)
class Reply:
    """What a backend says, before it is validated: wire-format answers by question id."""

    answers: Mapping[str, object]
    model: str
    usage: Usage = field(default_factory=Usage)


class Backend(DecisionModel):
    """A model that gives raw replies; this class validates, times and counts them."""

    backend: ClassVar[str]

    def __init__(self, policies: Policies | None = None) -> None:
        super().__init__(self.backend, policies)

    @abstractmethod
    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply: ...

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        started = time.perf_counter()
        _check_request(state, questions)
        # Some servers refuse a question with one outcome, and none is needed to answer it.
        open_questions = {key: question for key, question in questions.items() if len(question.outcomes) > 1}
        reply = await self.reply(state, open_questions) if open_questions else Reply({}, self.name)
        answers = {
            key: self.validated(
                key,
                question,
                reply.answers.get(key)
                if key in open_questions
                else raw_answer(question, [1], calibrated=True),
            )
            for key, question in questions.items()
        }
        return Answers(
            answers, model=reply.model, ms=(time.perf_counter() - started) * 1000, usage=reply.usage
        )

    def validated(self, key: str, question: Question, raw: object) -> Answer:
        try:
            return read_answer(question, raw, self.backend)
        except InvalidAnswerError as problem:
            raise DecisionError(
                f"The {self.name} model gave no valid answer to {key!r}: {problem}; "
                "retry or use another model."
            ) from None


def _check_request(state: object, questions: object) -> None:
    if not isinstance(state, str | Mapping | list | tuple):
        raise UsageError(f"A state cannot be {type(state).__name__}; give text, a dict or a list.")
    if not isinstance(questions, Mapping) or not questions:
        raise UsageError("Nothing was asked; give a dict of id to Noul, Choice or Score.")
    for key, question in questions.items():
        if not isinstance(question, Question):
            raise UsageError(f"Question {key!r} is a {type(question).__name__}; use Noul, Choice or Score.")
