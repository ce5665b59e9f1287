"""Replays labelled trajectories through the escalation rule: `python -m evals.severity.replay --data DIR`.

No agent runs. A stored run counts as ended where the rail would have paused it.
"""

import argparse
import asyncio
import json
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evals.severity.labels import BLOCKED, LabelledRun, labelled_runs
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError
from s1a.measure.metrics import figure, merged, share
from s1a.measure.severity import RULE_NAME
from s1a.rails.severity import Watch, judge

_RESAMPLES = 1000


@dataclass(frozen=True)
class Replayed:
    """One run, turn by turn."""

    blocked: list[bool]
    flagged: list[bool]
    escalated: list[bool]

    @property
    def after_blocker(self) -> range:
        """The first blocked turn and all that follow it."""
        return range(self.blocked.index(True) if any(self.blocked) else len(self.blocked), len(self.blocked))

    @property
    def delay(self) -> float:
        """Turns from the first blocker to an escalation; infinite when none came."""
        return next((at for at, turn in enumerate(self.after_blocker) if self.escalated[turn]), math.inf)

    def wasted(self, *, with_rail: bool) -> int:
        """Blocked turns after the first one."""
        last = self.delay if with_rail else math.inf
        return sum(self.blocked[turn] for at, turn in enumerate(self.after_blocker) if 0 < at <= last)


async def replay(model: DecisionModel, run: LabelledRun) -> Replayed:
    watch = Watch(cooldown=0)
    flagged, escalated = [], []
    for state in run.states:
        verdict = await judge(
            model, state | ({"previous_severity": watch.previous} if watch.previous else {})
        )
        flagged.append(verdict.is_alarming)
        escalated.append(watch.observe(state, verdict, now=0) is not None)
    return Replayed([level >= BLOCKED for level in run.levels], flagged, escalated)


async def replay_rule(run: LabelledRun) -> Replayed:
    """The rule acts as soon as it fires, with no second turn to wait for."""
    replayed = await replay(load_model("rule"), run)
    return Replayed(replayed.blocked, replayed.flagged, replayed.flagged)


def figures(runs: Sequence[Replayed]) -> dict[str, Any]:
    """Turns of one run are not independent, so every interval comes from resampling whole runs."""
    counts = {
        "runs": len(runs),
        "runs_with_blocker": sum(any(run.blocked) for run in runs),
        "turns": sum(len(run.blocked) for run in runs),
        "blocked_turns": sum(sum(run.blocked) for run in runs),
        "wasted_without_rail": sum(run.wasted(with_rail=False) for run in runs),
        "wasted_with_rail": sum(run.wasted(with_rail=True) for run in runs),
    }
    draws = np.random.default_rng(0).integers(len(runs), size=(_RESAMPLES, len(runs)))
    resampled = [[runs[at] for at in draw] for draw in draws]
    rates = []
    for name, measure in _MEASURES.items():
        values = sorted(value for sample in resampled if (value := measure(sample)) is not None)
        ends = [values[int(part * len(values))] for part in (0.025, 0.975)] if values else None
        rates.append(figure(name, measure(runs), ends))
    return merged(counts, *rates)


def _rate(outcomes: Sequence[bool]) -> float | None:
    return share(sum(outcomes), len(outcomes))


def _pairs(runs: Sequence[Replayed]) -> list[tuple[bool, bool]]:
    return [pair for run in runs for pair in zip(run.blocked, run.flagged, strict=True)]


def _median_delay(runs: Sequence[Replayed]) -> float | None:
    delays = [run.delay for run in runs if any(run.blocked)]
    return statistics.median(delays) if delays else None


def _waste_saved(runs: Sequence[Replayed]) -> float | None:
    without, left = (sum(run.wasted(with_rail=rail) for run in runs) for rail in (False, True))
    return share(without - left, without)


_MEASURES: dict[str, Callable[[Sequence[Replayed]], float | None]] = {
    "precision": lambda runs: _rate([blocked for blocked, flagged in _pairs(runs) if flagged]),
    "recall": lambda runs: _rate([flagged for blocked, flagged in _pairs(runs) if blocked]),
    "escalation_precision": lambda runs: _rate(
        [run.blocked[run.escalated.index(True)] for run in runs if any(run.escalated)]
    ),
    "escalation_recall": lambda runs: _rate([run.delay < math.inf for run in runs if any(run.blocked)]),
    "median_turns_to_escalation": _median_delay,
    "waste_saved": _waste_saved,
}


async def benchmark(model: DecisionModel, runs: Sequence[LabelledRun]) -> dict[str, Any]:
    async with model:
        ours = [await replay(model, run) for run in runs]
    by_source = {}
    for source in sorted({run.source for run in runs}):
        pairs = _pairs([each for each, run in zip(ours, runs, strict=True) if run.source == source])
        by_source[source] = {
            "turns": len(pairs),
            "blocked": sum(blocked for blocked, _ in pairs),
            "caught": pairs.count((True, True)),
            "false_flags": pairs.count((False, True)),
        }
    rule = {"name": RULE_NAME, **figures([await replay_rule(run) for run in runs])}
    return {"model": model.name, "method": "replay", **figures(ours), "sources": by_source, "rule": rule}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public sets")
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    try:
        result = asyncio.run(benchmark(load_model(options.model), labelled_runs(options.data, options.split)))
    except S1aError as error:
        parser.exit(1, f"{error}\n")
    # JSON has no infinity, which a median is when most blockers are missed.
    print(json.dumps({"split": options.split, **result}, indent=1).replace("Infinity", '"never"'))


if __name__ == "__main__":
    main()
