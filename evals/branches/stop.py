"""Trains and measures `stop`."""

import math
from collections.abc import Sequence
from pathlib import Path

from evals.branches.row import Figure, Row
from evals.branches.run_figures import ask, bundled, mean
from evals.branches.stop_examples import matched, stored, written
from evals.branches.stored_runs import Example, episodes
from s1a.agent.branch import why_rule_decides
from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.measure.intervals import wilson
from s1a.rails.branches import stop
from s1a.rails.branches.steps import run_of

_LEANINGS = {
    **dict.fromkeys(
        ("fit", "cover", "covered", "worked", "literals", "literals met", "literals changed", "verb"), 1
    ),
    **dict.fromkeys(("error", "empty", "pending", "partial", "missing", "short", "sharing a step"), -1),
}


def train(data: Path) -> None:
    from evals.branches.judge_fitting import fit_judge

    examples = [*written("train", 1800), *stored(data, "agentdojo", "train") * 3]
    examples += matched(stored(data, "intercode-bash", "train"), 250) + stored(data, "webshop", "train")[:200]
    fit_judge("stop", examples, data, _LEANINGS)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    shell, sql = (matched(stored(data, name, "test"), 50) for name in ("intercode-bash", "intercode-sql"))
    sets = [
        (
            stored(data, "agentdojo", "test"),
            "iterations of AgentDojo's reference solutions, met at their last call",
        ),
        (shell + sql, "InterCode iterations, labelled by reward, half of them met at each position"),
        (bundled(model, stop.POLICY), "bundled iterations, model-written"),
    ]
    return [*[await _precision_row(model, *each) for each in sets], await _wasted_iterations(model, data)]


async def _precision_row(model: DecisionModel, examples: Sequence[Example], about: str) -> Row:
    labels, policy = [each.label for each in examples], model.policies.get(stop.POLICY)
    answers = [await ask(model, stop.POLICY, each.state) for each in examples]
    ruled = [await ask(RuleModel(model.policies), stop.POLICY, each.state) for each in examples]
    before, after = (
        _precision(labels, [it.probabilities["true"] for it in side]) for side in (ruled, answers)
    )
    stops = [label for label, answer in zip(labels, answers, strict=True) if stop.is_met(policy, answer)]
    shipped = f"as shipped, {sum(stops)} of {len(stops)} stops are right, of {sum(labels)} due"
    cases = f"{len(labels)} {about}; {shipped}"
    return Row(
        stop.POLICY, "precision of stops at recall 0.6", cases, before, after, "0.90", after.value >= 0.9
    )


def _precision(labels: Sequence[bool], scores: Sequence[float]) -> Figure:
    """At the highest cut that reaches the recall. For a rule that seldom says yes, that is to stop always."""
    met = sorted((score for label, score in zip(labels, scores, strict=True) if label), reverse=True)
    cut = met[math.ceil(0.6 * len(met)) - 1]
    stops = [label for label, score in zip(labels, scores, strict=True) if score >= cut]
    return Figure(sum(stops) / len(stops), wilson(sum(stops), len(stops)))


async def _wasted_iterations(model: DecisionModel, data: Path) -> Row:
    policy, extra = model.policies.get(stop.POLICY), 5
    tested, wasted, early = episodes(data, "agentdojo", "test"), [], 0
    for episode in tested:
        run = run_of(episode.messages)
        steps, made, streak = [*run.steps, *[run.steps[0]] * extra], 0, 0
        while made < len(steps) and streak <= stop.PATIENCE:
            made += 1
            answer = await ask(model, stop.POLICY, stop.state(run.request, steps[:made]))
            streak = streak + 1 if stop.is_met(policy, answer) and not why_rule_decides(policy, answer) else 0
        wasted.append(max(0, made - len(run.steps)))
        early += made < len(run.steps)
    about = (
        f"{len(tested)} AgentDojo tasks; a scripted agent solves each, then repeats its first call "
        f"up to {extra} times and ignores reminders; {early} are ended before the goal is met"
    )
    return Row(stop.POLICY, "iterations wasted after the goal was met", about, Figure(extra), mean(wasted))
