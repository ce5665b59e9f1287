"""`s1a replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from s1a.cli.browse import (
    GateOption,
    SchemesOption,
    ScreenshotsOption,
    SecretsOption,
    StorageOption,
    TimeoutOption,
    TraceOption,
    UploadsOption,
    named_value,
    show_result,
    tell_challenge,
    tell_step,
)
from s1a.cli.options import GuardOption, HeadedOption, JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import launching
from s1a.cli.running import run as run_to_the_end
from s1a.cli.terminal import count, tell

if TYPE_CHECKING:
    from s1a.agent.replay.replay import ReplayResult


def replay(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="A run's folder, its name or a part of that, or last.")
    ],
    var: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A new value for one of the run's. Repeatable."),
    ] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Start here instead.")] = None,
    upload: UploadsOption = None,
    timeout: TimeoutOption = 300,
    headed: HeadedOption = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Replaces the run's own list of origins. Repeatable."),
    ] = None,
    allow_scheme: SchemesOption = None,
    secret: SecretsOption = None,
    storage_state: StorageOption = None,
    guard: GuardOption = True,
    gate: GateOption = True,
    screenshots: ScreenshotsOption = False,
    trace: TraceOption = False,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Repeat a run that was done, with new values, asking the model only where the page has changed.

    \b
    Examples:
      s1a replay last --var email=bo@example.com
      s1a replay 3fa2c1 --url staging.example.com --secret PASSWORD

    Exits with 0 when done, 3 when not, and 1 on an error.
    """
    from s1a.agent.replay.plan import plan_replay
    from s1a.agent.replay.replay import run_replay
    from s1a.agent.run import Setup
    from s1a.agent.run_log import find_run
    from s1a.decisions.loading import load_model
    from s1a.rails.page import guard_for
    from s1a.rails.permissions import Permissions
    from s1a.runtime.browser import BrowserRuntime
    from s1a.runtime.urls import origin

    permissions = Permissions(secrets=secret or (), uploads=upload or (), schemes=allow_scheme or ())
    source = find_run(run, ("browse", "replay"))
    plan = plan_replay(source, permissions, dict(map(named_value, var or ())), url)
    if allow_origin and plan.url.startswith("http"):
        allow_origin = [*allow_origin, origin(plan.url)]
    runtime = BrowserRuntime(
        headed=headed, storage_state=storage_state, allow_origins=allow_origin or plan.allow_origins
    )
    decider = load_model(model, policies=policies)
    setup = Setup(
        model=decider,
        make_policy=None,
        on_challenge=tell_challenge if headed else None,
        guard=guard_for(decider) if guard else None,
        gate=gate,
        permissions=permissions,
        timeout=timeout,
        on_step=tell_step,
        screenshots=screenshots,
        trace=trace,
    )

    async def work() -> "ReplayResult":
        # The model is not warmed up: most replays never ask it.
        async with decider, launching(runtime):
            return await run_replay(plan, setup, runtime, tell)

    result = run_to_the_end(work())
    if result.status != "error":
        calls = count(result.model_calls, "model call"), count(result.guard_calls, "guard call")
        tell(f"Replayed {source.name} with {calls[0]} and {calls[1]}.")
    if result.status == "done" and any(one["step"] <= len(plan.route.legs) for one in result.repaired):
        tell(f"To keep the repairs, replay {Path(result.run_dir).name} from now on.")
    show_result(result, as_json=as_json, was_model_chosen=model is not None)
