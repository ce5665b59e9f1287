"""`s1a.browse`: one goal through the direct loop, which needs no openJiuwen."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playwright.async_api import Page

from s1a.agent.actions import Result
from s1a.agent.brief import checked_values
from s1a.agent.browsing import Browsing
from s1a.agent.open_page import OpenPageRun, has_open_page
from s1a.agent.run import Setup
from s1a.agent.task import check_task, split_address
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.gate import OnAsk
from s1a.rails.page import guard_for
from s1a.rails.permissions import Permissions
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.urls import origin
from s1a.settings import load_settings

if TYPE_CHECKING:
    from s1a.decisions.backends.chat import ChatModel


async def browse(
    goal: str,
    *,
    url: str | None = None,
    page: Page | None = None,
    runtime: BrowserRuntime | None = None,
    model: DecisionModel | str | None = None,
    values: Mapping[str, object] | None = None,
    max_steps: int = 30,
    timeout: float = 300,
    headed: bool = False,
    storage_state: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    allow_origins: Sequence[str] | None = None,
    allow_schemes: Iterable[str] = (),
    secrets: Iterable[str] = (),
    uploads: Iterable[str | Path] = (),
    guard: bool = True,
    gate: bool = True,
    on_ask: OnAsk | None = None,
    chat: bool = True,
    screenshots: bool = False,
) -> Result:
    """Reaches the page, finds the fact or does the task that `goal` describes.

    A goal that was not met raises nothing: read the result's `status` and `reason`.

    Args:
        goal: What to find or do, in words.
        url: Where to start. Without it, the page that is open, or the address that the goal names.
        page: A Playwright page to work on, which stays open.
        runtime: The browser to use, which stays yours to close. With neither, a fresh one is launched.
        model: A decision model or its name. Falls back on S1A_MODEL, then `local`.
        values: By name, what may be entered in forms besides what the goal says.
        max_steps: Actions after opening `url`.
        timeout: Seconds for the whole goal.
        headed: Shows the window, and waits there for a person at a CAPTCHA.
        storage_state: The cookies that a fresh browser starts with.
        allow_origins: Refuses requests to anywhere but these and the origin of the start.
        allow_schemes: Schemes that may be opened besides http and https.
        secrets: `NAME` or `NAME@ORIGIN` for each environment variable that no model or log may see.
        uploads: The files and folders that may be uploaded.
        guard: Screens page text before any model reads it.
        gate: Ends as `needs_human` before paying, deleting or sending that the goal did not ask for.
        on_ask: Called instead with the `Call` and the `Verdict`, and returns True to go ahead.
        chat: Lets S1A_CHAT_MODEL, if set, write values, plans and answers.
        screenshots: Saves one before each action, for `s1a report`.
    """
    if not isinstance(goal, str):
        raise UsageError(f"The goal is a {type(goal).__name__}; give it in words, and a page as page=.")
    check_task(goal)
    if not isinstance(model, DecisionModel | str | None):
        raise UsageError(f"A {type(model).__name__} is not a model; pass load_model(...) or a name.")
    permissions = Permissions(secrets=secrets, uploads=uploads, schemes=allow_schemes)
    start_url = None if url is None else permissions.address(str(url))
    async with contextlib.AsyncExitStack() as opened:
        if runtime is None:
            start = start_url or _start_of(goal, page, permissions)
            allowed = _with_origin(allow_origins, start)
            runtime = BrowserRuntime(
                page=page, headed=headed, storage_state=storage_state, allow_origins=allowed
            )
            opened.push_async_callback(runtime.close)
        elif not isinstance(runtime, BrowserRuntime):
            raise UsageError("runtime is not an s1a.BrowserRuntime; pass one, or give a page as page=.")
        elif page is not None or headed or storage_state is not None or allow_origins is not None:
            raise UsageError(
                "A runtime has its own page, headed, storage_state and allow_origins; give them to it."
            )
        if not isinstance(model, DecisionModel):
            model = await opened.enter_async_context(load_model(model))
        if writer := configured_chat() if chat else None:
            await opened.enter_async_context(writer)
        setup = Setup(
            model=model,
            make_policy=Browsing,
            guard=guard_for(model) if guard else None,
            permissions=permissions,
            max_steps=max_steps,
            timeout=timeout,
            start_url=start_url,
            values=checked_values(values or {}),
            chat=writer.write if writer else None,
            gate=gate,
            on_ask=on_ask,
            screenshots=screenshots,
        )
        await asyncio.gather(model.warm_up(), runtime.start())
        is_open = start_url is None and await has_open_page(runtime)
        return await OpenPageRun(setup, runtime, goal, is_open=is_open).to_the_end()


def configured_chat() -> "ChatModel | None":
    """The model that S1A_CHAT_MODEL names."""
    if not load_settings().chat_model:
        return None
    from s1a.decisions.backends.chat import ChatModel  # its SDK is slow to import

    return ChatModel()


def _start_of(goal: str, page: Page | None, permissions: Permissions) -> str:
    named, _ = split_address(goal)
    if page is None:
        if named is None:
            raise UsageError("There is nowhere to start; give url=, page= or runtime=.")
        return permissions.address(named)
    if not isinstance(page, Page):
        raise UsageError("page is not a page of playwright.async_api; for a sync one, use s1a.sync_api.")
    if page.is_closed():
        raise UsageError("The page is closed; give one that is open.")
    if (browser := page.context.browser) and browser.browser_type.name != "chromium":
        raise UsageError(f"s1a cannot drive {browser.browser_type.name}; give it a page of Chromium.")
    return permissions.address(named) if named and page.url == "about:blank" else page.url


def _with_origin(allowed: Sequence[str] | None, start: str) -> Sequence[str] | None:
    if allowed is None or isinstance(allowed, str) or origin(start) == "null":
        return allowed
    return [*allowed, origin(start)]
