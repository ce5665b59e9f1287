"""Registers the commands, and turns every failure into one line and an exit code."""

import logging
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, NoReturn

import typer

from s1a.cli import browse, decide, demo, doctor, evaluate, fixtures, label, play, scan, train, wikigame
from s1a.cli.running import InterruptedBySignalError
from s1a.cli.terminal import tell
from s1a.errors import S1aError, UsageError, one_line

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    browse.browse,
    wikigame.wikigame,
    play.play,
    scan.scan,
    decide.decide,
    demo.demo,
    doctor.doctor,
    fixtures.fixtures,
    label.pull,
    label.label,
    train.train,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
for _name in ("matrix", "report", "replay", "serve", "mcp"):
    if find_spec(f"s1a.cli.{_name}"):
        app.command()(getattr(import_module(f"s1a.cli.{_name}"), _name))


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A fast, guarded browser agent driven by a decision model. Start with `s1a demo`."""
    if version:
        from importlib.metadata import version as installed

        print(f"s1a {installed('s1a')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> NoReturn:
    _set_up_output()
    try:
        code = app(prog_name="s1a", standalone_mode=False)
        sys.stdout.flush()
    except S1aError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except InterruptedBySignalError as interruption:
        _fail("Interrupted.", 128 + interruption.number)
    except (KeyboardInterrupt, typer.Abort):
        _fail("Interrupted.", 130)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "s1a")
        _fail(f"{one_line(error.format_message()).rstrip('.')}; see `{command} --help`.", 2)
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
