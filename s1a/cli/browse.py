"""`s1a browse`."""

import contextlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from s1a.cli.options import (
    GuardOption,
    Harness,
    HarnessOption,
    HeadedOption,
    JsonOption,
    ModelOption,
    PoliciesOption,
)
from s1a.cli.running import launching, ready, run
from s1a.cli.terminal import count, show, show_json, tell, tell_model
from s1a.errors import S1aError, UsageError, one_line

if TYPE_CHECKING:
    from s1a.agent.actions import Result, Step
    from s1a.agent.run import Setup
    from s1a.decisions.backends.chat import ChatModel

_FIRST_ASKED = ("goal-kind", "injection", "goal-met")

UploadsOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A file or folder that may be uploaded. Repeatable."),
]
TimeoutOption = Annotated[float, typer.Option(metavar="SECONDS", help="For the whole task.")]
SchemesOption = Annotated[
    list[str] | None, typer.Option(metavar="SCHEME", help="Allow file or another scheme. Repeatable.")
]
SecretsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME[@ORIGIN]", help="An environment variable that no model or log may see."),
]
StorageOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Start with the cookies of a Playwright storage state."),
]
GateOption = Annotated[
    bool, typer.Option("--gate/--no-gate", help="Stop before paying, deleting or sending unasked.")
]
ScreenshotsOption = Annotated[
    bool, typer.Option("--screenshots", help="Save a picture before each action, in the run's folder.")
]
TraceOption = Annotated[
    bool, typer.Option("--trace", help="Save a Playwright trace in the run's folder. Not with --secret.")
]


def browse(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where to start.")],
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What to find or do, in words.")],
    var: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A value for a form. Repeatable.")
    ] = None,
    upload: UploadsOption = None,
    max_steps: Annotated[int, typer.Option(min=0, metavar="N", help="Actions after opening URL.")] = 30,
    timeout: TimeoutOption = 300,
    harness: HarnessOption = Harness.DIRECT,
    headed: HeadedOption = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN", help="Refuse requests to anywhere but this and URL's origin. Repeatable."
        ),
    ] = None,
    allow_scheme: SchemesOption = None,
    secret: SecretsOption = None,
    storage_state: StorageOption = None,
    chat: Annotated[
        bool,
        typer.Option("--chat/--no-chat", help="Let S1A_CHAT_MODEL, if set, write values, plans and answers."),
    ] = True,
    guard: GuardOption = True,
    gate: GateOption = True,
    screenshots: ScreenshotsOption = False,
    trace: TraceOption = False,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start at URL, and reach the page, find the fact or do the task that GOAL describes.

    \b
    Examples:
      s1a browse docs.python.org/3/ "Open the documentation of the json module"
      s1a browse localhost:8000/admin "Log in as admin and add the group Editors" --secret PASSWORD
      s1a browse example.com/contact "Send the form" --var email=me@example.com --var message=Hello

    Exits with 0 when done, 3 when not, and 1 on an error.
    """
    import asyncio

    from s1a.agent.task import check_task
    from s1a.rails.permissions import Permissions
    from s1a.runtime.browser import BrowserRuntime
    from s1a.runtime.urls import origin

    check_task(goal)
    permissions = Permissions(
        secrets=secret or (), uploads=[*(upload or ()), *_files_in(goal)], schemes=allow_scheme or ()
    )
    start_url = permissions.address(url)
    values = dict(map(named_value, var or ()))
    if allow_origin and start_url.startswith("http"):
        allow_origin = [*allow_origin, origin(start_url)]
    runtime = BrowserRuntime(headed=headed, storage_state=storage_state, allow_origins=allow_origin or None)

    def prepare() -> tuple["Setup", "ChatModel | None"]:
        from s1a.agent.api import configured_chat
        from s1a.agent.brief import checked_values
        from s1a.agent.browsing import Browsing
        from s1a.agent.run import Setup
        from s1a.decisions.loading import load_model
        from s1a.rails.page import guard_for

        decider = load_model(model, policies=policies)
        writer = configured_chat() if chat else None
        setup = Setup(
            model=decider,
            make_policy=Browsing,
            values=checked_values(values),
            chat=writer.write if writer else None,
            on_challenge=tell_challenge if headed else None,
            guard=guard_for(decider) if guard else None,
            gate=gate,
            permissions=permissions,
            max_steps=max_steps,
            timeout=timeout,
            start_url=start_url,
            on_step=tell_step,
            screenshots=screenshots,
            trace=trace,
        )
        return setup, writer

    async def work() -> "Result":
        # Importing the agent takes as long as starting the browser, so the two go side by side.
        async with launching(runtime):
            setup, writer = await asyncio.to_thread(prepare)
            from s1a.jiuwen.harness import run_task

            async with (
                setup.model,
                writer or contextlib.nullcontext(),
                ready(setup.model, runtime, _FIRST_ASKED),
            ):
                return await run_task(harness, setup, runtime, goal)

    show_result(run(work()), as_json=as_json, was_model_chosen=model is not None)


def show_result(result: "Result", *, as_json: bool, was_model_chosen: bool) -> None:
    """Exits with the status's code, unless that is 0."""
    if as_json:
        show_json(result.to_json())
    if result.status == "error":
        raise S1aError(result.reason)
    if not as_json:
        show(result.to_text())
    if result.quarantined:
        tell(f"The guard withheld {count(len(result.quarantined), 'span')}; the log has the text.")
    tell_model(result.model, result.usage, result.run_dir, was_chosen=was_model_chosen)
    if result.status != "done":
        raise typer.Exit(3)


def named_value(given: str) -> tuple[str, str]:
    name, is_split, value = given.partition("=")
    if not is_split:
        raise UsageError("A --var has no equals sign; give it as NAME=VALUE.")
    return name, value


def _files_in(goal: str) -> list[Path]:
    """On the command line the goal is the user's own, so a file that it spells out has been named by them."""
    if not re.search(r"(?i)\b(?:upload|attach)", goal):
        return []
    found = re.findall(r"[\"“]([^\"“”]+\.\w+)[\"”]|['‘]([^'‘’]+\.\w+)['’]|([^\s\"'“”‘’,;]+\.\w+)", goal)
    return [Path(path) for path in map(os.path.expanduser, map("".join, found)) if os.path.isfile(path)]  # noqa: PTH113 - it never raises


def tell_challenge(_: object, __: str) -> None:
    tell(
        "A challenge is in the way. Pass it in the browser's window within five minutes, and the run goes on."
    )


def tell_step(step: "Step") -> None:
    what = step.arguments.get("element") or step.arguments.get("url") or step.arguments.get("key") or ""
    if entered := step.arguments.get("text") or ", ".join(step.arguments.get("values", ())):
        what = f'{what}: "{one_line(entered, 60)}"'
    odds = "" if step.probability is None else f"p={step.probability:.2f}, "
    failure = f": {step.error}" if step.error else ""
    tell(
        f"{step.tool.removeprefix('browser_')} {what} ({odds}{step.decide_ms + step.act_ms:.0f} ms){failure}"
    )
