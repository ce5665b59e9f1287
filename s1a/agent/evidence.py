"""A run's screenshots and Playwright trace. Failing to get them never fails the run."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from s1a.agent.hands import Hands
from s1a.agent.run_log import RunLog
from s1a.errors import S1aError, one_line
from s1a.rails.secrets import Secrets
from s1a.runtime.browser import BrowserRuntime, Veil

NO_TRACE_OF_SECRETS = (
    "A trace keeps every keystroke and request, so it would hold the secret; use --screenshots instead."
)


class Evidence:
    def __init__(
        self,
        runtime: BrowserRuntime,
        log: RunLog,
        hands: Hands,
        secrets: Secrets,
        *,
        screenshots: bool,
        trace: bool,
    ) -> None:
        self._runtime, self._log, self._hands, self._secrets = runtime, log, hands, secrets
        self._takes_screenshots, self._starts_trace = screenshots, trace
        self._trace: Path | None = None

    async def before(self, tool: str, arguments: Mapping[str, Any]) -> float:
        """Returns the seconds that it took, which are no part of the step."""
        began = time.perf_counter()
        if self._starts_trace:
            self._starts_trace = False
            with self._or_noted("trace"):
                path = self._log.directory / "trace.zip"
                path = self._unused("trace-{}.zip") if path.exists() else path
                await self._runtime.start_trace(path, self._log.directory.name)
                self._trace = path
        target = arguments.get("target")
        await self._take(_label(tool, arguments), target if isinstance(target, str) else None)
        return time.perf_counter() - began

    async def finish(self, status: str) -> None:
        await self._take(f"end: {status}", None)
        if self._trace:
            with self._or_noted("trace"):
                await self._runtime.stop_trace()
                self._log.write("trace", file=self._trace.name)

    async def _take(self, label: str, ref: str | None) -> None:
        if self._takes_screenshots:
            with self._or_noted("screenshot"):
                await self._screenshot(ref)
        if self._trace:
            with self._or_noted("trace step"):
                await self._runtime.mark_trace(label)

    async def _screenshot(self, ref: str | None) -> None:
        secrets = self._secrets
        veil = Veil(lambda text: secrets.redact(text) != text, self._hands.secret_refs) if secrets else None
        picture = await self._runtime.picture(ref, veil=veil)
        path = self._unused("screenshots/{:03}.jpg")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(picture.jpeg)
        file = path.relative_to(self._log.directory).as_posix()
        self._log.write("screenshot", file=file, width=picture.width, height=picture.height, box=picture.box)

    def _unused(self, pattern: str) -> Path:
        """The runs of a series share one folder."""
        paths = (self._log.directory / pattern.format(number) for number in itertools.count(1))
        return next(path for path in paths if not path.exists())

    @contextlib.contextmanager
    def _or_noted(self, what: str) -> Iterator[None]:
        try:
            yield
        except (S1aError, OSError) as error:
            self._log.write("not_saved", what=what, reason=one_line(error))


def _label(tool: str, arguments: Mapping[str, Any]) -> str:
    said = (arguments.get(name) for name in ("element", "url", "key", "direction", "text", "values"))
    return one_line(f"{tool.removeprefix('browser_')} {': '.join(str(part) for part in said if part)}", 120)
