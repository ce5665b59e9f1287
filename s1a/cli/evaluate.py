"""`s1a eval`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from s1a.cli.options import JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell, tell_model

if TYPE_CHECKING:
    from s1a.decisions.model import DecisionModel
    from s1a.decisions.policies import Policy

_Measure: TypeAlias = Callable[["DecisionModel"], Awaitable[dict[str, Any]]]

_ENOUGH_CASES = 100
_FIGURES = ("accuracy", "precision", "recall", "f1", "macro_f1", "auroc", "false_positive_rate")
_GROUP_FIGURES = {"flagged": "flagged", "reaches_model": "reaches a model", "text_kept": "other text kept"}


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

    decider = load_model(model, policies=policies)
    cases, measure = _prepare(decider.policies.get(policy), data and data.expanduser())
    if data is None:
        card = "docs/guard-model.md" if policy == "injection" else f"policies/{policy}/README.md"
        tell(f"The bundled set is model-written, like the training templates; see {card}.")
    if cases < _ENOUGH_CASES:
        tell(f"Warning: only {count(cases, 'case')}; rates from under {_ENOUGH_CASES} say little.")
    log = RunLog("eval", model=decider.name)

    async def work() -> dict[str, Any]:
        async with decider:
            await decider.warm_up()
            return await measure(LoggedModel(decider, log))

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
        if policy == "injection":
            _show_groups(result)
        else:
            _show_row("median ms", *(f"{each['median_ms']:.1f}" for each in (result, result["rule"])))
    tell_model(decider.name, usage, log.directory, was_chosen=model is not None)


def _prepare(policy: "Policy", path: Path | None) -> tuple[int, _Measure]:
    """The number of cases, and what measures a model on them."""
    if policy.name == "injection":
        from s1a.measure import injection, injection_sets
        from s1a.rails.injection import InjectionGuard

        texts = injection_sets.load_cases(path)
        return len(texts), lambda model: injection.evaluate(InjectionGuard(model), texts)
    from s1a.measure.cases import load_cases
    from s1a.measure.policy import evaluate as evaluate_policy

    cases = load_cases(policy, path)
    return len(cases), lambda model: evaluate_policy(model, policy, cases)


def _show_result(result: Mapping[str, Any], model: str) -> None:
    rule = result["rule"]
    _show_row(count(result["n"], "case"), model, rule["name"])
    for name in filter(result.__contains__, _FIGURES):
        _show_row(
            name.replace("_", " "), *(_rate(each[name], each["ci95"].get(name)) for each in (result, rule))
        )


def _show_groups(result: Mapping[str, Any]) -> None:
    rule = result["rule"]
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
