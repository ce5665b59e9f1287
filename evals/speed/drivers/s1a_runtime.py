"""s1a's runtime alone, with no guard and no model, as the peers are."""

import time
from typing import Any

from evals.speed.drivers.base import Driver, State, Target, not_offered, serve
from s1a.errors import BrowserError
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation


def ref_of(seen: Observation, target: Target) -> str:
    for control in seen.controls:
        if (control.role, control.name) == (target.role, target.name):
            return control.ref
    raise not_offered(target)


def last_split(runtime: BrowserRuntime) -> dict[str, float]:
    return dict(runtime._last_split)


class Runtime(Driver):
    async def start(self) -> None:
        self._runtime = await self.closers.enter_async_context(BrowserRuntime())

    async def open(self, url: str) -> State:
        return self._state_of(await self._runtime.navigate(url))

    async def find(self, target: Target) -> str:
        return ref_of(self._seen, target)

    async def step(self, found: str, target: Target) -> State:
        return self._state_of(await self._runtime.click(found))

    def remarks(self) -> dict[str, Any]:
        return {"split": last_split(self._runtime)}

    async def answer(self, command: dict[str, Any]) -> dict[str, Any]:
        return await (self._hang() if command["do"] == "hang" else super().answer(command))

    async def _hang(self) -> dict[str, Any]:
        hang, count = (ref_of(self._seen, Target("button", name)) for name in ("Hang", "Add one"))
        began = time.perf_counter()
        try:
            await self._runtime.click(hang)
        except BrowserError:
            reported = time.perf_counter()
        else:
            return {"error": "The hung page was not reported."}
        state = self._state_of(await self._runtime.click(count))
        ms = (time.perf_counter() - began) * 1000
        return {"reported_ms": (reported - began) * 1000, "ms": ms, "url": state.url, "text": state.text}

    def _state_of(self, seen: Observation) -> State:
        self._seen = seen
        return State(seen.url, seen.snapshot())


if __name__ == "__main__":
    serve(Runtime())
