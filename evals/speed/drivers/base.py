"""What every contender's process shares: the clock, and commands as lines of JSON on stdin and stdout.

It runs in the peers' environments too, so it imports only the standard library.
"""

import asyncio
import json
import os
import re
import sys
import time
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

WIDTH, HEIGHT = 1280, 720
CHROMIUM_VARIABLE = "S1A_CHROMIUM"


@dataclass(frozen=True)
class State:
    url: str
    text: str


@dataclass(frozen=True)
class Target:
    role: str
    name: str

    @property
    def navigates(self) -> bool:
        return self.role == "link"

    @property
    def scroll_script(self) -> str:
        return (
            "[...document.links]"
            f".find(a => a.checkVisibility() && a.textContent === {json.dumps(self.name)})"
            "?.scrollIntoView({block: 'center'})"
        )


class Driver(ABC):
    def __init__(self) -> None:
        self.chromium = os.environ[CHROMIUM_VARIABLE]
        self.closers = AsyncExitStack()
        self.state = State("", "")
        self.launched_at: float | None = None
        """Set where this process is only a client, whose own start-up is not the peer's."""

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def open(self, url: str) -> State: ...

    @abstractmethod
    async def find(self, target: Target) -> Any:
        """What a model would name to click the target. This is outside the clock."""

    @abstractmethod
    async def step(self, found: Any, target: Target) -> State:
        """Click, settle and the next state. This is all that is timed."""

    def remarks(self) -> dict[str, Any]:
        """More for the reply, worked out after the clock has stopped."""
        return {}

    async def answer(self, command: dict[str, Any]) -> dict[str, Any]:
        if command["do"] == "open":
            began = time.perf_counter()
            self.state = await self.open(command["url"])
        else:
            target = Target(command["role"], command["name"])
            found = await self.find(target)
            began = time.perf_counter()
            try:
                async with asyncio.timeout(command["cap"]):
                    self.state = await self.step(found, target)
            except TimeoutError:
                return {"timed_out": True}
        ms, ended_at = (time.perf_counter() - began) * 1000, time.time()
        reply = {"ms": ms, "ended_at": ended_at, "launched_at": self.launched_at}
        return {**reply, "url": self.state.url, "text": self.state.text, **self.remarks()}


def ref_in(snapshot: str, target: Target) -> str | None:
    """In an accessibility snapshot. Where a child holds the name, it stands two lines below the ref."""
    role, name = target.role, re.escape(target.name)
    named = rf'{role} "{name}".*?\bref=(\w+)'
    by_child = rf'{role} .*?\bref=(\w+).*\n *- /url: .*\n *- \w+.*: "?{name}"?$'
    found = re.search(f"{named}|{by_child}", snapshot, re.MULTILINE)
    return (found[1] or found[2]) if found else None


def not_offered(target: Target) -> LookupError:
    return LookupError(f'the state offers no {target.role} "{target.name}"')


def serve(driver: Driver) -> None:
    """Answers commands until stdin closes, which it also does when the benchmark is killed."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print

    async def main() -> None:
        async with driver.closers:
            await driver.start()
            while line := await asyncio.to_thread(sys.stdin.readline):
                try:
                    reply = await driver.answer(json.loads(line))
                except Exception as error:  # whatever a peer raises is a failed step, and is reported as one
                    reply = {"error": f"{type(error).__name__}: {error}"}
                print(json.dumps(reply), file=replies, flush=True)

    asyncio.run(main())
