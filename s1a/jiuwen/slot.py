"""What sits in a browser agent's model slot, and the run that it is serving."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from s1a.agent.actions import Action, Finish, Result
from s1a.agent.run import Run, Setup
from s1a.decisions.backends.clients import LoopBound
from s1a.errors import S1aError, UsageError
from s1a.jiuwen.api import Model
from s1a.jiuwen.messages import as_chunk, final_message, plain_text, tool_call_message, usage_of
from s1a.jiuwen.protocol import DecisionPolicyModel
from s1a.runtime.browser import BrowserRuntime


class BrowserSlot(Model):  # type: ignore[misc]
    """Browser turns go to the policy; all others, or all if there is no policy, go to `chat`."""

    def __init__(self, setup: Setup, chat: Any = None) -> None:
        # Model.__init__ insists on building an API client, which nothing here would call.
        self.model_config = getattr(chat, "model_config", None)
        self.model_client_config = getattr(chat, "model_client_config", None)
        self._client = None
        self.setup = setup
        self.has_chat = chat is not None
        self.last_result: Result | None = None
        self._chat = chat
        self._shared_runtime: BrowserRuntime | None = None
        self._own_runtime: BrowserRuntime | None = None
        self._one_at_a_time = LoopBound(asyncio.Lock)
        self._turn_holder: object = None
        self._run: Run | None = None
        self._refusal = "The agent is not running a task."
        self._proposed: Action | None = None
        self._policy_drives: bool | None = None

    def bind_runtime(self, runtime: BrowserRuntime) -> None:
        self._shared_runtime = runtime
        self._pass_on(runtime)

    async def begin(self, task: str, holder: object) -> None:
        """Waits its turn: a parent may dispatch twice at once to the one instance, which has one page."""
        while not await self._acquired():
            if self._run is None or self._run.is_overdue:  # a stream that its reader has walked away from
                await self.end(self._turn_holder, finished=False, error=None)
        self._turn_holder = holder
        self._proposed = self._policy_drives = self.last_result = None
        try:
            runtime = self._shared_runtime
            if runtime is None:
                runtime = self._own_runtime = BrowserRuntime()
                self._pass_on(runtime)
            self._run = Run(self.setup, runtime, task)
        except S1aError as error:  # openJiuwen would swallow it
            self._refusal = str(error)

    async def end(self, holder: object, *, finished: bool, error: BaseException | None) -> Result | None:
        if holder is None or holder is not self._turn_holder:
            return None
        run, self._run, self._turn_holder = self._run, None, None
        try:
            if run and finished:
                self.last_result = await run.result()
            elif run:
                run.abandon(error)
            return self.last_result
        finally:
            runtime, self._own_runtime = self._own_runtime, None
            if (lock := self._one_at_a_time.get()).locked():
                lock.release()
            if runtime:
                await runtime.close()

    async def use_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        if self._run is None:
            return f"Error: {self._refusal}"
        action, self._proposed = self._proposed, None
        given = {key: value for key, value in arguments.items() if value is not None}
        # A rail may have rewritten the policy's call; then the rewritten one is what runs.
        if action is None or action.tool != name or not action.arguments.items() <= given.items():
            action = Action(name, given)
        return await self._run.perform(action, describe=not self._policy_drives)

    async def invoke(self, messages: Any, *, tools: Any = None, **options: Any) -> Any:
        messages = self._without_secrets(messages)
        return await self._turn(tools, lambda: self._chat.invoke(messages=messages, tools=tools, **options))

    async def stream(self, messages: Any, *, tools: Any = None, **options: Any) -> AsyncIterator[Any]:
        messages = self._without_secrets(messages)
        # One chunk: the guard has to read an answer whole before any of it goes out.
        message = await self._turn(tools, partial(self._collect, messages=messages, tools=tools, **options))
        yield as_chunk(message)

    async def _acquired(self) -> bool:
        try:
            async with asyncio.timeout(self.setup.timeout):
                return await self._one_at_a_time.get().acquire()
        except TimeoutError:
            return False

    async def _turn(self, tools: Any, ask_chat: Callable[[], Awaitable[Any]]) -> Any:
        if not any(_name(tool).startswith("browser_") for tool in tools or ()):
            if self._chat is None:
                raise UsageError(
                    "This turn needs writing, not choosing; give create_browser_agent a chat_model."
                )
            return await ask_chat()
        run = self._run
        if run is None:
            return final_message(f"error: {self._refusal}")
        if self._policy_drives is None:
            self._policy_drives = bool(self.setup.make_policy) and (
                self._chat is None or await run.has_page()
            )
        message = (
            await self._policy_turn(run) if self._policy_drives else await self._chat_turn(run, ask_chat)
        )
        return message or final_message((await run.result()).to_text())

    async def _policy_turn(self, run: Run) -> Any:
        action = self._proposed = await run.next_action()
        return action and tool_call_message(action.tool, action.arguments)

    async def _chat_turn(self, run: Run, ask_chat: Callable[[], Awaitable[Any]]) -> Any:
        if run.finish:
            return None
        async with run.budgeted():
            message = await ask_chat()
            usage = usage_of(message)
            run.log.usage += usage
            run.log.write("chat", content=message.content, usage=asdict(usage))
            # It goes on to a parent agent, and may repeat what a page said.
            content = await run.guard.text(plain_text(message.content))
            if not message.tool_calls:
                run.finish = Finish(
                    "done", "The chat model gave its answer, which nothing has checked.", content
                )
            return message.model_copy(update={"content": content})
        return None

    async def _collect(self, **request: Any) -> Any:
        # Model.stream only works for a subclass that overrides it or has a client.
        streams = getattr(type(self._chat), "stream", Model.stream) is not Model.stream
        if not streams and getattr(self._chat, "_client", None) is None:
            return await self._chat.invoke(**request)
        whole = None
        async for chunk in self._chat.stream(**request):
            whole = chunk if whole is None else whole + chunk
        return whole or final_message("")

    def _without_secrets(self, messages: Any) -> Any:
        """Tool results have none; this is for a task that spells one out."""
        secrets = self.setup.permissions.secrets
        if not secrets or isinstance(messages, str):
            return secrets.redact(messages)
        return [
            secrets.redact(each)
            if isinstance(each, dict)
            else each.model_copy(update={"content": secrets.redact(each.content)})
            for each in messages
        ]

    def _pass_on(self, runtime: BrowserRuntime) -> None:
        if isinstance(self._chat, DecisionPolicyModel):
            self._chat.bind_runtime(runtime)


def _name(tool: Any) -> str:
    return str(tool.get("function", tool).get("name", "") if isinstance(tool, dict) else tool.name)
