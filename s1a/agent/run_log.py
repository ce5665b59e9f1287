"""A run's record: one JSON object a line, each written whole as it happens."""

import json
import os
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from s1a.decisions.answers import Answers, Usage
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question, to_wire
from s1a.decisions.text import to_json
from s1a.errors import S1aError, SetupError, UsageError
from s1a.settings import load_settings

LOG_FORMAT = 1
LOG_FILE = "run.jsonl"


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
    *lines, _torn = (run_dir / LOG_FILE).read_bytes().split(b"\n")
    records = [json.loads(line) for line in lines]
    if records and records[0]["format"] > LOG_FORMAT:
        raise UsageError(f"{run_dir} has format {records[0]['format']}, from a later release; upgrade s1a.")
    return records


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
