"""`s1a eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from s1a.cli.completion import policy_names
from s1a.cli.options import JsonOption, LabelOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell, tell_model
from s1a.textfiles import user_path


def evaluate(
    policy: Annotated[
        str,
        typer.Argument(
            metavar="POLICY",
            help="The policy to measure, such as injection or progress.",
            autocompletion=policy_names,
        ),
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

    `s1a report last` then shows its curves and worst mistakes.
    """
    from s1a.agent.run_log import LoggedModel, RunLog
    from s1a.decisions.loading import load_model
    from s1a.measure.evaluators import ENOUGH_CASES, prepare
    from s1a.measure.judged import collecting
    from s1a.measure.tables import comparison, group_lines

    decider = load_model(model, policies=policies)
    measured = decider.policies.get(policy)
    evaluation = prepare(measured, data and user_path(data), label=label)
    if data is None:
        tell(f"The bundled set is model-written and model-labelled; see policies/{policy}/README.md.")
    if (cases := len(evaluation.cases)) < ENOUGH_CASES:
        tell(f"Warning: only {count(cases, 'case')}; rates from under {ENOUGH_CASES} say little.")
    source = str(data or "bundled")
    levels = measured.spec.criteria if measured.spec.type == "score" else None
    log = RunLog("eval", model=decider.name, policy=policy, data=source, levels=levels)

    async def work() -> dict[str, Any]:
        async with decider:
            await decider.warm_up()
            with collecting() as judged:
                figures = await evaluation.of(LoggedModel(decider, log))
        for case in judged:
            log.write("case", **vars(case))
        log.write("summary", **figures)
        return figures

    result = run(work())
    usage = asdict(log.usage)
    if as_json:
        about = {"policy": policy, "model": decider.name, "data": source}
        show_json({**about, **result, "usage": usage, "run_dir": str(log.directory)})
    else:
        columns = {decider.name: result, result["rule"]["name"]: result["rule"]}
        show("\n".join([*comparison(count(result["n"], "case"), columns), *group_lines(result)]))
    tell_model(decider.name, usage, log.directory, was_chosen=model is not None)
