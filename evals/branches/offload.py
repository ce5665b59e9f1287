"""Trains and measures `offload`."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evals.branches.offload_examples import stored, turns, written
from evals.branches.row import Figure, Row
from evals.branches.run_figures import ask, bundled, mean, picked
from evals.branches.stored_runs import Example, episodes
from evals.trajectories import Episode
from s1a.agent.branch import why_rule_decides
from s1a.decisions.answers import Answer
from s1a.decisions.model import DecisionModel
from s1a.measure.intervals import wilson
from s1a.measure.metrics import auroc_figure
from s1a.rails.branches import offload

_LEANINGS = {
    **dict.fromkeys(("content", "unused identifiers", "own share", "result likeness", "goal in result"), 1),
    **dict.fromkeys(("error", "empty", "pending", "chatter", "called again", "retold since"), -1),
}


def train(data: Path) -> None:
    from evals.branches.judge_fitting import fit_judge

    examples = list(written("train", 3000))
    for later in (False, True):
        examples += stored(data, "tau-airline", "train", later=later)
        examples += list(stored(data, "webshop", "train", later=later))[:250]
    fit_judge("offload", examples, data, _LEANINGS)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    def sample(source: str, later: bool) -> list[Example]:
        examples = list(stored(data, source, "test", later=later))
        return random.Random(0).sample(examples, min(200, len(examples)))

    reuse = "labelled by whether a value is used later"
    sets = [
        (sample("tau-airline", False), f"tau-bench results as they arrive, {reuse}"),
        (sample("tau-airline", True), f"tau-bench results at a later turn, as the rail meets them, {reuse}"),
        (
            sample("intercode-sql", True),
            f"InterCode SQL results at a later turn, a set unseen in training, {reuse}",
        ),
        (bundled(model, offload.POLICY), "bundled results, model-written"),
    ]
    return [*[await _auroc_row(model, *each) for each in sets], *await _replay_rows(model, data)]


async def _auroc_row(model: DecisionModel, examples: Sequence[Example], about: str) -> Row:
    labels = [each.label for each in examples]
    needs = [
        (await ask(model, offload.POLICY, each.state)).probabilities[offload.NEEDED] for each in examples
    ]
    sizes = (auroc_figure(labels, [way * each.state["tokens"] for each in examples]) for way in (1, -1))
    before = picked(max(sizes, key=lambda figures: figures["auroc"]), "auroc")
    after = picked(auroc_figure(labels, needs), "auroc")
    is_met = bool(before and after and after.value >= 0.75 and after.value > before.value)
    cases = f"{len(labels)} {about}; before is size alone, in its better direction"
    return Row(offload.POLICY, "AUROC", cases, before, after, "0.75, and above size alone", is_met)


async def _replay_rows(model: DecisionModel, data: Path) -> list[Row]:
    tested, budget = episodes(data, "tau-airline", "test"), 1000
    recalls = [[await _recalls(side, episode, budget) for episode in tested] for side in (None, model)]
    about = (
        f"replay of {len(tested)} tau-bench runs with {budget} tokens for results; before is largest first"
    )
    before, after = (Figure(each.count(0) / len(each), wilson(each.count(0), len(each))) for each in recalls)
    counts = f"{recalls[0].count(0)} and {recalls[1].count(0)} runs had every value that they used in view"
    return [
        Row(offload.POLICY, "recall calls an episode", about, mean(recalls[0]), mean(recalls[1])),
        Row(offload.POLICY, "success at a fixed token budget", f"the same replay: {counts}", before, after),
    ]


async def _recalls(model: DecisionModel | None, episode: Episode, budget: int) -> int:
    """How often the agent used a value that only offloaded results held."""

    async def judge(state: dict[str, Any]) -> Answer | None:
        if model is None:
            return None
        answer = await ask(model, offload.POLICY, state)
        return None if why_rule_decides(model.policies.get(offload.POLICY), answer) else answer

    gone: set[int] = set()
    count = 0
    for turn in turns(episode):
        gone.update(await offload.choose(turn.run, budget, gone, turn.unread, judge))
        for holders in turn.needs:
            if holders <= gone:
                gone.remove(max(holders))
                count += 1
    return count
