"""Puts the questions of the recorded walks to a model, with no browser.

    python -m evals.walks.score [APP ...] [--verbose]

Each answer is given on the walk's own route, whatever the earlier ones were.
"""

import argparse
import asyncio
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evals.tasks.episodes import Case, is_value
from evals.walks.cases import Replay
from evals.walks.record import recordings
from evals.walks.walk import app_names, load_app
from s1a.agent.journal import Journal
from s1a.agent.moves import Assignment
from s1a.agent.picking import NO_MOVE
from s1a.agent.values import assign_values
from s1a.decisions.answers import ChoiceAnswer, NoulAnswer
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError


@dataclass(frozen=True)
class Mark:
    measure: str
    fault: str
    """Empty if the answer is right."""


class Examinee:
    """A model that answers without `await`, as a replay needs."""

    def __init__(self, model: DecisionModel, runner: asyncio.Runner) -> None:
        self._model, self._run = model, runner.run

    def assign(self, journal: Journal) -> dict[str, Assignment]:
        return self._run(assign_values(self._model, journal, ()))

    def marks(self, replay: Replay) -> Iterator[Mark]:
        for case in replay.cases():
            if case.policy == "goal-met" and case.state["steps"]:
                yield self._met(case)
            elif case.policy == "pick":
                yield self._pick(case)
        for wanted, given in replay.entries:
            yield Mark("values", "" if is_value(given, wanted) else f"{given!r} for {wanted!r}")
        if replay.lost_at is not None:
            yield Mark("steps", f"step {replay.lost_at + 1} is not on offer")

    def _met(self, case: Case) -> Mark:
        policy = self._model.policies.get("goal-met")
        met = self._run(self._model.decide(case.state, {"met": policy.question()})).of("met", NoulAnswer)
        is_right = (met.noul >= policy.threshold("task_done", met.backend)) == case.label
        fault = f"p={met.noul:.2f} after {len(case.state['steps'])} steps"
        return Mark("ends" if case.label else "not yet", "" if is_right else fault)

    def _pick(self, case: Case) -> Mark:
        policy = self._model.policies.get("pick")
        answers = self._run(self._model.decide(case.state, {"pick": policy.question(case.options)}))
        shares = answers.of("pick", ChoiceAnswer).probabilities
        odds = {name: shares[name] / max(shares[NO_MOVE], 1e-9) for name in case.options}
        best = max(odds.keys() - case.doubtful, key=odds.__getitem__, default=NO_MOVE)
        if not case.label:
            return Mark("rests", f"{best} ({odds[best]:.2f})" if odds.get(best, 0) >= 1 else "")
        right = max(case.label, key=odds.__getitem__)
        is_right = best in case.label and odds[best] >= policy.threshold("least_odds", "local")
        return Mark("steps", "" if is_right else f"{best} ({odds[best]:.2f}) for {right} ({odds[right]:.2f})")


def score(examinee: Examinee, apps: Sequence[str], *, verbose: bool) -> dict[str, list[bool]]:
    passed: dict[str, list[bool]] = defaultdict(list)
    for recording in (one for app in apps for one in recordings(load_app(app))):
        for marked in recording.walk.goals if recording.walk.kind == "task" else ():
            marks = list(examinee.marks(replay := Replay(recording, marked, examinee.assign)))
            faults = [f"{mark.measure}: {mark.fault}" for mark in marks if mark.fault]
            for mark in marks:
                passed[mark.measure].append(not mark.fault)
            passed["whole walks"].append(not faults)
            if verbose and faults:
                print("\n    ".join([f"{recording.name}: {replay.goal}", *faults]), flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="*", metavar="APP")
    parser.add_argument("--verbose", action="store_true", help="show each wrong answer")
    arguments = parser.parse_args()
    try:
        with asyncio.Runner() as runner:
            examinee = Examinee(load_model("local"), runner)
            passed = score(examinee, arguments.apps or app_names(), verbose=arguments.verbose)
    except S1aError as error:
        sys.exit(str(error))
    print("; ".join(f"{name} {sum(marks)} of {len(marks)}" for name, marks in sorted(passed.items())))


if __name__ == "__main__":
    main()
