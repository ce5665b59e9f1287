"""Checks what a user hands to a rail. A fault found later, inside a hook, would be swallowed."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError, one_line

_Given = TypeVar("_Given")


def decision_model(model: DecisionModel | None) -> DecisionModel:
    if not isinstance(model, DecisionModel | None):
        raise UsageError(f"`model` is a {type(model).__name__}; give what `load_model(...)` returns.")
    return model or load_model()


def whole_number(name: str, value: int, least: int) -> int:
    if not isinstance(value, int) or value < least:
        raise UsageError(f"`{name}` is {one_line(repr(value), 40)}; give a whole number from {least} up.")
    return value


def seconds(name: str, value: float) -> float:
    if not isinstance(value, int | float) or not value >= 0:
        raise UsageError(f"`{name}` is {one_line(repr(value), 40)}; give a number of seconds, 0 or more.")
    return value


def callback(name: str, value: _Given) -> _Given:
    if value is not None and not callable(value):
        raise UsageError(f"`{name}` is a {type(value).__name__}; give a function, plain or async.")
    return value


def fallback_with(method: str, value: _Given) -> _Given:
    if value is not None and not callable(getattr(value, method, None)):
        raise UsageError(f"`fallback` is a {type(value).__name__}; give an object with a `{method}` method.")
    return value


async def answer_of(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a `callback`, in a thread: a plain function may well wait for a person to type."""
    answer = await asyncio.to_thread(function, *arguments)
    return await answer if inspect.isawaitable(answer) else answer
