"""A decision model whose calls block."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from s1a.decisions import loading, model
from s1a.decisions.answers import Answers
from s1a.decisions.questions import Content, Question
from s1a.sync_api._loop import run


class DecisionModel:
    """Make one with `load_model`, or from an async `s1a.DecisionModel` of your own."""

    def __init__(self, wrapped: model.DecisionModel) -> None:
        self._async = wrapped
        self.name = wrapped.name
        self.policies = wrapped.policies

    def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        """Answers every question or raises `DecisionError`."""
        return run(self._async.decide(state, questions))

    def close(self) -> None:
        """Closes the model's connections."""
        run(self._async.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load_model(name: str | None = None, *, policies: str | Path | None = None) -> DecisionModel:
    """As `s1a.load_model`."""
    return DecisionModel(loading.load_model(name, policies=policies))
