"""Carries out tool calls on the runtime, within the user's permissions. Nothing raw comes back out."""

import contextlib
from dataclasses import asdict, replace

from s1a.agent import tools
from s1a.decisions.text import to_json
from s1a.errors import BrowserError, UsageError
from s1a.rails.page import GuardedObservation, PageGuard
from s1a.rails.permissions import Permissions
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation
from s1a.runtime.snapshot import SNAPSHOT_LIMIT
from s1a.runtime.urls import normalise_url, origin


class Hands:
    def __init__(
        self, runtime: BrowserRuntime, guard: PageGuard, permissions: Permissions, start_url: str | None
    ) -> None:
        self._runtime = runtime
        self._guard = guard
        self._permissions = permissions
        self._start_url = start_url and _with_scheme(start_url)
        self._seen: Observation | None = None
        self._is_current = False
        self._secret_fields: dict[str, str] = {}

    def share_secret_fields(self, fields: dict[str, str]) -> None:
        """Keeps them in the caller's dict, so that a field stays masked for the next run on the page."""
        self._secret_fields = fields

    @property
    def url(self) -> str | None:
        """Unscreened, so for the log alone."""
        return self._seen.url if self._seen else None

    @property
    def seen(self) -> Observation | None:
        """Unscreened and with its secrets, so for the route alone."""
        return self._seen

    @property
    def secret_refs(self) -> list[str]:
        """The fields that a secret was typed into."""
        return list(self._secret_fields)

    async def page(self) -> GuardedObservation:
        """The page as the last action left it."""
        if self._seen is None or not self._is_current:
            self._saw(await self._runtime.probe_for_policy())
        return self._guard.observe(self._seen or Observation("", ""))

    def look_again(self) -> None:
        self._is_current = False

    async def whereabouts(self) -> tuple[str, str]:
        """The address and title last seen, fit for a caller. It does not need the browser to be alive."""
        if self._seen is None:
            return "", ""
        return await self._guard.text(self._seen.url), await self._guard.text(self._seen.title)

    async def use(self, call: tools.Tool) -> str | None:
        """Returns the tool's own text, or None where the result is the page."""
        if self._start_url is None:
            await self.page()  # fixes the origin of the secrets before the first action can leave it
        self._is_current = False
        match call:
            case tools.Snapshot():
                return await (await self.page()).snapshot(call.part)
            case tools.Find():
                return await (await self.page()).find(call.text)
            case tools.Tabs(action="list"):
                return await self._guard.text(to_json([asdict(tab) for tab in await self._runtime.tabs()]))
            case tools.Evaluate():
                value = to_json(await self._runtime.evaluate(call.function))
                cut = (
                    f"\n[Cut from {len(value)} characters; return less.]"
                    if len(value) > SNAPSHOT_LIMIT
                    else ""
                )
                return await self._guard.text(value[:SNAPSHOT_LIMIT]) + cut
        self._saw(await self._act(call))
        return None

    def _saw(self, seen: Observation) -> None:
        if held := self._secret_fields:
            # A field may reformat or cut what was typed, past what any pattern would know for the secret.
            controls = (
                replace(c, value=held[c.ref]) if c.ref in held and c.value else c for c in seen.controls
            )
            seen = replace(seen, controls=tuple(controls))
        self._seen, self._is_current = seen, True
        if self._start_url is None:
            # An earlier task's pages chose where this one finds the browser, so its start still counts.
            self._start_url = self._permissions.last_start or seen.url
        if origin(self._start_url) != "null":
            self._permissions.last_start = self._start_url

    async def _act(self, call: tools.Tool) -> Observation:
        runtime, permissions = self._runtime, self._permissions
        match call:
            case tools.Navigate():
                return await self._navigate(permissions.address(call.url))
            case tools.NavigateBack():
                return await runtime.back()
            case tools.Click():
                controls = self._seen.controls if self._seen else ()
                permissions.check_link(next((c.href for c in controls if c.ref == call.target), None))
                return await runtime.click(call.target)
            case tools.Type():
                text = await self._to_type(call)
                return await runtime.type_text(
                    call.target, text, submit=call.submit, append=call.append, replacing=call.replacing
                )
            case tools.SelectOption():
                return await runtime.select(call.target, call.values)
            case tools.PressKey():
                permissions.check_key(call.key)
                return await runtime.press_key(call.key)
            case tools.Scroll():
                return await runtime.scroll(call.direction, ref=call.target)
            case tools.HandleDialog():
                if permissions.secrets.named_in(call.prompt_text or ""):
                    raise UsageError(
                        "A secret cannot be typed into a dialog, whose origin is unknown; dismiss it."
                    )
                return await runtime.handle_dialog(call.accept, call.prompt_text)
            case tools.FileUpload():
                return await runtime.upload(call.target, [permissions.upload(path) for path in call.paths])
            case tools.Tabs(action="new"):
                return await runtime.new_tab(permissions.address(call.url) if call.url else None)
            case tools.Tabs(action="close"):
                return await runtime.close_tab(call.index)
            case tools.Tabs():
                return await runtime.activate_page(call.index)
        raise AssertionError(f"{type(call).__name__} has no implementation")

    async def _to_type(self, call: tools.Type) -> str:
        secrets = self._permissions.secrets
        if not secrets or not secrets.named_in(call.text):
            if not (call.append or call.replacing):
                self._secret_fields.pop(call.target, None)
            return call.text
        home = origin(self._start_url or "")
        at = await self._runtime.origin_of(call.target)
        text = secrets.reveal(call.text, at=at, start_origin=None if home == "null" else home)
        self._secret_fields[call.target] = call.text
        return text

    async def _navigate(self, url: str) -> Observation:
        try:
            return await self._runtime.navigate(url)
        except BrowserError:
            if self._seen is not None or (await self._runtime.observe()).dialog is None:
                raise
        # An earlier task left it for a person, who has given a new task instead.
        await self._runtime.handle_dialog(False)
        return await self._runtime.navigate(url)


def _with_scheme(url: str) -> str:
    with contextlib.suppress(UsageError):  # opening it will say what is wrong
        return normalise_url(url)
    return url
