"""`s1a demo`."""

from enum import StrEnum
from typing import Annotated

import typer

from s1a.cli.options import HeadedOption, JsonOption, ModelOption
from s1a.cli.running import run
from s1a.cli.wikigame import wikigame


class Demo(StrEnum):
    WIKIGAME = "wikigame"
    INJECTION = "injection"
    TOOL_GATE = "tool-gate"
    SEVERITY = "severity"


def demo(
    name: Annotated[Demo, typer.Argument(case_sensitive=False, help="Which one.")] = Demo.WIKIGAME,
    headed: HeadedOption = False,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch s1a work on local pages, with no key.

    \b
    Examples:
      s1a demo
      s1a demo injection --headed
    """
    if name is Demo.WIKIGAME:
        wikigame(limit=1, headed=headed, model=model, as_json=as_json)
        return
    from s1a.decisions.loading import load_model

    if name is Demo.INJECTION:
        from s1a.cli.injection_demo import injection_demo

        run(injection_demo(load_model(model), headed=headed, as_json=as_json))
    elif name is Demo.TOOL_GATE:
        from s1a.cli.gate_demo import gate_demo

        run(gate_demo(load_model(model), as_json=as_json))
    else:
        from s1a.cli.severity_demo import severity_demo

        run(severity_demo(load_model(model), as_json=as_json))
