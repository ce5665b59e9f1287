"""Registers the commands, and turns every failure into one line and an exit code."""

import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from s1a.cli import (
    browse,
    completion,
    decide,
    demo,
    doctor,
    evaluate,
    fixtures,
    label,
    matrix,
    mcp,
    play,
    replay,
    report,
    scan,
    serve,
    train,
    wikigame,
)
from s1a.cli.env_file import EnvFile, complete_addresses
from s1a.cli.pasted import as_meant
from s1a.cli.running import InterruptedBySignalError
from s1a.cli.terminal import tell
from s1a.errors import S1aError, UsageError, one_line

app = typer.Typer(
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.demo,
    "browse": browse.browse,
    "replay": replay.replay,
    "report": report.report,
    "scan": scan.scan,
    "decide": decide.decide,
    "wikigame": wikigame.wikigame,
    "play": play.play,
    "matrix": matrix.matrix,
    "eval": evaluate.evaluate,
    "pull": label.pull,
    "label": label.label,
    "train": train.train,
    "serve": serve.serve,
    "mcp": mcp.mcp,
    "fixtures": fixtures.fixtures,
    "doctor": doctor.doctor,
    "completion": completion.completion,
}
for _name, _command in _COMMANDS.items():
    # Typer would cut the summary to fit one line.
    app.command(_name, short_help=(_command.__doc__ or "").partition("\n\n")[0])(_command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    env_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take settings from this file, and trust it. Default: .env."),
    ] = None,
) -> None:
    """A fast, guarded browser agent driven by a decision model.

    \b
    Examples:
      s1a demo
      s1a browse docs.python.org/3/ "Open the documentation of the json module"
      s1a doctor --fix
    """
    if version:
        from importlib.metadata import version as installed

        print(f"s1a {installed('s1a')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    elif context.invoked_subcommand != "completion":  # a shell runs it wherever it starts
        settings = context.ensure_object(EnvFile)
        settings.take(env_file)
        complete_addresses()
        for notice in settings.notices:
            tell(notice)


def main() -> NoReturn:
    _set_up_output()
    settings = EnvFile()
    try:
        code = app(as_meant(sys.argv[1:]), prog_name="s1a", standalone_mode=False, obj=settings)
        sys.stdout.flush()
    except S1aError as error:
        _fail(settings.located(str(error)), 2 if isinstance(error, UsageError) else 1)
    except InterruptedBySignalError as interruption:
        _fail("Interrupted.", 128 + interruption.number)
    except (KeyboardInterrupt, typer.Abort):
        _fail("Interrupted.", 130)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "s1a")
        cause = one_line(error.format_message()).rstrip(".")
        _fail(f"{cause}{' See' if cause.endswith('?') else '; see'} `{command} --help`.", 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        sys.exit(1)
    if code == 130:  # how Typer reports a Ctrl-C that came before the command's own handling
        _fail("Interrupted.", 130)
    sys.exit(code or 0)


def _set_up_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # page text may hold what the terminal's encoding lacks
    logger = logging.getLogger("s1a")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Its retries would bury our one line.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def _fail(message: str, code: int) -> NoReturn:
    tell(f"s1a: {message}")
    sys.exit(code)
