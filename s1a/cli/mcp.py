"""`s1a mcp`."""

import contextlib
import functools
import sys
from pathlib import Path
from typing import Annotated

import typer

from s1a.cli.options import GuardOption, HeadedOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import tell
from s1a.errors import UsageError
from s1a.textfiles import user_path


def mcp(
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="Refuse requests to anywhere else. Repeatable.")
    ] = None,
    allow_scheme: Annotated[
        list[str] | None, typer.Option(metavar="SCHEME", help="Allow file or another scheme. Repeatable.")
    ] = None,
    allow_read: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder that scan may read. Repeatable."),
    ] = None,
    allow_evaluate: Annotated[
        bool, typer.Option("--allow-evaluate", help="Offer browser_evaluate, which runs scripts in the page.")
    ] = False,
    upload: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder that may be uploaded. Repeatable."),
    ] = None,
    secret: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME@ORIGIN",
            help="An environment variable that may be typed there, and that no model sees.",
        ),
    ] = None,
    storage_state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start with the cookies of a Playwright storage state."),
    ] = None,
    max_steps: Annotated[int, typer.Option(min=0, metavar="N", help="The most actions for one goal.")] = 30,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The most for one call.")] = 300,
    headed: HeadedOption = False,
    chat: Annotated[
        bool,
        typer.Option("--chat/--no-chat", help="Let S1A_CHAT_MODEL, if set, write values, plans and answers."),
    ] = True,
    guard: GuardOption = True,
    gate: Annotated[
        bool, typer.Option("--gate/--no-gate", help="Stop before paying, deleting or sending unasked.")
    ] = True,
    model: ModelOption = None,
    policies: PoliciesOption = None,
) -> None:
    """Serve browse, the guarded browser tools, scan and decide to an MCP host, over stdio.

    \b
    Examples:
      claude mcp add s1a -- s1a mcp
      s1a mcp --allow-origin localhost:8000 --secret PASSWORD@localhost:8000

    These flags are the limits: no tool's argument widens them.
    """
    from s1a.rails.permissions import Permissions
    from s1a.runtime.browser import BrowserRuntime

    permissions = Permissions(
        secrets=secret or (), uploads=upload or (), schemes=allow_scheme or (), evaluate=allow_evaluate
    )
    for name, _, address in (declared.strip().partition("@") for declared in secret or ()):
        if not address:  # it would belong to the first address, which here a model chooses
            raise UsageError(f"The secret {name} names no site; give it as {name}@ORIGIN.")
    # Hosts start the server without a shell, so nothing has expanded a ~.
    state = storage_state and user_path(storage_state)
    readable = [user_path(path) for path in allow_read or ()]
    for path in filter(None, [state, *readable]):
        if not path.exists():
            raise UsageError(f"{path} does not exist; give its full path.")
    launch = functools.partial(
        BrowserRuntime, headed=headed, storage_state=state, allow_origins=allow_origin or None
    )
    launch()  # starts nothing, but a bad pattern should show now

    from s1a.agent.api import configured_chat
    from s1a.agent.browsing import Browsing
    from s1a.agent.run import Setup
    from s1a.decisions.loading import load_model
    from s1a.rails.page import guard_for
    from s1a.serve.mcp import stdio
    from s1a.serve.mcp.server import open_server
    from s1a.serve.mcp.service import Service

    decider = load_model(model, policies=policies)
    writer = configured_chat() if chat else None
    setup = Setup(
        model=decider,
        make_policy=Browsing,
        guard=guard_for(decider) if guard else None,
        gate=gate,
        permissions=permissions,
        max_steps=max_steps,
        timeout=timeout,
        chat=writer.write if writer else None,
    )

    async def work() -> None:
        service = Service(setup, launch, readable)
        async with decider, writer or contextlib.nullcontext(), open_server(service) as server:
            await stdio.serve(server)

    if sys.stdin.isatty():
        tell("This is for an MCP host to start, and waits for one on standard input. Ctrl-C ends it.")
    run(work())
