"""`browse`, blocking until the goal is met or given up."""

from typing import TYPE_CHECKING, Any

from playwright.sync_api import Page

from s1a.decisions.model import DecisionModel as AsyncModel
from s1a.errors import UsageError
from s1a.sync_api._loop import run
from s1a.sync_api._model import DecisionModel
from s1a.sync_api._page import as_async, run_beside
from s1a.sync_api._runtime import BrowserRuntime

if TYPE_CHECKING:
    from s1a.agent.actions import Result


def browse(
    goal: str,
    *,
    url: str | None = None,
    page: Page | None = None,
    runtime: BrowserRuntime | None = None,
    model: DecisionModel | AsyncModel | str | None = None,
    **options: Any,
) -> "Result":
    """As `s1a.browse`, which lists the `options`. `page` is one of `playwright.sync_api`."""
    from s1a.agent import api  # a script that only drives the runtime need not wait for it

    if not isinstance(runtime, BrowserRuntime | None):
        raise UsageError("runtime is not an s1a.sync_api.BrowserRuntime; pass one, or give a page as page=.")
    work = api.browse(
        goal,
        url=url,
        page=None if page is None else as_async(page),
        runtime=runtime._async if runtime else None,
        model=model._async if isinstance(model, DecisionModel) else model,
        **options,
    )
    if runtime is not None:
        return runtime._run(work)
    return run(work) if page is None else run_beside(page, work)
