"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from s1a.cli.completion import model_names


class Harness(StrEnum):
    DIRECT = "direct"
    JIUWEN = "jiuwen"


ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="local, jev, chat, rule, random, or a cascade like 'local>jev'. Default: S1A_MODEL, or local.",
        autocompletion=model_names,
    ),
]
PoliciesOption = Annotated[
    Path | None,
    typer.Option("--policies", metavar="DIR", help="Policy folders that override or add to ours."),
]
LabelOption = Annotated[
    str, typer.Option("--label", metavar="COLUMN", help="The column that holds the right answers.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
HeadedOption = Annotated[bool, typer.Option("--headed", help="Show the browser window.")]
HarnessOption = Annotated[
    Harness,
    typer.Option("--harness", case_sensitive=False, help="The direct loop, or an openJiuwen DeepAgent."),
]
GuardOption = Annotated[
    bool, typer.Option("--guard/--no-guard", help="Screen page text before any model reads it.")
]
