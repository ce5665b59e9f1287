"""A file of labelled instances, which `eval` and `train` read as it is. No interruption can tear it."""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.rows import Row
from s1a.settings import load_settings
from s1a.textfiles import decode, read_bytes

LABELS_FORMAT = 1


class LabelFile:
    """Open one with `labels_at`."""

    def __init__(self, path: Path, policy: str) -> None:
        self.path = path
        self._policy = policy
        self.rows: dict[str, Row] = {}
        raw = read_bytes(path) if path.exists() else b""
        text = decode(raw)
        lines = text.split("\n")
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except ValueError:
                if number == len(lines) and line.startswith('{"label_format"'):
                    break  # a kill tore it, and the ledger still has its answer
                row = None
            self._check(row, f"{path}, line {number}")
            self.rows[row["label_id"] if row["label_id"] not in self.rows else str(number)] = row
        # New rows are UTF-8, and an editor may have saved the others otherwise.
        if lines[-1] or raw != text.encode(errors="replace"):
            self.save()

    def add(self, row: Row, label: Any, source: str, **more: Any) -> None:
        head = {"label_format": LABELS_FORMAT, "label_policy": self._policy}
        today = date.today().isoformat()
        labelled = head | {"label_source": source, "label_date": today} | row | head | {"label": label} | more
        with self._writing(self.path, os.O_APPEND) as write:
            write(labelled)
        self.rows[row["label_id"]] = labelled

    def review(self, key: str, label: Any, person: str) -> None:
        """The person's label stands from now on, and the first one is kept beside it."""
        row = self.rows[key]
        first = {"label_first": row["label"], "label_first_source": row["label_source"]}
        self.rows[key] = first | {"label_first_date": row.get("label_date")} | row
        self.rows[key] |= {"label": label, "label_source": person, "label_date": date.today().isoformat()}
        self.save()

    def save(self) -> None:
        draft = self.path.with_name(f".{self.path.name}.new")
        with self._writing(draft, os.O_TRUNC) as write:
            for row in self.rows.values():
                write(row)
        draft.replace(self.path)

    def _check(self, row: Any, where: str) -> None:
        if not isinstance(row, dict) or not {"label", "label_id", "label_source"} <= row.keys():
            raise UsageError(
                f"{where} was not written by `s1a label`; give --out a new file, or mend that row."
            )
        if row.get("label_format") != LABELS_FORMAT:
            raise UsageError(f"{where} has another format than this release's; upgrade s1a.")
        if row.get("label_policy") != self._policy:
            raise UsageError(
                f"{where} is a label for another policy than {self._policy}; give another --out."
            )

    @contextlib.contextmanager
    def _writing(self, path: Path, mode: int) -> Iterator[Any]:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Private, like the run logs that the rows come from.
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | mode, 0o600), "wb") as file:
                yield lambda row: file.write(f"{to_json(row)}\n".encode())
        except OSError as error:
            raise UsageError(f"Cannot write {self.path} ({error.strerror}); give another --out.") from None


def companion(path: Path, suffix: str) -> Path:
    """A file under S1A_HOME that belongs to the labels at `path`."""
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    return load_settings().home / "ledgers" / f"{name}.{suffix}"


@contextlib.contextmanager
def labels_at(path: Path, policy: str) -> Iterator[LabelFile]:
    """Holds a lock meanwhile, which SQLite gives on every platform and which ends with the process."""
    lock = companion(path, "lock")
    with contextlib.ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            database = stack.enter_context(contextlib.closing(sqlite3.connect(lock, timeout=0)))
        except (OSError, sqlite3.Error):
            raise UsageError(
                f"Cannot write in {lock.parent}; set S1A_HOME to a folder that takes it."
            ) from None
        try:
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise UsageError(f"Another `s1a label` is writing {path}; let it finish first.") from None
        yield LabelFile(path.resolve(), policy)
