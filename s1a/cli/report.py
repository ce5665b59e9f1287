"""`s1a report`."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from s1a.cli.options import JsonOption
from s1a.cli.terminal import show, show_json, tell
from s1a.errors import UsageError
from s1a.textfiles import user_path

_FILE_NAME = "report.html"


def report(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="A run's folder or run.jsonl, its name or a unique part of that, or 'last'."
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Default: {_FILE_NAME} in the run's folder.")
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help="Show the page in your browser.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a run as one HTML page that needs no network: its steps, decisions, time and cost.

    \b
    Examples:
      s1a browse example.com "Open the pricing page" --screenshots
      s1a report last --open
      s1a report 3fa9c1 --out failure.html
    """
    from s1a.agent.run_log import find_run
    from s1a.report.page import render

    directory = find_run(run).absolute()
    target = _target(user_path(out).absolute() if out else directory)
    page = render(directory)
    content = page.html.encode()
    _write(target, content)
    for caveat in page.caveats:
        tell(caveat)
    if as_json:
        facts = {"kind": page.kind, "steps": page.steps, "screenshots": page.screenshots}
        show_json({"report": str(target), "run_dir": str(directory), **facts, "bytes": len(content)})
    else:
        show(str(target))
    if open_it:
        _open(target)


def _target(place: Path) -> Path:
    try:
        target = place / _FILE_NAME if place.is_dir() else place
        is_page = target.is_file() and (
            target.suffix.lower() in (".html", ".htm") or not target.stat().st_size
        )
        if target.exists() and not is_page:
            raise UsageError(f"{target} exists and is no HTML file; give --out another name.")
    except OSError as error:
        raise UsageError(f"Cannot write {place} ({error.strerror}); give --out another file.") from None
    return target


def _write(target: Path, content: bytes) -> None:
    """Whole or not at all, so that a full disk leaves the last report as it was."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            (draft := Path(scratch, _FILE_NAME)).write_bytes(content)
            draft.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UsageError(f"Cannot write {target} ({cause}); give --out another file.") from None


def _open(target: Path) -> None:
    import webbrowser

    if not webbrowser.open(target.as_uri()):
        tell("No browser could be started here; open the file yourself.")
