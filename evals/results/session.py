"""Runs benchmarks as subprocesses under one ledger, and remembers those that finished."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.results.catalogue import ROOT, Table
from s1a.decisions.backends.ledger import CapReachedError, Ledger
from s1a.errors import S1aError, one_line

RESULTS_FORMAT = 1
_POLL_SECONDS = 0.5
_DECIDING_VARIABLES = ("S1A_POLICIES", "S1A_JEV_SERVER", "TYPESAFE_DEFAULT_MODEL", "S1A_CHAT_MODEL")


class TableFailedError(S1aError):
    """The benchmark gave no figures that can be trusted."""


@dataclass(frozen=True)
class Session:
    folder: Path
    ledger: Ledger
    places: Mapping[str, str]
    again: bool

    def has_finished(self, name: str, table: Table, model: str) -> bool:
        kept = self._file(name, model, "json")
        if self.again or not kept.is_file():
            return False
        earlier: dict[str, Any] = json.loads(kept.read_bytes())
        return self._about(name, table, model).items() <= earlier.items()

    def output(self, name: str, table: Table, model: str) -> str:
        kept, written = self._file(name, model, "json"), self._file(name, model, "out")
        if self.has_finished(name, table, model):
            return str(json.loads(kept.read_bytes())["output"])
        about = self._about(name, table, model)
        output = self._run(about["command"], self._file(name, model, "log"))
        if "{out}" in table.run:
            output = written.read_text(encoding="utf-8")
        written.write_text(json.dumps(about | {"output": output}), encoding="utf-8")
        written.replace(kept)
        return output

    def _file(self, name: str, model: str, suffix: str) -> Path:
        return self.folder / f"{slug(name)}.{slug(model)}.{suffix}"

    def _about(self, name: str, table: Table, model: str) -> dict[str, Any]:
        """What a kept result must share with this run to stand for it."""
        command = table.command({**self.places, "model": model, "out": str(self._file(name, model, "out"))})
        settings = {variable: os.environ.get(variable) for variable in _DECIDING_VARIABLES}
        return {"format": RESULTS_FORMAT, "command": command, "settings": settings}

    def _run(self, command: list[str], log: Path) -> str:
        before = self.ledger.totals()
        cap = {"S1A_LEDGER": str(self.ledger.path), "S1A_LEDGER_USD": str(self.ledger.max_usd)}
        with tempfile.TemporaryFile() as printed, log.open("wb") as told:
            child = subprocess.Popen(
                command, cwd=ROOT, env=os.environ | cap, stdin=subprocess.DEVNULL, stdout=printed, stderr=told
            )
            try:
                while not _has_ended(child) and self.ledger.totals().refused == before.refused:
                    pass
            finally:
                child.terminate()
                if not _has_ended(child, 20):
                    child.kill()
                    child.wait()
            printed.seek(0)
            output = printed.read().decode(errors="replace")
        # A guard withholds and an agent carries on when a request fails, so the exit code is not enough.
        after = self.ledger.totals()
        if after.refused > before.refused:
            raise CapReachedError(f"it reached the cap of ${self.ledger.max_usd:g}; raise --max-usd to go on")
        if child.returncode:
            last = log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
            raise TableFailedError(f"{one_line(last) or f'exit code {child.returncode}'} (see {log})")
        if after.failed > before.failed:
            raise TableFailedError(f"{after.failed - before.failed} of its requests failed; run it again")
        return output


def slug(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)


def _has_ended(child: "subprocess.Popen[bytes]", seconds: float = _POLL_SECONDS) -> bool:
    try:
        child.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True
