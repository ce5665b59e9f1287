"""A run's record: one JSON object a line, each written whole as it happens."""

import contextlib
import json
import os
import secrets
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from s1a.decisions.answers import Answers, Usage
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question, to_wire
from s1a.decisions.text import to_json
from s1a.errors import S1aError, SetupError, UsageError, one_line
from s1a.settings import load_settings
from s1a.textfiles import user_path

LOG_FORMAT = 1
LOG_FILE = "run.jsonl"

_LONGEST_HEADER = 2**24
_TIME_CHARACTERS = len("20260101-120000")


class RunLog:
    def __init__(self, kind: str, redact: Callable[[Any], Any] = lambda data: data, **about: Any) -> None:
        now = datetime.now(UTC)
        name = f"{now:%Y%m%d-%H%M%S}-{kind}-{secrets.token_hex(3)}"
        self.directory = load_settings().home / "runs" / name
        self.usage = Usage()
        self._redact = redact
        self._started = time.perf_counter()
        self.write("run", format=LOG_FORMAT, kind=kind, s1a=version("s1a"), started=now.isoformat(), **about)

    @property
    def usage_json(self) -> dict[str, Any]:
        return asdict(self.usage)

    def write(self, event: str, **fields: Any) -> None:
        ms = round((time.perf_counter() - self._started) * 1000, 1)
        line = to_json({"event": event, "at_ms": ms, **{key: self._redact(fields[key]) for key in fields}})
        try:
            if event == "run":
                self.directory.mkdir(parents=True, mode=0o700)  # pages behind a login end up in here
            # Opened for each line, so that nothing waits in a buffer and no handle outlives a run.
            with (self.directory / LOG_FILE).open("ab") as file:
                file.write(f"{line}\n".encode())
        except OSError as error:
            raise SetupError(
                f"Cannot write the run log in {self.directory.parent} ({os.strerror(error.errno or 0)}); "
                "set S1A_HOME to a folder that takes it."
            ) from error


def read_log(run_dir: Path) -> list[dict[str, Any]]:
    """Every whole record. A run killed in the middle of a write leaves a torn last line, which is dropped."""
    path = run_dir / LOG_FILE
    try:
        with path.open("rb") as file:
            first = _header(file.readline(_LONGEST_HEADER), path)
            *lines, last = file.read().split(b"\n")
    except OSError as error:
        raise UsageError(f"Cannot read {one_line(path)} ({error.strerror}); give a run's folder.") from None
    records = [first]
    for number, line in enumerate(lines, 2):
        if record := _record(line):
            records.append(record)
        elif line.strip():
            raise UsageError(f"{one_line(path)} is damaged at line {number}; restore it, or use another run.")
    return records + [record for record in [_record(last)] if record]


def find_run(given: str, kinds: Collection[str] = ()) -> Path:
    """A run's folder, from that folder, its log, its name or a unique part of that, or `last`.

    With `kinds`, `last` is the latest run of one of those.
    """
    runs, path = load_settings().home / "runs", user_path(given)
    # These never raise, whatever the name.
    if given and os.path.isfile(path / LOG_FILE):  # noqa: PTH113
        return path.absolute()
    if path.name == LOG_FILE and os.path.isfile(path):  # noqa: PTH113
        return path.absolute().parent
    stored = sorted(log.parent for log in runs.glob(f"*/{LOG_FILE}"))
    if given == "last":
        return _latest([run for run in stored if not kinds or _kind(run) in kinds], runs)
    found = [run for run in stored if run.name == given] or [
        run for run in stored if given.strip() and given.strip() in run.name
    ]
    shown = one_line(given, 200)
    if len(found) > 1:
        raise UsageError(
            f'"{shown}" fits {len(found)} runs, such as {found[-1].name}; give more of the name.'
        )
    if not found and given and os.path.exists(path):  # noqa: PTH110
        raise UsageError(f"{shown} is not a run; give a folder that holds a {LOG_FILE}, or that file.")
    if not found:
        raise UsageError(f'There is no run "{shown}" in {runs}; give a run\'s folder, its name, or last.')
    return found[0]


def _kind(run: Path) -> str:
    return run.name[_TIME_CHARACTERS + 1 :].rpartition("-")[0]


def _latest(stored: list[Path], runs: Path) -> Path:
    if not stored:
        raise UsageError(f"There is no run in {runs} yet; make one with `s1a browse`.")
    stored = [run for run in stored if run.name[:8].isdigit()] or stored
    # A name tells the time only to the second.
    tied = [run for run in stored if run.name[:_TIME_CHARACTERS] == stored[-1].name[:_TIME_CHARACTERS]]
    return max(tied, key=_started)


def _started(run: Path) -> str:
    with contextlib.suppress(OSError), (run / LOG_FILE).open("rb") as file:
        return str((_record(file.readline(_LONGEST_HEADER)) or {}).get("started", ""))
    return ""


def _header(line: bytes, path: Path) -> dict[str, Any]:
    if not line:
        raise UsageError(f"{one_line(path)} is empty; use another run.")
    record = _record(line)
    if record is None or record["event"] != "run" or not isinstance(record.get("format"), int):
        raise UsageError(f"{one_line(path)} is not a run log of s1a; give a run's folder.")
    if record["format"] > LOG_FORMAT:
        raise UsageError(f"{path.parent} has format {record['format']}, from a later release; upgrade s1a.")
    return record


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and isinstance(record.get("event"), str) else None


class Log(Protocol):
    usage: Usage

    def write(self, event: str, **fields: Any) -> None: ...


class LoggedModel(DecisionModel):
    """Passes each question on, and writes it down with its answer, time and cost."""

    def __init__(self, model: DecisionModel, log: Log) -> None:
        super().__init__(model.name, model.policies)
        self._model = model
        self._log = log

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        asked = {key: {"policy": question.policy, **to_wire(question)} for key, question in questions.items()}
        try:
            answers = await self._model.decide(state, questions)
        except S1aError as error:
            self._log.write("decision", state=state, questions=asked, model=self.name, error=str(error))
            raise
        self._log.usage += answers.usage
        self._log.write(
            "decision",
            state=state,
            questions=asked,
            answers={key: answer.to_json() for key, answer in answers.items()},
            model=answers.model,
            ms=round(answers.ms, 2),
            usage=asdict(answers.usage),
        )
        return answers
