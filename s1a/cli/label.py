"""`s1a pull` and `s1a label`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from s1a.cli.completion import policy_names
from s1a.cli.options import JsonOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell
from s1a.errors import UsageError
from s1a.textfiles import user_path

if TYPE_CHECKING:
    from s1a.decisions.model import DecisionModel
    from s1a.measure.label_file import LabelFile
    from s1a.measure.subjects import Subject

_PolicyArgument = Annotated[
    str,
    typer.Argument(
        metavar="POLICY", help="The policy whose instances are meant.", autocompletion=policy_names
    ),
]
_SourcesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--data",
        metavar="PATH",
        help="A run, a folder of runs, an openJiuwen trajectory store, or a file of rows or of chat "
        "`messages`. Repeatable. Default: every run under S1A_HOME.",
    ),
]


def pull(policy: _PolicyArgument, data: _SourcesOption = None, policies: PoliciesOption = None) -> None:
    """Print a policy's instances from runs or trajectories, one JSON object a line.

    \b
    Example:
      s1a pull tool-gate --data trajectories/ > calls.jsonl
    """
    from s1a.decisions.loading import load_model
    from s1a.measure import instances

    rows = instances.pull(load_model("rule", policies=policies).policies.get(policy), _paths(data))
    for row in rows:
        show_json(row)
    tell(f"{count(len(rows), 'distinct instance')} of {policy}.")


def label(
    policy: _PolicyArgument,
    data: _SourcesOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="JSON Lines to add to. Default: S1A_HOME/labels/POLICY.jsonl."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who labels: jev or chat. Default: S1A_MODEL.")
    ] = None,
    max_usd: Annotated[
        float,
        typer.Option(min=0, metavar="DOLLARS", help="The most to spend on this file, over all sittings."),
    ] = 1.0,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Label a random N more, rather than all.")
    ] = None,
    check: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Confirm or correct a random N labels yourself. Alone, it asks no model."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For the samples.")] = 0,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Label instances with Jev or a chat model, for `eval` and `train`. Run it again to resume.

    \b
    Examples:
      s1a label progress --model jev --out labels.jsonl --max-usd 0.50
      s1a label progress --out labels.jsonl --check 20
    """
    from s1a.cli.spot_check import spot_check
    from s1a.decisions.loading import load_model
    from s1a.measure.label_file import labels_at
    from s1a.measure.labelling import agreement
    from s1a.measure.rules import register_rules
    from s1a.measure.subjects import Subject
    from s1a.settings import load_settings

    settings = load_settings()
    only_checks = check is not None and model is None and not data
    if not only_checks and model is None and settings.model == "local":
        raise UsageError(
            "Labels need a stronger model than the one they will train; give --model jev or chat."
        )
    register_rules()
    labeller = load_model("rule" if only_checks else model, policies=policies)
    subject = Subject(labeller.policies.get(policy))
    path = user_path(out) if out else settings.home / "labels" / f"{policy}.jsonl"
    if path.suffix.lower() in (".csv", ".tsv", ".toml", ".gz", ".xlsx"):
        raise UsageError(f"Labels are written as JSON Lines; name the file {path.stem}.jsonl.")
    with labels_at(path, policy) as file:
        if only_checks and not file.rows:
            raise UsageError(f"{path} has no labels to check; make some with --model jev or chat.")
        result = {} if only_checks else _label(labeller, subject, _paths(data), file, max_usd, limit, seed)
        if check and not result.get("problem"):
            spot_check(file, subject, check, seed)
        result = {"policy": policy, "out": str(path), "labels": len(file.rows), **result}
        result |= agreement(file.rows.values())
    if as_json:
        show_json(result)
    else:
        _show(result)
    if result.get("problem"):
        tell(f"s1a: {result['problem']} What is labelled is saved, and the same command resumes.")
        raise typer.Exit(1)


def _label(
    model: "DecisionModel",
    subject: "Subject",
    sources: Sequence[Path],
    file: "LabelFile",
    max_usd: float,
    limit: int | None,
    seed: int,
) -> dict[str, Any]:
    import random

    from s1a.decisions.backends.ledger import Ledger
    from s1a.decisions.loading import charge_to
    from s1a.measure import instances
    from s1a.measure.label_file import companion
    from s1a.measure.labelling import Tally, keep_given, label_rows

    ledger = Ledger(companion(file.path, "sqlite"), max_usd)
    charge_to(model, ledger)
    rows = instances.pull(subject.policy, sources)
    if given := keep_given(rows, file):
        tell(f"{count(given, 'row')} came with a label, which is kept and not asked for again.")
    waiting = [row for row in rows if row["label_id"] not in file.rows]
    random.Random(seed).shuffle(waiting)  # so that what a cap or a limit leaves is a fair sample

    async def work() -> Tally:
        async with model:
            return await label_rows(model, subject, waiting[:limit], file)

    tally = run(work())
    return {
        "model": model.name,
        "labelled": tally.labelled,
        "failed": tally.failed,
        "remaining": len(waiting) - tally.labelled,
        "cost_usd": ledger.totals().usd,
        "problem": tally.problem and str(tally.problem),
    }


def _show(result: dict[str, Any]) -> None:
    from s1a.measure.tables import cell

    show(f"{count(result['labels'], 'label')} in {result['out']}")
    if "model" in result:
        show(
            f"{result['labelled']:,} new from {result['model']}, {result['remaining']:,} to go, "
            f"${result['cost_usd']:.6f} spent on this file."
        )
    if result["checked"]:
        rate = cell(result["agreement"], result["ci95"]["agreement"])
        show(f"A person agreed with {result['agreed']} of {result['checked']}: {rate}.")


def _paths(given: list[Path] | None) -> list[Path]:
    return [user_path(path) for path in given or []]
