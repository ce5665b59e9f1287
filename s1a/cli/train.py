"""`s1a train`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from s1a.cli.completion import policy_names
from s1a.cli.options import JsonOption, LabelOption, PoliciesOption
from s1a.cli.terminal import count, show, show_json, tell
from s1a.errors import UsageError
from s1a.textfiles import user_path


def train(
    policy: Annotated[
        str,
        typer.Argument(
            metavar="POLICY", help="A bundled policy, or one of your own.", autocompletion=policy_names
        ),
    ],
    data: Annotated[
        Path,
        typer.Option(metavar="FILE", help="Rows of state fields and label (JSONL, JSON, CSV, TSV, TOML)."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write DIR/POLICY. Default: the --policies folder, or S1A_HOME/policies."
        ),
    ] = None,
    validation: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Rows for choosing design and thresholds. Default: folds."),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows for the figures. Default: a part of --data.")
    ] = None,
    question: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Make a new policy, whose answers are the file's labels."),
    ] = None,
    level: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="One level of a new score, lowest first. Repeatable."),
    ] = None,
    label: LabelOption = "label",
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="A state field that the head should not read. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the split and the fitting.")] = 0,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit an embedded head to labelled cases, and write a policy folder for --policies.

    \b
    Examples:
      s1a train ticket --data tickets.csv --question "Which team should handle this?" --out my-policies
      s1a train tool-gate --data labels.jsonl --out my-policies
    """
    from s1a.measure.card import columns_of
    from s1a.measure.tables import comparison
    from s1a.measure.training import train_policy
    from s1a.settings import load_settings

    settings = load_settings()
    library = user_path(policies) if policies else settings.policies
    if library and out and not library.is_dir() and library != user_path(out):
        raise UsageError(f"{library} is not a folder; give --policies the one that holds NAME/policy.toml.")
    result = train_policy(
        policy,
        user_path(data),
        user_path(out) if out else library or settings.home / "policies",
        policies=library,
        validation=validation and user_path(validation),
        test=test and user_path(test),
        question=question,
        levels=level or (),
        label=label,
        ignore=ignore or (),
        seed=seed,
        on_warning=lambda text: tell(f"Warning: {text}"),
    )
    if as_json:
        show_json(result)
    else:
        show(f"Fitted to {count(result['cases']['training'], 'case')}: {result['design']}.")
        show(f"Thresholds: {', '.join(f'{name} {value:g}' for name, value in result['thresholds'].items())}.")
        show("\n".join(comparison(f"{result['n']:,} held out", columns_of(result))))
    if result["previous"]:
        tell(f"The files that this replaced are kept in {result['previous']}.")
    tell(f"Wrote {result['folder']}. Use it with --policies {shlex.quote(result['out'])}, or S1A_POLICIES.")
