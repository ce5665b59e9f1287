"""Gives the browser to a person when a challenge is in the way. The agent never touches one."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from s1a.runtime.browser import BrowserRuntime

OnChallenge: TypeAlias = Callable[[BrowserRuntime, str], Any]
"""Takes the browser and the reason. It may be a coroutine function, and returns when the person has acted."""

_PATIENCE_SECONDS = 300
_LOOK_SECONDS = 0.5
# Someone who is still typing an answer has not given it.
_STEADY_SECONDS = 2.0
_QUIET_SECONDS = 15.0


class Person:
    def __init__(self, runtime: BrowserRuntime, on_challenge: OnChallenge | None) -> None:
        self._runtime = runtime
        self._on_challenge = on_challenge
        self._gives_up_at = 0.0
        self.is_asked = False

    async def attend(self, reason: str) -> bool:
        """Whether the page may have been dealt with. In a window, that is after each change."""
        if not self.is_asked:
            self.is_asked, self._gives_up_at = True, time.monotonic() + _PATIENCE_SECONDS
            if self._on_challenge:
                # In a thread, since a plain function may well wait for input.
                result = await asyncio.to_thread(self._on_challenge, self._runtime, reason)
                if inspect.isawaitable(result):
                    await result
                return True
        return self._runtime.headed and await self._changed()

    async def _changed(self) -> bool:
        # Not every challenge shows that it was passed, so a quiet page is looked at now and then too.
        last, changed_at = await self._glance(), time.monotonic() + _QUIET_SECONDS
        while time.monotonic() < self._gives_up_at:
            await asyncio.sleep(_LOOK_SECONDS)
            if (now := await self._glance()) != last:
                last, changed_at = now, time.monotonic()
            elif time.monotonic() > changed_at + _STEADY_SECONDS:
                return True
        return False

    async def _glance(self) -> object:
        seen = await self._runtime.observe()
        return seen.url, [
            (control.ref, control.name, control.value, control.checked) for control in seen.controls
        ]
