"""`/v1/systemone`: TypeSafe's wire format over any decision model."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from s1a.decisions.answers import Answer
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies, Policy
from s1a.decisions.questions import Choice, Noul, Question, Score
from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.serve.errors import ApiError, invalid

# TypeSafe's own limits; its 64k tokens are counted at four characters each.
_MOST_OPTIONS, _MOST_LEVELS, _MOST_CHARACTERS = 255, 10, 256_000
_MOST_QUESTIONS = 1024
_ABOUT_ONE = re.compile(r"Look only at `[\w.]+`\. ")
_UNWORDED = "Which describes the state?"

_Content = str | dict[str, Any] | list[Any]


class _Noul(BaseModel):
    type: Literal["noul"]
    instructions: _Content | None = None
    criteria: dict[Literal["true", "false"], _Content | None] | None = None


class _Choice(BaseModel):
    type: Literal["choice"]
    instructions: _Content | None = None
    criteria: dict[str, _Content | None] = Field(min_length=1, max_length=_MOST_OPTIONS)


class _Score(BaseModel):
    type: Literal["score"]
    instructions: _Content | None = None
    criteria: list[_Content] = Field(min_length=1, max_length=_MOST_LEVELS)


class _Request(BaseModel):
    state: _Content
    questions: dict[str, Annotated[_Noul | _Choice | _Score, Field(discriminator="type")]] = Field(
        min_length=1, max_length=_MOST_QUESTIONS
    )
    assets: dict[str, Any] | None = Field(None, max_length=0)


class Wordings:
    """Knows a policy by its question, since its name is never sent."""

    def __init__(self, policies: Policies) -> None:
        self._policies: dict[tuple[str, str], list[Policy]] = defaultdict(list)
        for policy in map(policies.get, policies.names()):
            self._policies[policy.spec.type, " ".join(policy.spec.instructions.split())].append(policy)

    def named(self, question: Question) -> Question:
        asked = question.instructions
        text = " ".join(str(asked.get("question") if isinstance(asked, Mapping) else asked).split())
        prefix = _ABOUT_ONE.match(text)
        worded = self._policies.get((question.kind, text[prefix.end() :] if prefix else text), [])
        if isinstance(question, Score):
            worded = [each for each in worded if len(each.spec.criteria or ()) == len(question.criteria)]

        def fit(policy: Policy) -> tuple[int, bool]:
            listed, offered = set(policy.spec.criteria or ()), set(question.outcomes)
            return len(listed & offered) - len(listed - offered), policy.spec.local is not None

        return replace(question, policy=max(worded, key=fit).name) if worded else question


async def system_one(model: DecisionModel, wordings: Wordings, body: dict[str, Any]) -> dict[str, Any]:
    try:
        request = _Request.model_validate(body)
    except ValidationError as error:
        raise invalid(error, 422) from None
    if len(to_json(body)) > _MOST_CHARACTERS:
        message = f"The state and questions are over {_MOST_CHARACTERS:,} characters; send less."
        raise ApiError(400, "max_tokens_exceeded", message)
    questions = {key: wordings.named(_question(key, wire)) for key, wire in request.questions.items()}
    try:
        answers = await model.decide(request.state, questions)
    except (LookupError, ValueError, ArithmeticError) as error:
        # A head was written for its policy's state, and a stranger may send any other.
        policies = sorted({each.policy for each in questions.values() if each.policy})
        if isinstance(error, UsageError) or not policies:
            raise
        message = f"The state or options do not fit policy {', '.join(policies)}; see its README.md."
        raise ApiError(422, "value_error", message, ["state"]) from error
    return {
        "model": answers.model,
        "answers": {key: _on_the_wire(answers[key], wire) for key, wire in request.questions.items()},
        "usage": {"input_tokens": answers.usage.input_tokens, "output_tokens": answers.usage.output_tokens},
    }


def _question(key: str, wire: _Noul | _Choice | _Score) -> Question:
    instructions = _structured(wire.instructions) or _UNWORDED
    try:
        if isinstance(wire, _Score):
            return Score(instructions, [_structured(level) for level in wire.criteria])
        criteria = {str(name): _structured(about) for name, about in (wire.criteria or {}).items()}
        if isinstance(wire, _Choice):
            return Choice(instructions, criteria)
        return Noul(instructions, {name: about for name, about in criteria.items() if about} or None)
    except UsageError as error:
        raise ApiError(422, "value_error", str(error), ["questions", key]) from None


def _structured(content: Any) -> Any:
    """Careful clients send an object as JSON text, because some servers take only strings."""
    if (
        isinstance(content, str)
        and content.startswith(("{", "["))
        and len(re.findall(r"[{\[]", content)) < 200
    ):
        try:
            return json.loads(content)
        except ValueError:
            pass
    return content


def _on_the_wire(answer: Answer, asked: _Noul | _Choice | _Score) -> dict[str, Any]:
    wire = {"type": asked.type, **answer.to_json()}
    del wire["backend"]
    if isinstance(asked, _Noul):
        del wire["probabilities"], wire["confidence"]
    if isinstance(asked, _Score):
        wire["legend"] = {str(level): text for level, text in enumerate(asked.criteria)}
    return wire
