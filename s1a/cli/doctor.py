"""`s1a doctor`."""

import contextlib
import os
import platform
import tempfile
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import typer

from s1a.cli.env_file import EnvFile, is_ours, shown
from s1a.cli.options import JsonOption
from s1a.cli.running import run
from s1a.cli.terminal import show, show_json
from s1a.errors import S1aError, SetupError


def doctor(
    context: typer.Context,
    fix: Annotated[
        bool, typer.Option("--fix", help="Fetch or mend the models, and install Chromium if needed.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check that the browser, the embedded model and the settings work.

    \b
    Examples:
      s1a doctor
      s1a doctor --fix

    Lists each setting with where it came from. Exits with 1 if something does not work.
    """
    checks: dict[str, Callable[[bool], Awaitable[str]]] = {
        "versions": _versions,
        "chromium": _chromium,
        "encoder": _encoder,
        "model": _model,
        "run logs": _run_logs,
    }

    async def work() -> list[dict[str, Any]]:
        findings = []
        for name, check in checks.items():
            try:
                ok, detail = True, await check(fix)
            except S1aError as error:
                ok, detail = False, str(error)
            findings.append({"name": name, "ok": ok, "detail": detail})
            if not as_json:
                show(f"{'ok  ' if ok else 'FAIL'} {name:<9} {detail}")
        return findings

    findings = run(work())
    healthy = all(finding["ok"] for finding in findings)
    settings = _settings(context.ensure_object(EnvFile))
    if as_json:
        show_json({"ok": healthy, "checks": findings, "settings": settings})
    else:
        show("\nSettings, beyond the defaults:" if settings else "\nEvery setting has its default.")
        for each in settings:
            show(f"  {each['name']}={each['value']}  (from {each['source']})")
    if not healthy:
        raise typer.Exit(1)


def _settings(env_file: EnvFile) -> list[dict[str, str]]:
    return [
        {"name": name, "value": shown(name, value), "source": env_file.places.get(name, "the environment")}
        for name, value in sorted(os.environ.items())
        if value and is_ours(name)
    ]


async def _versions(fix: bool) -> str:
    from importlib.metadata import version

    packages = ", ".join(f"{name} {version(name)}" for name in ("s1a", "playwright", "openjiuwen"))
    return f"{packages}, Python {platform.python_version()}"


async def _chromium(fix: bool) -> str:
    from s1a.runtime.browser import BrowserRuntime
    from s1a.runtime.chromium import find_chromium, install_chromium
    from s1a.settings import load_settings

    try:
        path = find_chromium()
    except SetupError:
        if not fix or load_settings().chromium:  # installing another would not mend a wrong setting
            raise
        path = install_chromium()
    async with BrowserRuntime(executable_path=path) as runtime:
        browser = runtime.page.context.browser
        return f"{path} starts{f', version {browser.version}' if browser else ''}"


async def _encoder(fix: bool) -> str:
    from s1a.decisions.local import download
    from s1a.decisions.local.encoder import shared_encoder

    for file in (download.NETWORK, download.TOKENIZER):
        if not (download.fetch(file, verify=True) if fix else download.find(file, verify=True)):
            raise SetupError(
                f"{file.name} of {download.REPOSITORY} is missing or damaged; run `s1a doctor --fix`."
            )
    shared_encoder().embed(["ready"])
    if fix:
        with contextlib.suppress(SetupError):  # questions are answered without it, only less often
            download.fetch(download.PASSAGE_READER, verify=True)
    has_reader = download.find(download.PASSAGE_READER, verify=not fix)
    reader = "is whole too" if has_reader else "is not, and will be fetched for the first question"
    return f"{download.REPOSITORY} is whole and runs; {download.PASSAGE_READER.repository} {reader}"


async def _model(fix: bool) -> str:
    from s1a.decisions.loading import load_model
    from s1a.decisions.local.head import load_weights

    model = load_model()
    for policy in map(model.policies.get, model.policies.names()):
        if policy.spec.local:
            load_weights(policy.file(policy.spec.local.weights))
    hint = model.name == "local" and os.environ.get("TYPESAFE_API_KEY")
    return f"{model.name}, with {', '.join(model.policies.names())}" + (
        "; a key for --model jev is set" if hint else ""
    )


async def _run_logs(fix: bool) -> str:
    from s1a.settings import load_settings

    home = load_settings().home
    try:
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise SetupError(
            f"Cannot write in {home} ({error.strerror}); set S1A_HOME to another folder."
        ) from error
    return str(home / "runs")
