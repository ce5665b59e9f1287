"""`s1a browse`."""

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
from s1a.cli.running import ready, run
from s1a.cli.terminal import count, show, show_json, tell, tell_model
from s1a.errors import S1aError

if TYPE_CHECKING:
    from s1a.agent.actions import Result, Step


def browse(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where to start.")],
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="The page to reach, in words.")],
    max_steps: Annotated[int, typer.Option(min=0, metavar="N", help="Actions after opening URL.")] = 30,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For the whole task.")] = 300,
    harness: HarnessOption = Harness.DIRECT,
    headed: HeadedOption = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN", help="Refuse requests to anywhere but this and URL's origin. Repeatable."
        ),
    ] = None,
    allow_scheme: Annotated[
        list[str] | None, typer.Option(metavar="SCHEME", help="Allow file or another scheme. Repeatable.")
    ] = None,
    secret: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[@ORIGIN]", help="An environment variable that no model or log may see."),
    ] = None,
    storage_state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start with the cookies of a Playwright storage state."),
    ] = None,
    guard: GuardOption = True,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow links from URL until the page that GOAL describes is open.

    \b
    Example:
      s1a browse docs.python.org/3/ "Open the documentation of the json module"

    Exits with 0 when done, 3 when not, and 1 on an error.
    """
    from s1a.agent.link_follower import LinkFollower
    from s1a.agent.run import Setup
    from s1a.agent.task import check_task
    from s1a.decisions.loading import load_model
    from s1a.jiuwen.harness import run_task
    from s1a.rails.page import guard_for
    from s1a.rails.permissions import Permissions
    from s1a.runtime.browser import BrowserRuntime
    from s1a.runtime.urls import origin

    check_task(goal)
    permissions = Permissions(secrets=secret or (), schemes=allow_scheme or ())
    start_url = permissions.address(url)
    decider = load_model(model, policies=policies)
    setup = Setup(
        model=decider,
        make_policy=LinkFollower,
        guard=guard_for(decider) if guard else None,
        permissions=permissions,
        max_steps=max_steps,
        timeout=timeout,
        start_url=start_url,
        on_step=_tell_step,
    )
    if allow_origin and start_url.startswith("http"):
        allow_origin = [*allow_origin, origin(start_url)]
    runtime = BrowserRuntime(headed=headed, storage_state=storage_state, allow_origins=allow_origin or None)

    async def work() -> "Result":
        async with decider, ready(decider, runtime):
            return await run_task(harness, setup, runtime, goal)

    result = run(work())
    if as_json:
        show_json(result.to_json())
    if result.status == "error":
        raise S1aError(result.reason)
    if not as_json:
        show(result.to_text())
    if result.quarantined:
        tell(f"The guard withheld {count(len(result.quarantined), 'span')}; the log has the text.")
    tell_model(result.model, result.usage, result.run_dir, was_chosen=model is not None)
    if result.status != "done":
        raise typer.Exit(3)


def _tell_step(step: "Step") -> None:
    what = step.arguments.get("element") or step.arguments.get("url") or ""
    odds = "" if step.probability is None else f"p={step.probability:.2f}, "
    failure = f": {step.error}" if step.error else ""
    tell(
        f"{step.tool.removeprefix('browser_')} {what} ({odds}{step.decide_ms + step.act_ms:.0f} ms){failure}"
    )
