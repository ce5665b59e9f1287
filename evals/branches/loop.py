"""Trains and measures `loop`."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evals.branches import loop_examples
from evals.branches.row import Row
from evals.branches.run_figures import ask, bundled, mean, picked
from evals.branches.stored_runs import Example, episodes, intercode_turns, rows
from evals.branches.written_runs import TEXTS
from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.measure.metrics import yes_no_figures
from s1a.measure.run_cases import AsInRail
from s1a.rails.branches import loop
from s1a.rails.branches.steps import Step, run_of, runs

_LEANINGS = {
    **dict.fromkeys(("gain", "novelty", "news", "pending", "distinct steps", "distinct results"), 1),
    **dict.fromkeys(("failed", "error", "empty", "step seen", "result seen", "in a row"), -1),
}


def train(data: Path) -> None:
    from evals.branches.judge_fitting import fit_judge

    examples = [*loop_examples.written("train", 4000), *loop_examples.stored(data, "train")]
    fit_judge("loop", examples, data, _LEANINGS)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    judges = RuleModel(model.policies), AsInRail(model)
    windows, own = list(_labelled_windows(data)), bundled(model, loop.POLICY)
    unrepeated = [each for each in windows if not each.state["same_action_before"]]
    sets = [
        (windows, "windows of stored runs from six sets, model-labelled", True),
        (unrepeated, "of those, whose last action is no exact repeat", False),
        (own, "bundled windows with reworded loops, paging and polling, model-written", True),
    ]
    table = []
    for examples, about, has_target in sets:
        said = [[await _is_stuck(judge, each.state) for each in examples] for judge in judges]
        table.append(_f1_row([not each.label for each in examples], said, about, has_target))
    web = _web_runs(data)
    said = [[await _ever_stuck(judge, goal, steps) for goal, steps, _ in web] for judge in judges]
    about = "AgentRewardBench runs, labelled by its experts; actions only, and a loop in any window counts"
    table.append(_f1_row([is_loop for _, _, is_loop in web], said, about, False))
    return [*table, await _wasted_calls(judges, data)]


def _f1_row(labels: list[bool], said: list[list[bool]], about: str, has_target: bool) -> Row:
    before, after = (picked(yes_no_figures(labels, flags, flags), "f1") for flags in said)
    is_met = bool(before and after and after.value >= max(0.85, before.value + 0.1))
    target = ("0.85, and 10 points above the rule", is_met) if has_target else ("", None)
    return Row(loop.POLICY, "F1 of loops caught", f"{len(labels)} {about}", before, after, *target)


async def _wasted_calls(judges: Sequence[DecisionModel], data: Path) -> Row:
    """A call is wasted if no later turn, nor its own, betters the reward."""
    tested = [
        each for source in ("intercode-bash", "intercode-sql") for each in episodes(data, source, "test")
    ]
    tested = random.Random(0).sample(tested, 200)
    wasted: list[list[float]] = [[], []]
    lost = [0, 0]
    for episode in tested:
        steps = run_of(episode.messages).steps
        rewards = [turn["reward"] for turn in intercode_turns(data)[episode.id]]
        useful = rewards.index(max(rewards)) + 1
        for side, judge in enumerate(judges):
            made, streak = min(len(steps), loop.FEWEST_STEPS - 1), 0
            while made < len(steps) and streak <= loop.PATIENCE:
                made += 1
                streak = streak + 1 if await _is_stuck(judge, loop.state(episode.task, steps[:made])) else 0
            wasted[side].append(max(0, made - useful))
            lost[side] += episode.success and made < len(steps)
    about = (
        f"replay of {len(tested)} InterCode runs, which cannot heed a warning; "
        f"of {sum(it.success for it in tested)} successes the rule ends {lost[0]} early, the model {lost[1]}"
    )
    return Row(loop.POLICY, "wasted tool calls an episode", about, mean(wasted[0]), mean(wasted[1]))


async def _is_stuck(judge: DecisionModel, state: dict[str, object]) -> bool:
    return loop.is_stuck(judge.policies.get(loop.POLICY), await ask(judge, loop.POLICY, state))


async def _ever_stuck(judge: DecisionModel, goal: str, steps: list[Step]) -> bool:
    for end in range(loop.FEWEST_STEPS, len(steps) + 1):
        if await _is_stuck(judge, loop.state(goal, steps[:end])):
            return True
    return False


def _labelled_windows(data: Path) -> Iterator[Example]:
    for line in (TEXTS / "loop_windows.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            source, name, count, label = line.split("\t")
            episode = next(each for each in episodes(data, source, "test") if each.id == name)
            run = next(run for run in runs(episode.messages) if len(run.steps) == int(count))
            yield Example(loop.state(run.request, run.current), label == "1", source)


def _web_runs(data: Path) -> list[tuple[str, list[Step], bool]]:
    sampled = random.Random(0).sample(rows(data / "agent-reward-bench/trajectories.jsonl.gz"), 200)
    action = re.compile(r"^\d+\. (.*?)\. Reasoning:", re.MULTILINE)
    return [
        (
            row["goal"],
            [Step(each) for each in action.findall(row["action_history"])],
            row["looping"][0] == "Yes",
        )
        for row in sampled
    ]
