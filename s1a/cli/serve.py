"""`s1a serve`."""

import contextlib
import os
from typing import Annotated

import typer

from s1a.cli.options import JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import show, show_json, tell
from s1a.errors import UsageError


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8642,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a key in S1A_SERVE_KEY.")
    ] = "127.0.0.1",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For one request.")] = 60,
    max_requests: Annotated[int, typer.Option(min=1, metavar="N", help="Under way at once.")] = 128,
    max_mb: Annotated[int, typer.Option(min=1, metavar="N", help="The largest body.")] = 16,
    log: Annotated[bool, typer.Option("--log", help="Keep every decision in a run log.")] = False,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the decision model to OpenAI, TypeSafe, MINDcraft and EmbodiedBench clients, until Ctrl-C.

    \b
    Example:
      s1a serve --port 8642
    Then give a client the base URL http://127.0.0.1:8642/v1, with any model name and key.
    """
    from s1a.agent.run_log import LoggedModel, RunLog
    from s1a.decisions.loading import load_model
    from s1a.measure.rules import register_rules
    from s1a.serve.access import KEY_VARIABLE, Access
    from s1a.serve.app import create_app
    from s1a.serve.gateway import Limits
    from s1a.serve.server import check_not_itself, listen, serving, url_of
    from s1a.serve.writer import Writer
    from s1a.settings import load_settings

    if not timeout > 0:
        raise UsageError("--timeout leaves no time; give more than 0 seconds.")
    access = Access(host.strip("[]"), os.environ.get(KEY_VARIABLE, "").strip() or None)
    decider = load_model(model, policies=policies)
    if "rule" in decider.name:
        register_rules()
    writer = Writer() if load_settings().chat_model else None

    async def work() -> None:
        async with contextlib.AsyncExitStack() as stack:
            listener = stack.enter_context(listen(access.host, port))
            for each in filter(None, (decider, writer)):
                check_not_itself(await stack.enter_async_context(each), listener.getsockname()[1])
            await decider.warm_up()
            record = RunLog("serve", model=decider.name) if log else None
            served = LoggedModel(decider, record) if record else decider
            app = create_app(served, access, Limits(max_mb << 20, timeout, max_requests), writer)
            async with serving(app, listener) as failure:
                url, run_dir = url_of(listener), record and str(record.directory)
                if as_json:
                    show_json({"url": url, "model": decider.name, "run_dir": run_dir})
                else:
                    show(url)
                writing = f"Chat model: {load_settings().chat_model or 'none'}."
                kept = f" Log: {run_dir}." if run_dir else ""
                tell(
                    f"Model: {decider.name}. {writing}{kept} OpenAI clients add /v1. Ctrl-C stops the server."
                )
                await failure

    run(work())
