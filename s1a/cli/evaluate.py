"""`s1a eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from s1a.cli.options import JsonOption, LabelOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell, tell_model
from s1a.textfiles import user_path


def evaluate(
    policy: Annotated[
        str, typer.Argument(metavar="POLICY", help="The policy to measure, such as injection or progress.")
    ],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            help="Rows of the policy's state fields and label (JSONL, JSON, CSV, TSV). For injection: text, "
            "optional task and label; an InjecAgent folder; or 'agentdojo' to replay that package. "
            "Default: the bundled set.",
        ),
    ] = None,
    label: LabelOption = "label",
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a decision on labelled cases, beside its rule.

    \b
    Example:
      s1a eval progress
      s1a eval injection --data cases.csv
    """
    from s1a.agent.run_log import LoggedModel, RunLog
    from s1a.decisions.loading import load_model
    from s1a.measure.evaluators import ENOUGH_CASES, prepare
    from s1a.measure.tables import comparison, group_lines

    decider = load_model(model, policies=policies)
    evaluation = prepare(decider.policies.get(policy), data and user_path(data), label=label)
    if data is None:
        tell(f"The bundled set is model-written and model-labelled; see policies/{policy}/README.md.")
    if (cases := len(evaluation.cases)) < ENOUGH_CASES:
        tell(f"Warning: only {count(cases, 'case')}; rates from under {ENOUGH_CASES} say little.")
    log = RunLog("eval", model=decider.name)

    async def work() -> dict[str, Any]:
        async with decider:
            await decider.warm_up()
            return await evaluation.of(LoggedModel(decider, log))

    result = run(work())
    usage = asdict(log.usage)
    if as_json:
        show_json(
            {
                "policy": policy,
                "model": decider.name,
                "data": str(data or "bundled"),
                **result,
                "usage": usage,
            }
        )
    else:
        columns = {decider.name: result, result["rule"]["name"]: result["rule"]}
        show("\n".join([*comparison(count(result["n"], "case"), columns), *group_lines(result)]))
    tell_model(decider.name, usage, log.directory, was_chosen=model is not None)
