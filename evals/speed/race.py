"""Runs contenders in turns through the same steps."""

import contextlib
import random
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evals.speed.contenders import S1A, Contender
from evals.speed.drivers.base import Target
from evals.speed.processes import Running, wait_until_quiet
from evals.speed.samples import Expected, Sample, sample_of
from s1a.errors import one_line

CAP_SECONDS = 20.0


@dataclass(frozen=True)
class Plan:
    """What the command line chose."""

    origin: str
    contenders: Sequence[Contender]
    seed: int = 0
    rounds: int | None = None
    quick: bool = False

    def count(self, usual: int, quick: int = 2) -> int:
        return self.rounds or (quick if self.quick else usual)

    @property
    def ours(self) -> Contender:
        return next(contender for contender in self.contenders if contender.name == S1A)


@dataclass
class Lane:
    running: Running
    samples: list[Sample] = field(default_factory=list)
    memory_mb: float | None = None

    @property
    def contender(self) -> Contender:
        return self.running.contender


class Race:
    def __init__(self, lanes: Sequence[Lane], seed: int) -> None:
        self.lanes = lanes
        self._shuffler = random.Random(seed)
        self._field = [lane.running for lane in lanes]

    def shuffled(self) -> list[Lane]:
        return self._shuffler.sample(self.lanes, len(self.lanes))

    def step(self, lane: Lane, target: Target, expected: Expected, render_seconds: float = 0) -> Sample:
        running = lane.running
        others = [other for other in self._field if other is not running]
        own_before, others_before = running.cpu_ms(), sum(other.cpu_ms() for other in others)
        reply = running.ask("step", 4 * CAP_SECONDS, role=target.role, name=target.name, cap=CAP_SECONDS)
        others_cpu = sum(other.cpu_ms() for other in others) - others_before
        sample = sample_of(reply, expected, whole_page=lane.contender.sees_whole_page, cap=CAP_SECONDS)
        if sample.outcome == "stale":
            time.sleep(render_seconds)
        if sample.outcome in ("failed", "timed out"):
            tell(f"{lane.contender.title} {sample.outcome} at {expected.url} {one_line(sample.error, 200)}")
        running.tree()
        wait_until_quiet(self._field)
        return replace(sample, cpu_ms=running.cpu_ms() - own_before, others_cpu_ms=others_cpu)

    def recover(self, lane: Lane, url: str) -> None:
        """A contender whose step was cut off may still be busy with it, so it starts afresh."""
        lane.running.restart()
        lane.running.must("open", url=url)
        lane.running.tree()
        wait_until_quiet(self._field)

    def weigh(self) -> None:
        for lane in self.lanes:
            lane.memory_mb = lane.running.memory_mb()


@contextlib.contextmanager
def race(contenders: Sequence[Contender], seed: int, url: str) -> Iterator[Race]:
    """Every contender at `url`, in a new process."""
    with contextlib.ExitStack() as closers:
        lanes = []
        for contender in contenders:
            lanes.append(Lane(closers.enter_context(Running(contender))))
            lanes[-1].running.must("open", url=url)
            lanes[-1].running.tree()
        wait_until_quiet([lane.running for lane in lanes])
        yield Race(lanes, seed)


def tell(news: str) -> None:
    print(news, file=sys.stderr, flush=True)
