"""Carries out each tool, within the server's flags. Nothing that a page wrote comes out unread."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from s1a.agent import scanning
from s1a.agent.brief import checked_values
from s1a.agent.open_page import has_open_page
from s1a.agent.run import Setup
from s1a.agent.run_log import LoggedModel, RunLog
from s1a.agent.task import check_task, split_address
from s1a.agent.tools import offered_tools, parse_call
from s1a.decisions import asking
from s1a.decisions.text import to_json
from s1a.errors import BrowserError, S1aError, UsageError, one_line
from s1a.rails.documents import document_text
from s1a.rails.injection import MAX_CHARACTERS
from s1a.rails.page import guard_for
from s1a.rails.permissions import Permissions
from s1a.runtime.browser import BrowserRuntime
from s1a.serve.mcp import tools
from s1a.serve.mcp.browser import SharedBrowser
from s1a.serve.mcp.runs import Caller, GoalRun, ToolRun, withheld_error
from s1a.textfiles import read_bytes

_LOST = (
    "The browser or its tab stopped during the call, which may have taken effect; "
    "the next call gets a new one."
)
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    content: str | dict[str, Any]
    is_error: bool = False


class Service:
    """`setup` holds the most that any call may do, and `readable` the paths that `scan` may read."""

    def __init__(
        self, setup: Setup, launch: Callable[[], BrowserRuntime], readable: Iterable[Path] = ()
    ) -> None:
        self._setup = setup
        self._secrets = setup.permissions.secrets
        self._readable = Permissions(uploads=readable)
        self._scanner = setup.guard or guard_for(setup.model)
        self._browser = SharedBrowser(launch)
        self._runtime: BrowserRuntime | None = None
        self._tool_run: ToolRun | None = None
        self._secret_fields: dict[str, str] = {}
        self.tools = tools.listing(setup.permissions, self._readable)

    async def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Reply:
        """A failure is a reply too."""
        try:
            if name == "browse":
                return await self._browse(tools.parse(tools.Browse, arguments), caller)
            if name == "scan":
                return await self._scan(tools.parse(tools.Scan, arguments), caller)
            if name == "decide":
                return await self._decide(tools.parse(tools.Decide, arguments))
            return await self._use(name, arguments, caller)
        except S1aError as error:
            return Reply(self._secrets.redact(str(error)), is_error=True)
        except Exception as error:  # its message may quote the page
            _logger.exception("%s failed.", one_line(name, 40))
            return Reply(
                f"Failed with {type(error).__name__}; the server's log has the cause.", is_error=True
            )

    async def close(self) -> None:
        try:
            self._forget_browser()
        finally:
            await self._browser.close()

    async def _browse(self, call: tools.Browse, caller: Caller) -> Reply:
        most = self._setup
        check_task(call.goal)
        setup = replace(
            most,
            start_url=most.permissions.address(call.url) if call.url else None,
            values=checked_values(call.values),
            max_steps=most.max_steps if call.max_steps is None else min(call.max_steps, most.max_steps),
            timeout=min(call.timeout or most.timeout, most.timeout),
        )
        async with self._turn(caller) as runtime:
            self._forget_page()
            is_open = setup.start_url is None and await has_open_page(runtime)
            if not (setup.start_url or is_open or split_address(call.goal)[0]):
                raise UsageError(self._with_news("No page is open; give the `url` to start from."))
            run = GoalRun(setup, runtime, call.goal, self._secret_fields, is_open=is_open)
            result = await run.pursue(caller)
            is_error = result["status"] == "error"
            is_lost = is_error and await self._browser.is_lost()
            return Reply(
                {**result, "reason": self._with_news(_LOST if is_lost else result["reason"])}, is_error
            )

    async def _use(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Reply:
        if name not in offered_tools(self._setup.permissions):
            known = ", ".join(tool.name for tool in self.tools)
            raise UsageError(f"There is no tool {one_line(name, 40)}; use one of {known}.")
        parse_call(name, arguments, self._setup.permissions)  # a mistake need not start a browser
        async with self._turn(caller) as runtime:
            self._tool_run = self._tool_run or ToolRun(self._setup, runtime, self._secret_fields)
            try:
                async with self._deadline():
                    return Reply(self._with_news(await self._tool_run.use(name, arguments, caller)))
            except S1aError as error:
                return Reply(self._with_news(_LOST if await self._browser.is_lost() else str(error)), True)

    async def _scan(self, call: tools.Scan, caller: Caller) -> Reply:
        if sum(source is not None for source in (call.text, call.url, call.path)) != 1:
            raise UsageError("scan reads one source; give exactly one of text, url and path.")
        if call.url is not None:
            source = self._setup.permissions.address(call.url)
            text = await self._page_text(source, caller)
        else:
            source = "The text" if call.path is None else call.path
            text = await asyncio.to_thread(self._document_text, call, source)
        text, task, source = self._secrets.redact((text, call.task, source))
        async with self._deadline():
            await self._scanner.model.warm_up()
            spans, log = await scanning.scan_text(self._scanner, text, task=task, source=source)
        scanning.check_judged(spans)
        places = [{"start": span.start, "end": span.end, "probability": span.probability} for span in spans]
        about = {"model": self._scanner.model.name, "usage": log.usage_json, "run_dir": str(log.directory)}
        return Reply({"flagged": bool(spans), "spans": places, **about})

    def _document_text(self, call: tools.Scan, name: str) -> str:
        if call.path is None:
            raw = (call.text or "").encode("utf-8-sig", "replace")  # the mark outranks a declared encoding
            if len(raw) > scanning.MAX_BYTES:
                raise UsageError(f"The text is over {scanning.MAX_BYTES // 2**20} MiB; scan it in parts.")
            return document_text(raw, name)
        if not self._readable.uploads:
            raise UsageError("scan may read no files; the user can allow some with --allow-read PATH.")
        if "\0" in call.path:
            raise UsageError("The path holds a null character; correct it.")
        return document_text(read_bytes(self._readable.upload(call.path), scanning.MAX_BYTES), name)

    async def _page_text(self, url: str, caller: Caller) -> str:
        """In a tab of its own, so that the page that is open stays as it is."""
        async with self._turn(caller) as runtime:
            self._forget_page()
            active = runtime.page
            earlier = set(active.context.pages)
            try:
                await runtime.new_tab()
                return await scanning.page_text(runtime, url)
            finally:
                opened = [page.close() for page in active.context.pages if page not in earlier]
                await asyncio.gather(*opened, return_exceptions=True)
                with contextlib.suppress(S1aError):  # the next turn mends what is lost
                    await runtime.activate_page(active)

    async def _decide(self, call: tools.Decide) -> Reply:
        if len(to_json(call.model_dump())) > MAX_CHARACTERS:
            raise UsageError(f"The question and its state have over {MAX_CHARACTERS:,} characters; cut them.")
        model = self._setup.model
        if call.policy:
            from s1a.measure.rules import register_rules

            register_rules()
        options = call.options if isinstance(call.options, dict) else dict.fromkeys(call.options, "")
        described = {key: text or None for key, text in options.items()}
        question = asking.question_from(call.question, described, call.levels, call.policy, model.policies)
        state = asking.state_from(call.state) if isinstance(call.state, str) else call.state
        state, question = self._secrets.redact((state, question))
        async with self._deadline():
            await model.warm_up()
            logged = LoggedModel(model, RunLog("decide", model=model.name))
            return Reply(asking.answer_json(await logged.decide(state, {asking.KEY: question})))

    @contextlib.asynccontextmanager
    async def _turn(self, caller: Caller) -> AsyncIterator[BrowserRuntime]:
        if self._browser.is_busy:
            await caller.tell("Waiting for the browser, which another call is using")
        try:
            async with self._browser.turn() as runtime:
                if runtime is not self._runtime:
                    self._forget_browser()
                    # The first use may fetch the encoder, which the guard's own timeout would not allow for.
                    await self._setup.model.warm_up()
                    self._runtime = runtime
                if self._browser.has_news:
                    self._forget_page()
                yield runtime
        except BrowserError as error:  # it may quote an address that the page chose
            raise S1aError(await self._screened(error)) from None

    @contextlib.asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._setup.timeout):
                yield
        except TimeoutError:
            raise S1aError(
                f"The call took over the server's --timeout of {self._setup.timeout:g} s; "
                "an action may have taken effect, so look before repeating it."
            ) from None

    async def _screened(self, error: BrowserError) -> str:
        message = self._secrets.redact(str(error))
        if self._setup.guard is None:
            return message
        (screened,) = await self._setup.guard.screen([message])
        return withheld_error(error) if screened.spans else screened.text

    def _with_news(self, text: str) -> str:
        return f"{self._browser.take_news()}\n{text}".lstrip()

    def _forget_page(self) -> None:
        if self._tool_run:
            self._tool_run.forget_page()

    def _forget_browser(self) -> None:
        run, self._tool_run, self._secret_fields = self._tool_run, None, {}
        if run:
            run.end()
