"""One running program, with the part of `BrowserRuntime`'s methods that a window has a use for."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from typing import IO

from s1a.envs.desktop.amounts import with_number_fields
from s1a.envs.desktop.atspi import Address, RefusedError
from s1a.envs.desktop.processes import ProcessGroup
from s1a.envs.desktop.reading import Reading, Target, items_of
from s1a.envs.desktop.session import Session
from s1a.envs.desktop.tree import TABLE_ROLES, Node, Role, State, read_front_window, read_head
from s1a.errors import BrowserError, StaleControlError, UnknownOutcomeError, UsageError, one_line
from s1a.runtime.observation import Observation

_DEADLINE_SECONDS = 30
_RESTLESS_SECONDS = 2
_POLL_SECONDS = 0.04
_MOST_OUTPUT = 2**20


class Window:
    allow_origins = None

    def __init__(self, session: Session, command: Sequence[str], goal: str = "") -> None:
        self._bus, self._goal = session.bus, goal
        self._reading = Reading()
        self.seen: Observation | None = None
        self._files = contextlib.ExitStack()
        # Files, since a program that filled a pipe would hang.
        self._output, self._complaints = (self._scratch_file(session) for _ in range(2))
        self._group = ProcessGroup()
        self._command, self._variables = command, session.variables

    async def open(self) -> None:
        try:
            self._program = self._group.start(
                self._command, env=self._variables, stdout=self._output, stderr=self._complaints
            )
        except (OSError, ValueError) as error:
            raise BrowserError(
                f"{self._command[0]} did not start ({error}); check the task's command."
            ) from None
        await self._settled()
        if self.exit_code is not None:
            self._complaints.seek(0)
            said = one_line(self._complaints.read(_MOST_OUTPUT).decode(errors="replace")[-200:])
            raise BrowserError(
                f"{self._command[0]} ended without a window ({said or f'exit code {self.exit_code}'}); "
                "check the task's command."
            )

    async def close(self) -> None:
        with self._files:
            await self._group.end()

    @property
    def exit_code(self) -> int | None:
        return self._program.poll()

    @property
    def output(self) -> str:
        self._output.seek(0)
        return self._output.read(_MOST_OUTPUT).decode(errors="replace")

    async def probe_for_policy(self) -> Observation:
        return self.seen or await self._settled()

    async def navigate(self, url: str) -> Observation:
        if url != "about:blank":
            raise StaleControlError("A window opens no address; use its controls.")
        return await self.probe_for_policy()

    async def click(self, ref: str) -> Observation:
        async with self._acting_on(ref) as target:
            if target.parent:
                await self._do(target.parent.address, "Selection.SelectChild", "i", target.place)
            elif target.control.value is not None or target.node.role == Role.PASSWORD_TEXT:
                # A field's own action would send its form.
                await self._bus.call(target.node.address, "Component.GrabFocus")
            else:
                await self._activate(target.node)
        return await self._settled()

    async def type_text(
        self, ref: str, text: str, *, submit: bool = False, append: bool = False, replacing: str = ""
    ) -> Observation:
        async with self._acting_on(ref) as target:
            node, held = target.node, target.control.value or ""
            if node.role in (Role.SLIDER, Role.SPIN_BUTTON) and not append:
                await self._bus.set(node.address, "Value.CurrentValue", "d", _number(text))
            elif append and text:
                end = await self._bus.get(node.address, "Text.CharacterCount")
                await self._do(node.address, "EditableText.InsertText", "isi", end, text, len(text.encode()))
            elif not append:
                whole = held.replace(replacing, text, 1) if replacing else text
                await self._do(node.address, "EditableText.SetTextContents", "s", whole.replace("\0", ""))
            if submit:
                await self._activate(node)
        return await self._settled()

    async def select(self, ref: str, option: Sequence[str]) -> Observation:
        async with self._acting_on(ref) as target:
            node, options = target.node, target.control.options
            if not option or not set(option) <= set(options):
                raise UsageError("That is not among the control's options; choose one that is.")
            places = [options.index(each) for each in option]
            if node.role in TABLE_ROLES:
                # Nothing is unselected: a list that takes one row sees to that itself.
                for place in places:
                    await self._do(node.address, "Table.AddRowSelection", "i", target.rows[place])
            else:
                place = await self._bus.call(
                    items_of(node)[places[-1]].address, "Accessible.GetIndexInParent"
                )
                await self._do(node.address, "Selection.SelectChild", "i", place)
        return await self._settled()

    async def back(self) -> Observation:
        raise StaleControlError("A window has no page to go back to; use its buttons.")

    async def press_key(self, key: str) -> Observation:
        raise StaleControlError("No key is sent to a window; use its controls.")

    def _scratch_file(self, session: Session) -> IO[bytes]:
        return self._files.enter_context(tempfile.TemporaryFile(dir=session.folder))

    @contextlib.asynccontextmanager
    async def _acting_on(self, ref: str) -> AsyncIterator[Target]:
        target = self._reading.targets.get(ref)
        async with self._deadline():
            try:
                if target is None or not await self._is_unchanged(target):
                    raise RefusedError
                yield target
            except RefusedError:
                self.seen = None
                raise StaleControlError("The control changed or refused; look again.") from None

    async def _is_unchanged(self, target: Target) -> bool:
        now = await read_head(self._bus, target.node.address)
        return now.has(State.SENSITIVE) and now.name in (target.node.name, "")

    async def _do(self, at: Address, member: str, signature: str, *body: object) -> None:
        if not await self._bus.call(at, member, signature, *body):
            raise RefusedError

    async def _activate(self, node: Node) -> None:
        await self._bus.get(node.address, "Action.NActions")  # refuses while nothing has been done yet
        with contextlib.suppress(RefusedError):  # a program that ends at this may not live to reply
            await self._bus.call(node.address, "Action.DoAction", "i", 0)

    async def _settled(self) -> Observation:
        """Once two looks agree or the program has ended. Between two of its windows, there is none to see."""
        async with self._deadline():
            earlier, since = None, time.monotonic()
            while self.exit_code is None:
                window = await read_front_window(self._bus)
                if window is None:
                    since = time.monotonic()
                elif window == earlier or (earlier and time.monotonic() - since > _RESTLESS_SECONDS):
                    break
                earlier = window
                await asyncio.sleep(_POLL_SECONDS)
            else:
                window = None
        self.seen = with_number_fields(self._reading.observation(window), self._goal)
        return self.seen

    @contextlib.asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                yield
        except TimeoutError:
            raise UnknownOutcomeError(
                f"{self._command[0]} showed no window that answers in {_DEADLINE_SECONDS} s; "
                "check that it works with a screen reader."
            ) from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise StaleControlError("That control takes only a number; give one.") from None
