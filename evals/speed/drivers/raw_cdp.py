"""The floor: a click and one look at the viewport over a bare CDP socket, with no checks of any kind."""

import asyncio
import json
from typing import Any

from websockets.asyncio.client import connect

from evals.speed.drivers.base import HEIGHT, WIDTH, Driver, State, Target, not_offered, serve

_LOOK = """JSON.stringify([location.href,
  [...document.querySelectorAll("a[href], button, input, select, textarea, h1, h2, h3")].flatMap((one) => {
    const box = one.getClientRects()[0];
    if (!box || box.top < 0 || box.bottom > innerHeight) return [];
    return [[one.localName, one.textContent || one.name, box.x + box.width / 2, box.y + box.height / 2]];
  })])"""
_PARSED = 'document.readyState !== "loading" || new Promise((go) => addEventListener("DOMContentLoaded", go))'


class Floor(Driver):
    _sent = 0
    _session: str | None = None
    _is_loading = False

    async def start(self) -> None:
        flags = ["--headless", "--no-first-run", "--remote-debugging-port=0", "--user-data-dir=profile"]
        browser = await asyncio.create_subprocess_exec(
            self.chromium, *flags, "about:blank", stderr=asyncio.subprocess.PIPE
        )
        self.closers.push_async_callback(browser.communicate)
        self.closers.callback(browser.terminate)
        assert browser.stderr
        await browser.stderr.readuntil(b"DevTools listening on ")
        address = (await browser.stderr.readline()).decode().strip()
        self._socket = await self.closers.enter_async_context(
            connect(address, max_size=None, ping_interval=None, compression=None)
        )
        targets = (await self._call("Target.getTargets"))["targetInfos"]
        tab = next((one for one in targets if one["type"] == "page"), None)
        tab = tab or await self._call("Target.createTarget", url="about:blank")
        self._session = (await self._call("Target.attachToTarget", targetId=tab["targetId"], flatten=True))[
            "sessionId"
        ]
        await self._send("Page.enable")
        size = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        await self._call("Emulation.setDeviceMetricsOverride", **size)

    async def open(self, url: str) -> State:
        await self._call("Page.navigate", url=url)
        await self._call("Runtime.evaluate", expression=_PARSED, awaitPromise=True)
        return await self._look()

    async def find(self, target: Target) -> tuple[float, float]:
        if target.navigates:
            await self._call("Runtime.evaluate", expression=target.scroll_script)
            await self._look()
        for tag, name, x, y in self._seen:
            if (tag, name) == ("a" if target.navigates else "button", target.name):
                return x, y
        raise not_offered(target)

    async def step(self, found: tuple[float, float], target: Target) -> State:
        mouse = {"x": found[0], "y": found[1], "button": "left", "clickCount": 1}
        self._is_loading = target.navigates
        await self._send("Input.dispatchMouseEvent", type="mousePressed", **mouse)
        await self._call("Input.dispatchMouseEvent", type="mouseReleased", **mouse)
        return await self._look()

    async def _look(self) -> State:
        while self._is_loading:
            await self._receive()
        found = await self._call("Runtime.evaluate", expression=_LOOK)
        url, self._seen = json.loads(found["result"]["value"])
        return State(url, "\n".join(f"{tag} {name}" for tag, name, _, _ in self._seen))

    async def _call(self, method: str, **params: Any) -> Any:
        await self._send(method, **params)
        while (message := await self._receive()).get("id") != self._sent:
            pass
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    async def _send(self, method: str, **params: Any) -> None:
        self._sent += 1
        session = {"sessionId": self._session} if self._session else {}
        await self._socket.send(json.dumps({"id": self._sent, "method": method, "params": params, **session}))

    async def _receive(self) -> Any:
        message = json.loads(await self._socket.recv())
        if message.get("method") == "Page.domContentEventFired":
            self._is_loading = False
        return message


if __name__ == "__main__":
    serve(Floor())
