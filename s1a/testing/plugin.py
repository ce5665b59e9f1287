"""The `browse` fixture. Every pytest run loads this file, so all else is imported on first use."""

import inspect
from collections.abc import Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from s1a.agent.actions import Result
    from s1a.decisions.model import DecisionModel


@pytest.fixture(scope="session")
def s1a_model() -> "DecisionModel":
    """The model that `browse` asks: S1A_MODEL, or `local`. Override this fixture to choose another."""
    from s1a.decisions.loading import load_model

    return load_model()


@pytest.fixture
def browse(page: Any, s1a_model: Any, request: pytest.FixtureRequest) -> Iterator[Callable[..., Any]]:
    """`browse(goal)` works on the test's `page`, and fails the test unless the goal is done.

    It takes the arguments of `s1a.browse`, and is awaited where the page's own calls are.
    """
    from s1a import sync_api
    from s1a.agent import api

    begun: list[Coroutine[Any, Any, Result]] = []

    def with_defaults(options: dict[str, Any]) -> dict[str, Any]:
        return {"model": s1a_model, "page": None if "runtime" in options else page, **options}

    def checked(goal: str, result: "Result") -> "Result":
        __tracebackhide__ = True
        request.node.user_properties.append(("s1a_run", result.run_dir))
        if result.status != "done":
            raise AssertionError(_failure(goal, result))
        return result

    def blocking(goal: str, **options: Any) -> "Result":
        __tracebackhide__ = True
        return checked(goal, sync_api.browse(goal, **with_defaults(options)))

    async def pursue(goal: str, options: dict[str, Any]) -> "Result":
        __tracebackhide__ = True
        return checked(goal, await api.browse(goal, **with_defaults(options)))

    def awaitable(goal: str, **options: Any) -> Coroutine[Any, Any, "Result"]:
        begun.append(pursue(goal, options))
        return begun[-1]

    yield awaitable if inspect.iscoroutinefunction(page.goto) else blocking
    # Such a test would pass without having done anything.
    if forgotten := [work for work in begun if inspect.getcoroutinestate(work) == inspect.CORO_CREATED]:
        for work in forgotten:
            work.close()
        pytest.fail("A goal was never run; on an async page, write `await browse(...)`.", pytrace=False)


def _failure(goal: str, result: "Result") -> str:
    from s1a.errors import one_line

    facts = {
        "Reason": result.reason,
        "Page": f"{result.title} ({result.url})" if result.title else result.url,
        "Steps": "; ".join(
            f"{step.tool.removeprefix('browser_')} {step.arguments.get('element') or ''}".strip()
            for step in result.steps
        ),
        "Run folder": result.run_dir,
    }
    lines = (f"{name}: {one_line(fact, 1000)}" for name, fact in facts.items() if fact)
    return "\n".join([f"The goal ended as {result.status}: {one_line(goal)}", *lines])
