"""Reruns the published tables on a backend, beside the rules, under a dollar cap. Run it again to resume.

make results MODEL=jev ARGS="--max-usd 2 --only progress injection"
"""

import argparse
import os
import signal
import statistics
import sys
from collections.abc import Mapping
from pathlib import Path

from evals.results.catalogue import TABLES, Table, load_tables
from evals.results.figures import table_of
from evals.results.session import Session, TableFailedError, slug
from s1a.cli.terminal import show, tell
from s1a.decisions.backends.ledger import CapReachedError, Ledger
from s1a.decisions.loading import charge_to, load_model
from s1a.errors import S1aError, UsageError
from s1a.settings import load_settings
from s1a.textfiles import user_path


def rerun(session: Session, tables: Mapping[str, Table], model: str) -> bool:
    """Prints each table as it ends. False if any that could be run is unfinished."""
    parts, is_complete, is_capped = [f"# {model} beside the rules"], True, False
    for name, table in tables.items():
        if reason := table.obstacle(session.places):
            part = f"{name}: skipped, as {reason}."
        elif is_capped and not session.has_finished(name, table, model):
            part = f"{name}: not begun, as the cap was reached."
        else:
            tell(f"{name}...")
            try:
                output = session.output(name, table, model)
                rule = session.output(name, table, "rule") if table.baseline and model != "rule" else None
                part = table_of(name, model, output, rule)
            except (CapReachedError, TableFailedError) as error:
                part, is_complete = f"{name}: unfinished: {error}.", False
                is_capped |= isinstance(error, CapReachedError)
        parts.append(part)
        show(f"{part}\n")
    times, spent = session.ledger.times(), session.ledger.totals().usd
    speed = f", a median of {statistics.median(times):.0f} ms each" if times else ""
    parts.append(f"Spent ${spent:.6f} of ${session.ledger.max_usd:g} on {len(times):,} requests{speed}.")
    show(parts[-1])
    (session.folder / "results.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    tell(f"Kept in {session.folder}.")
    return is_complete


def _run(arguments: argparse.Namespace) -> bool:
    tables = load_tables(arguments.tables)
    if unknown := [name for name in arguments.only if name not in tables]:
        raise UsageError(f"There is no table {unknown[0]!r}; choose from {', '.join(tables)}.")
    model = load_model(arguments.model)
    folder = user_path(arguments.out or load_settings().home / "results" / slug(arguments.model)).absolute()
    ledger = Ledger(folder / "ledger.sqlite", arguments.max_usd)
    charge_to(model, ledger)
    places = {
        name: each and str(user_path(each).absolute())
        for name, each in (("data", arguments.data), ("docs", arguments.docs))
    }
    chosen = {name: tables[name] for name in arguments.only or tables}
    return rerun(Session(folder, ledger, places, arguments.again), chosen, arguments.model)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="local")
    parser.add_argument("--max-usd", type=float, default=2.0, help="over all tables and resumes; default 2")
    parser.add_argument("--only", nargs="+", default=[], metavar="TABLE")
    parser.add_argument("--data", default=os.environ.get("S1A_DATA", ""), help="default: S1A_DATA")
    parser.add_argument("--docs", default="/usr/share/doc/python3/html", help="Python's documentation")
    parser.add_argument("--out", help="the folder of ledger and results; default: S1A_HOME/results/MODEL")
    parser.add_argument("--tables", type=Path, default=TABLES, help="another list of tables")
    parser.add_argument("--again", action="store_true", help="run finished tables too, on the kept answers")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the benchmark would go on spending
    try:
        sys.exit(0 if _run(parser.parse_args()) else 1)
    except S1aError as error:
        tell(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        tell("Interrupted. The same command resumes.")
        sys.exit(130)


if __name__ == "__main__":
    main()
