"""Desktop tasks as episodes. An option is a control; what to type or choose there is the picker's."""

import contextlib
from collections.abc import Sequence

from s1a.agent.actions import Action
from s1a.agent.environment import Environment, Turn
from s1a.agent.player import Pick, Player
from s1a.agent.run import Run
from s1a.decisions.model import DecisionModel
from s1a.envs.catalog import Options
from s1a.envs.desktop.pilot import start_run
from s1a.envs.desktop.session import Session, check_programs, open_session
from s1a.envs.desktop.tasks import DesktopTask
from s1a.envs.desktop.window import Window
from s1a.envs.task_rows import read_tasks
from s1a.errors import S1aError, UsageError, one_line
from s1a.resources import resource_dir
from s1a.runtime.observation import Observation

_STOP = "stop"
_MOST_LINES, _LINE_CHARACTERS = 12, 200


def create(options: Options) -> "Desktop":
    if options.variant:
        raise UsageError("desktop has no variants; give tasks of your own with --data FILE.")
    check_programs(*["zenity"] * (options.data is None), headed=options.headed)
    path = options.data or resource_dir("fixtures") / "desktop" / "tasks.jsonl"
    return Desktop(read_tasks(path, DesktopTask.from_row), headed=options.headed)


class Desktop(Environment):
    policy = "pick"
    max_steps = 20
    history = 0

    def __init__(self, tasks: Sequence[DesktopTask], *, headed: bool = False) -> None:
        self.episodes = len(tasks)
        self._tasks, self._headed = tasks, headed
        self._holding = contextlib.AsyncExitStack()
        self._session: Session | None = None
        self._window: Window | None = None
        self._model: DecisionModel | None = None
        self._refs: dict[str, str] = {}
        """By option."""
        self._intended: Action | None = None

    def player(self, model: DecisionModel) -> Player:
        self._model = model  # the guard asks it too, from the first look on
        return _Picker(model, self)

    async def reset(self, seed: int) -> Turn:
        if self._model is None:
            raise UsageError("A window is not read without its guard; call `player` before `reset`.")
        await self._close_window()
        self._session = self._session or await self._holding.enter_async_context(
            open_session(headed=self._headed)
        )
        self._task, self._intended = self._tasks[seed % len(self._tasks)], None
        self._window = Window(self._session, self._task.command, self._task.goal)
        await self._window.open()
        self._run: Run = await start_run(self._model, self._window, self._task, self.max_steps)
        return await self._turn("")

    async def intend(self) -> Pick:
        """The picker's next move, which `step` makes when it is given that move's option."""
        while action := await self._run.next_action():
            for option, ref in self._refs.items():
                if ref == action.arguments.get("target"):
                    self._intended = action
                    return Pick(option, action.probability)
            await self._run.perform(action)  # only a page could do it, and the picker must hear that
        self._raise_any_error()
        return Pick(_STOP)

    async def step(self, option: str) -> Turn:
        intended, self._intended = self._intended, None
        if option == _STOP:
            return await self._turn("", is_over=True)
        if intended is None or intended.arguments["target"] != self._refs[option]:
            intended = Action("browser_click", {"target": self._refs[option]})
        outcome = await self._run.perform(intended)
        self._raise_any_error()
        return await self._turn(_deed(intended) if outcome == "ok" else outcome)

    async def aclose(self) -> None:
        async with self._holding:
            self._session = None
            await self._close_window()

    async def _turn(self, feedback: str, *, is_over: bool = False) -> Turn:
        window, task, run = self._window, self._task, self._run
        assert window is not None
        seen = await window.probe_for_policy()
        if (code := window.exit_code) is not None:
            # What it printed may be a password, or text that no guard has read.
            is_met = task.is_met_by(window.output, code)
            verdict = "as expected" if is_met else "but not as expected"
            return Turn("", (), task.goal, f"{feedback} The program ended, {verdict}.".strip(), is_met)
        if is_over or run.finish:
            return Turn("", (), task.goal, run.finish.reason if run.finish else "")
        title, lines, controls = await run.guard.observe(seen).read(_summary)
        self._refs = {f'{role} "{name}" [{ref}]': ref for ref, role, name in controls}
        return Turn({"window": title, "text": lines}, [*self._refs, _STOP], task.goal, feedback)

    def _raise_any_error(self) -> None:
        if self._run.finish and self._run.finish.status == "error":
            raise S1aError(self._run.finish.reason)

    async def _close_window(self) -> None:
        window, self._window = self._window, None
        if window:
            await window.close()


class _Picker(Player):
    def __init__(self, model: DecisionModel, desktop: Desktop) -> None:
        super().__init__(model, desktop.policy, desktop.history)
        self._desktop = desktop

    async def choose(self) -> Pick:
        return await self._desktop.intend()


def _summary(seen: Observation) -> tuple[str, list[str], list[tuple[str, str, str]]]:
    lines = [block.text[:_LINE_CHARACTERS] for block in seen.blocks if not block.refs][:_MOST_LINES]
    controls = [(c.ref, c.role, c.name[:_LINE_CHARACTERS]) for c in seen.controls if not c.disabled]
    return seen.title[:_LINE_CHARACTERS], lines, controls


def _deed(action: Action) -> str:
    if values := action.arguments.get("values"):
        return f'Chose "{one_line(values[0], 60)}".'
    if text := action.arguments.get("text"):
        return f'Typed "{one_line(text, 60)}".'
    return "Pressed Enter." if action.arguments.get("submit") else "Clicked."
