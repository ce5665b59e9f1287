"""Measures any policy on labelled cases, beside its rule."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from s1a.decisions.answers import ChoiceAnswer, NoulAnswer
from s1a.decisions.backends.rule import RuleModel, has_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.errors import UsageError
from s1a.measure.cases import Case
from s1a.measure.metrics import interval, share, yes_no_figures
from s1a.measure.rules import register_rules

NO_OPTION = "none of these"


@dataclass(frozen=True)
class _Verdict:
    outcome: str
    yes: float
    ms: float


async def evaluate(model: DecisionModel, policy: Policy, cases: Sequence[Case]) -> dict[str, Any]:
    register_rules()
    ours = [await _ask(model, policy, case) for case in cases]
    if has_rule(policy.name):
        rule = RuleModel(model.policies)
        name, theirs = "rule", [await _ask(rule, policy, case) for case in cases]
    else:
        name, theirs = "majority label", _majority(cases)
    return {**_figures(policy, cases, ours), "rule": {"name": name, **_figures(policy, cases, theirs)}}


async def _ask(model: DecisionModel, policy: Policy, case: Case) -> _Verdict:
    try:
        answers = await model.decide(case.state, {"question": case.question})
    except UsageError as error:
        raise UsageError(f"{case.where}: {error}") from None
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        problem = f"lacks the field {error}" if isinstance(error, KeyError) else _misshapen(case)
        raise UsageError(
            f"{case.where} {problem}; give the fields listed in the README.md of policy {policy.name}."
        ) from error
    answer = answers["question"]
    if isinstance(answer, NoulAnswer):
        done = "task_done" if "steps" in case.state else "done"
        cut = policy.threshold("yes", answer.backend, policy.threshold(done, answer.backend))
        return _Verdict("true" if answer.noul >= cut else "false", answer.noul, answers.ms)
    chances = answer.probabilities
    outcome = answer.choice if isinstance(answer, ChoiceAnswer) else max(chances, key=chances.__getitem__)
    # What is measured is what the agent would do, and it takes no option that falls short of `found`.
    if NO_OPTION in chances and chances[outcome] < policy.threshold("found", answer.backend, 0):
        outcome = NO_OPTION
    return _Verdict(outcome, 0, answers.ms)


def _misshapen(case: Case) -> str:
    return f"has a field of the wrong shape among {', '.join(f'`{name}`' for name in case.state)}"


def _majority(cases: Sequence[Case]) -> list[_Verdict]:
    """The commonest label among those that each case offers."""
    counts = Counter(name for case in cases for name in case.right)
    outcomes = [max(case.question.outcomes, key=counts.__getitem__) for case in cases]
    return [_Verdict(outcome, float(outcome == "true"), 0) for outcome in outcomes]


def _figures(policy: Policy, cases: Sequence[Case], verdicts: Sequence[_Verdict]) -> dict[str, Any]:
    pairs = list(zip(cases, (verdict.outcome for verdict in verdicts), strict=True))
    if policy.spec.type == "noul":
        labels, flags = [case.right == ("true",) for case in cases], [said == "true" for _, said in pairs]
        figures = yes_no_figures(labels, flags, [verdict.yes for verdict in verdicts])
    else:
        figures = _choice_figures(pairs)
    groups: dict[str, dict[str, int]] = {}
    for case, said in (pair for pair in pairs if pair[0].group):
        group = groups.setdefault(case.group, {"n": 0, "right": 0})
        group["n"] += 1
        group["right"] += said in case.right
    median_ms = round(statistics.median(verdict.ms for verdict in verdicts), 2)
    return {**figures, "median_ms": median_ms, "groups": groups}


def _choice_figures(pairs: Sequence[tuple[Case, str]]) -> dict[str, Any]:
    outcomes = {"accuracy": [said in case.right for case, said in pairs]}
    if all(NO_OPTION in case.question.outcomes for case, _ in pairs):
        outcomes["precision"] = [said in case.right for case, said in pairs if said != NO_OPTION]
        outcomes["recall"] = [said in case.right for case, said in pairs if NO_OPTION not in case.right]
    figures = {"n": len(pairs), **{name: share(sum(each), len(each)) for name, each in outcomes.items()}}
    if all(case.question == pairs[0][0].question for case, _ in pairs):
        figures["macro_f1"] = _macro_f1(
            [(said if said in case.right else case.right[0], said) for case, said in pairs]
        )
    return {**figures, "ci95": {name: interval(each) for name, each in outcomes.items()}}


def _macro_f1(pairs: Sequence[tuple[str, str]]) -> float:
    """Over the options that are ever the label or the answer."""
    uses = Counter(name for pair in pairs for name in pair)
    hits = Counter(label for label, said in pairs if label == said)
    return statistics.fmean(2 * hits[name] / count for name, count in uses.items())
