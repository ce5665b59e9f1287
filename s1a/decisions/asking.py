"""One question and its state, as a person gives them to `s1a decide` or a model to the MCP tool."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from s1a.decisions.answers import Answers
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Choice, Content, Noul, Question, Score
from s1a.errors import UsageError

KEY = "question"


def question_from(
    text: str | None,
    options: Mapping[str, str | None],
    levels: Sequence[str],
    policy: str | None,
    policies: Policies,
) -> Question:
    """A choice with options, a score with levels, else yes or no."""
    if options and levels:
        raise UsageError("A question has options or levels, not both; drop one of the two.")
    if (text is None) == (policy is None):
        raise UsageError("Say what to ask, with either a question or the name of a policy.")
    if policy is not None:
        known = policies.get(policy)
        if levels or (options and known.spec.type != "choice"):
            raise UsageError(
                f"Policy {policy} is a {known.spec.type} with its own criteria; drop the others."
            )
        return known.question(options)
    return (
        Choice(text or "", options) if options else Score(text or "", levels) if levels else Noul(text or "")
    )


def state_from(text: str) -> Content:
    """A JSON object or list as such, and all else as text."""
    if not text.strip():
        raise UsageError("The state is empty; give the text or JSON to judge.")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return data if isinstance(data, dict | list) else text


def answer_json(answers: Answers) -> dict[str, Any]:
    facts = {"model": answers.model, "ms": round(answers.ms, 2), "usage": asdict(answers.usage)}
    return {**answers[KEY].to_json(), **facts}
