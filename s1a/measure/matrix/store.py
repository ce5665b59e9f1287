"""A matrix on disk: a run log of kind `matrix`, with the plan first and then a line for each episode."""

import contextlib
import fcntl
import json
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from s1a.agent.episode import EpisodeResult
from s1a.agent.run_log import LOG_FILE, LOG_FORMAT, RunLog
from s1a.decisions.text import to_json
from s1a.errors import SetupError, UsageError
from s1a.measure.matrix.plan import Job, Plan
from s1a.measure.scores import summarise
from s1a.settings import load_settings

KIND = "matrix"

_RESULT_FIELDS = [each.name for each in fields(EpisodeResult)]
_UNPLAYED = {
    "episodes": 0,
    "mean_score": None,
    "ci95": None,
    "errors": 0,
    "mean_seconds": None,
    "mean_steps": None,
    "decisions": 0,
    "cost_usd": None,
}


@dataclass(frozen=True)
class Matrix:
    directory: Path
    plan: Plan
    episodes: dict[Job, dict[str, Any]]
    """`env`, `model`, the fields of an `EpisodeResult` and `run_dir`; for a browse task, how it ended too."""

    @property
    def is_complete(self) -> bool:
        return len(self.episodes) == self.plan.size

    def in_order(self) -> list[dict[str, Any]]:
        """As planned, whichever worker came first."""
        return [self.episodes[job] for job in self.plan.jobs() if job in self.episodes]

    def cells(self) -> list[dict[str, Any]]:
        """For each environment and model: `env`, `model`, `planned`, and the figures of `summarise`.

        A cell with no episode yet has None for its means, interval and cost.
        """
        results: dict[tuple[str, str], list[EpisodeResult]] = defaultdict(list)
        for each in self.in_order():
            results[each["env"], each["model"]].append(EpisodeResult(*(each[key] for key in _RESULT_FIELDS)))
        return [
            {"env": source.name, "model": model, "planned": source.episodes}
            | (summarise(played) if (played := results[source.name, model]) else _UNPLAYED)
            for source in self.plan.sources
            for model in self.plan.models
        ]


def read_matrix(run_dir: Path) -> Matrix:
    """Finished or not. A torn or damaged line is left out, so its episode counts as not yet played."""
    plan = _read_plan(run_dir)
    planned, episodes = set(plan.jobs()), dict[Job, dict[str, Any]]()
    with (run_dir / LOG_FILE).open("rb") as file:
        for record in map(_record, file):
            if record.get("event") == "episode" and record.keys() >= {*Job._fields, *_RESULT_FIELDS}:
                job = Job(record["env"], record["model"], record["seed"])
                if job in planned:
                    episodes.setdefault(job, {k: v for k, v in record.items() if k not in ("event", "at_ms")})
    return Matrix(run_dir, plan, episodes)


def find_unfinished(plan: Plan) -> Path | None:
    """The latest run of this very plan, unless that came to its end."""
    for folder in sorted(
        (load_settings().home / "runs").glob(f"*-{KIND}-*"), key=_last_written, reverse=True
    ):
        with contextlib.suppress(UsageError):  # somebody else's trouble
            if _read_plan(folder) == plan:
                return None if read_matrix(folder).is_complete else folder
    return None


class Store:
    """Adds to a matrix. The lock, which dies with its process, keeps a second writer from doubling any."""

    def __init__(self, run_dir: Path) -> None:
        _read_plan(run_dir)
        with contextlib.ExitStack() as stack:
            try:
                self._file = stack.enter_context((run_dir / LOG_FILE).open("a+b", buffering=0))
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._file.seek(0)
                whole = self._file.read().rpartition(b"\n")[0]
                self._file.truncate(len(whole) + 1)
            except BlockingIOError:
                raise UsageError(
                    f"Another process is playing {run_dir}; wait for it, or start a second with --fresh."
                ) from None
            except OSError as error:
                raise _unwritable(run_dir, error) from error
            self.matrix = read_matrix(run_dir)
            stack.pop_all()
        earlier_ms = _record(whole.rpartition(b"\n")[2] + b"\n").get("at_ms", 0)
        self._started = time.perf_counter() - earlier_ms / 1000

    @classmethod
    def begin(cls, plan: Plan) -> Self:
        return cls(RunLog(KIND, model=", ".join(plan.models), plan=plan.to_json()).directory)

    def add(self, job: Job, outcome: Mapping[str, Any]) -> None:
        if job not in self.matrix.episodes:
            record = {**job._asdict(), **outcome}
            self.write("episode", **record)
            self.matrix.episodes[job] = record

    def write(self, event: str, **facts: Any) -> None:
        ms = round((time.perf_counter() - self._started) * 1000, 1)
        line = f"{to_json({'event': event, 'at_ms': ms, **facts})}\n".encode()
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise _unwritable(self.matrix.directory, error) from error

    def close(self) -> None:
        self._file.close()


def _read_plan(run_dir: Path) -> Plan:
    head: dict[str, Any] = {}
    with contextlib.suppress(OSError), (run_dir / LOG_FILE).open("rb") as file:
        head = _record(file.readline())
    if isinstance(head.get("format"), int) and head["format"] > LOG_FORMAT:
        raise UsageError(f"{run_dir} has format {head['format']}, from a later release; upgrade s1a.")
    with contextlib.suppress(KeyError, TypeError):
        if head["kind"] == KIND:
            return Plan.from_json(head["plan"])
    raise UsageError(f"{run_dir} holds no matrix; give the folder that `s1a matrix` named.")


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) and line.endswith(b"\n") else {}


def _last_written(folder: Path) -> float:
    try:
        return (folder / LOG_FILE).stat().st_mtime
    except OSError:
        return 0


def _unwritable(run_dir: Path, error: OSError) -> SetupError:
    return SetupError(
        f"Cannot write in {run_dir} ({os.strerror(error.errno or 0)}); make room, and run the command again."
    )
