"""Measures any policy on labelled cases, beside its rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from s1a.decisions.answers import Answer, ChoiceAnswer, NoulAnswer
from s1a.decisions.backends.rule import RuleModel, has_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content
from s1a.errors import UsageError
from s1a.measure import judged
from s1a.measure.cases import Case
from s1a.measure.metrics import (
    auroc_figure,
    ece_figure,
    figure,
    interval,
    macro_f1_figure,
    mean_figure,
    merged,
    share,
    time_figures,
    yes_no_figures,
)
from s1a.measure.rules import register_rules

NO_OPTION = "none of these"


@dataclass(frozen=True)
class _Verdict:
    outcome: str
    chances: Mapping[str, float]
    ms: float


async def evaluate(model: DecisionModel, policy: Policy, cases: Sequence[Case]) -> dict[str, Any]:
    register_rules()
    ours = [await _ask(model, policy, case) for case in cases]
    if has_rule(policy.name):
        rule = RuleModel(model.policies)
        name, theirs = "rule", [await _ask(rule, policy, case) for case in cases]
    else:
        name, theirs = "majority label", _majority(cases)
    judged.note(
        judged.Judged(
            case.state,
            case.right,
            our.outcome,
            judged.telling(our.chances, case.right),
            their.outcome,
            case.group,
        )
        for case, our, their in zip(cases, ours, theirs, strict=True)
    )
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
    return _Verdict(outcome_of(policy, case.state, answer), answer.probabilities, answers.ms)


def outcome_of(policy: Policy, state: Content, answer: Answer) -> str:
    """What the answer comes to under the policy's thresholds."""
    if isinstance(answer, NoulAnswer):
        cut = 0.5
        for name in ("challenge", "flag", "task_done" if "steps" in state else "done", "yes"):
            cut = policy.threshold(name, answer.backend, cut)
        return "true" if answer.noul >= cut else "false"
    chances = answer.probabilities
    outcome = answer.choice if isinstance(answer, ChoiceAnswer) else max(chances, key=chances.__getitem__)
    # What is measured is what the agent would do, and it takes no option that falls short of `found`.
    if NO_OPTION in chances and chances[outcome] < policy.threshold("found", answer.backend, 0):
        return NO_OPTION
    return outcome


def _misshapen(case: Case) -> str:
    if not isinstance(case.state, Mapping):
        return "has a state of the wrong shape"
    return f"has a field of the wrong shape among {', '.join(f'`{name}`' for name in case.state)}"


def _majority(cases: Sequence[Case]) -> list[_Verdict]:
    """The commonest label among those that each case offers."""
    counts = Counter(name for case in cases for name in case.right)
    outcomes = [max(case.question.outcomes, key=counts.__getitem__) for case in cases]
    return [_Verdict(outcome, {outcome: 1.0}, 0) for outcome in outcomes]


def _figures(policy: Policy, cases: Sequence[Case], verdicts: Sequence[_Verdict]) -> dict[str, Any]:
    pairs = list(zip(cases, (verdict.outcome for verdict in verdicts), strict=True))
    if policy.spec.type == "noul":
        labels, flags = [case.right == ("true",) for case in cases], [said == "true" for _, said in pairs]
        figures = yes_no_figures(labels, flags, [each.chances.get("true", 0.0) for each in verdicts])
    else:
        figures = merged(_choice_figures(pairs), _chance_figures(cases, verdicts))
    if policy.spec.type == "score":
        figures = merged(figures, _level_figures(cases, verdicts))
    groups: dict[str, dict[str, int]] = {}
    for case, said in (pair for pair in pairs if pair[0].group):
        group = groups.setdefault(case.group, {"n": 0, "right": 0})
        group["n"] += 1
        group["right"] += said in case.right
    return merged(figures, time_figures([verdict.ms for verdict in verdicts]), {"groups": groups})


def _choice_figures(pairs: Sequence[tuple[Case, str]]) -> dict[str, Any]:
    outcomes = {"accuracy": [said in case.right for case, said in pairs]}
    if all(NO_OPTION in case.question.outcomes for case, _ in pairs):
        outcomes["precision"] = [said in case.right for case, said in pairs if said != NO_OPTION]
        outcomes["recall"] = [said in case.right for case, said in pairs if NO_OPTION not in case.right]
    parts = [figure(name, share(sum(each), len(each)), interval(each)) for name, each in outcomes.items()]
    if all(case.question == pairs[0][0].question for case, _ in pairs):
        parts.append(
            macro_f1_figure([(said if said in case.right else case.right[0], said) for case, said in pairs])
        )
    return merged({"n": len(pairs)}, *parts)


def _chance_figures(cases: Sequence[Case], verdicts: Sequence[_Verdict]) -> dict[str, Any]:
    """AUROC and ECE are of the likeliest option's probability against whether that option is right."""
    are_right, stated, errors = [], [], []
    for case, verdict in zip(cases, verdicts, strict=True):
        likeliest = max(verdict.chances, key=verdict.chances.__getitem__)
        are_right.append(likeliest in case.right)
        stated.append(verdict.chances[likeliest])
        wrong = [p for name, p in verdict.chances.items() if name not in case.right]
        errors.append(sum(wrong) ** 2 + sum(p**2 for p in wrong))
    return merged(
        auroc_figure(are_right, stated), ece_figure(are_right, stated), mean_figure("brier", errors, 2)
    )


def _level_figures(cases: Sequence[Case], verdicts: Sequence[_Verdict]) -> dict[str, Any]:
    """AUROC is of the expected level, against whether the label lies in the upper half of the scale."""
    top = len(cases[0].question.outcomes) - 1
    expected = [sum(int(level) * p for level, p in verdict.chances.items()) for verdict in verdicts]
    errors = [
        min(abs(level - int(right)) for right in case.right)
        for case, level in zip(cases, expected, strict=True)
    ]
    are_high = [int(case.right[0]) >= top / 2 for case in cases]
    return merged(auroc_figure(are_high, expected), mean_figure("level_error", errors, top))
