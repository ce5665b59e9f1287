"""Turns a backend's raw answer into a validated one. What cannot be trusted is an error, never a zero."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from s1a.decisions.answers import Answer, ChoiceAnswer, NoulAnswer, ScoreAnswer
from s1a.decisions.questions import Choice, Noul, Question
from s1a.errors import one_line

# Servers round each probability to two places, so the sum drifts further with every option.
_ROUNDING = 0.005
_MOST_DRIFT = 0.25
_MOST_LOST = 0.9


class InvalidAnswerError(ValueError):
    """Says what is wrong with one answer; the caller adds whose it was."""


def raw_answer(question: Question, probabilities: Sequence[float], *, calibrated: bool) -> dict[str, Any]:
    """The wire form of a distribution over `question.outcomes`, for backends that run in process."""
    if isinstance(question, Noul):
        return {"noul": probabilities[0], "calibrated": calibrated}
    return {
        "probabilities": dict(zip(question.outcomes, probabilities, strict=True)),
        "calibrated": calibrated,
    }


def read_answer(question: Question, raw: object, backend: str) -> Answer:
    if not isinstance(raw, Mapping):
        raise InvalidAnswerError("the answer is missing")
    if raw.get("type", question.kind) != question.kind:
        raise InvalidAnswerError(f"a {question.kind} was answered as {one_line(raw['type'], 20)}")
    calibrated = raw.get("calibrated", True) is True
    if isinstance(question, Noul):
        yes = _probability(raw.get("noul"))
        return NoulAnswer(
            probabilities={"true": yes, "false": 1 - yes}, backend=backend, calibrated=calibrated
        )
    probabilities = _distribution(raw.get("probabilities"), question.outcomes)
    if isinstance(question, Choice):
        choice = _pick(raw.get("choice"), probabilities)
        return ChoiceAnswer(
            choice=choice, probabilities=probabilities, backend=backend, calibrated=calibrated
        )
    legend = dict(zip(question.outcomes, question.criteria, strict=True))
    return ScoreAnswer(legend=legend, probabilities=probabilities, backend=backend, calibrated=calibrated)


def _probability(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not -1e-6 <= value <= 1 + 1e-6:
        raise InvalidAnswerError(f"{one_line(repr(value), 40)} is not a probability")
    return min(1.0, max(0.0, float(value)))


def _distribution(raw: object, outcomes: Sequence[str]) -> dict[str, float]:
    if not isinstance(raw, Mapping):
        raise InvalidAnswerError("it has no probabilities")
    given = {str(outcome): _probability(value) for outcome, value in raw.items()}
    if strangers := given.keys() - set(outcomes):
        raise InvalidAnswerError(f"{one_line(min(strangers), 60)!r} was never offered")
    total = math.fsum(given.values())
    slack = min(_MOST_DRIFT, _ROUNDING * (len(outcomes) + 2))
    # A long flat tail rounds away to nothing, which can lose more than any other rounding adds.
    rounded_away = _ROUNDING * sum(p == 0 for p in given.values())
    if not 1 - min(_MOST_LOST, slack + rounded_away) <= total <= 1 + slack:
        raise InvalidAnswerError(f"its probabilities sum to {total:.2f}")
    # The sum shows that an outcome left out has no weight to speak of.
    return {outcome: given.get(outcome, 0.0) / total for outcome in outcomes}


def _pick(stated: object, probabilities: Mapping[str, float]) -> str:
    likeliest = max(probabilities, key=probabilities.__getitem__)
    if stated is None:
        return likeliest
    if not isinstance(stated, str) or stated not in probabilities:
        raise InvalidAnswerError(f"{one_line(stated, 60)!r} was never offered")
    # Rounding can tie or swap the leaders; there the server's own pick knows better.
    if probabilities[stated] < probabilities[likeliest] - 3 * _ROUNDING:
        raise InvalidAnswerError(f"it picks {one_line(stated, 60)!r} but rates another option higher")
    return stated
