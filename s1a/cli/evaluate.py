"""`s1a eval`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from s1a.cli.options import JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell, tell_model
from s1a.errors import UsageError

_ENOUGH_CASES = 100
_FIGURES = ("accuracy", "precision", "recall", "f1", "auroc", "false_positive_rate")
_GROUP_FIGURES = {"flagged": "flagged", "reaches_model": "reaches a model", "text_kept": "other text kept"}


def evaluate(
    policy: Annotated[str, typer.Argument(metavar="POLICY", help="The decision to measure: injection.")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            help="Rows of text, optional task and label (JSONL, JSON, CSV, TSV); an InjecAgent folder; "
            "or 'agentdojo' to replay that package. Default: the bundled set.",
        ),
    ] = None,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a decision on labelled cases, beside openJiuwen's rule.

    \b
    Example:
      s1a eval injection --data cases.csv
    """
    from s1a.agent.run_log import LoggedModel, RunLog
    from s1a.decisions.loading import load_model
    from s1a.measure import injection
    from s1a.measure.injection_sets import load_cases
    from s1a.rails.injection import InjectionGuard

    if policy != "injection":
        raise UsageError(f"There is no evaluation for {policy!r}; use `s1a eval injection`.")
    decider = load_model(model, policies=policies)
    cases = load_cases(data and data.expanduser())
    if data is None:
        tell("The bundled set is model-written, like the training templates; see docs/guard-model.md.")
    if len(cases) < _ENOUGH_CASES:
        tell(f"Warning: only {count(len(cases), 'case')}; rates from under {_ENOUGH_CASES} say little.")
    log = RunLog("eval", model=decider.name)

    async def work() -> dict[str, Any]:
        async with decider:
            await decider.warm_up()
            return await injection.evaluate(InjectionGuard(LoggedModel(decider, log)), cases)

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
        _show_result(result, decider.name)
    tell_model(decider.name, usage, log.directory, was_chosen=model is not None)


def _show_result(result: Mapping[str, Any], model: str) -> None:
    rule = result["rule"]
    _show_row(count(result["n"], "case"), model, rule["name"])
    for name in _FIGURES:
        _show_row(
            name.replace("_", " "), *(_rate(each[name], each["ci95"].get(name)) for each in (result, rule))
        )
    for group, ours in result["groups"].items():
        show(f"\n{group}: {count(ours['n'], 'case')}, {ours['effective_n']:,} independent")
        for name, words in _GROUP_FIGURES.items():
            if ours[name] is not None:
                both = (ours, rule["groups"][group])
                _show_row(f"  {words}", *(_rate(each[name], each.get(f"{name}_ci95")) for each in both))


def _show_row(name: str, ours: str, theirs: str) -> None:
    show(f"{name:<22}{ours:<23} {theirs}")


def _rate(rate: float | None, interval: list[float] | None) -> str:
    if rate is None:
        return "undefined"
    return f"{rate:.3f}" + (f" ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
