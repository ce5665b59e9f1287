"""Reads a run log of any size a line at a time, and trusts nothing about its shape."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from s1a.agent.run_log import LOG_FILE, LOG_FORMAT
from s1a.errors import UsageError

MAX_LOG_BYTES = 2**30
_SLOW_LOG_BYTES = 2**25
_LARGEST_NUMBER = 1e15
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Fields:
    """A JSON object, read by the type that is wanted. A field of another type counts as missing."""

    raw: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.raw)

    def text(self, name: str) -> str:
        return words_of(self.raw.get(name))

    def number(self, name: str) -> float | None:
        return number_of(self.raw.get(name))

    def part(self, name: str) -> "Fields":
        return fields_of(self.raw.get(name))

    def listed(self, name: str) -> list[Any]:
        return value if isinstance(value := self.raw.get(name), list) else []

    def numbers(self) -> dict[str, float]:
        return {name: number for name in self.raw if (number := self.number(name)) is not None}

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.raw.items() if name not in names}


@dataclass(frozen=True)
class Record(Fields):
    offset: int = 0
    """Where its line starts, so that it can be read again instead of being kept."""

    @cached_property
    def event(self) -> str:
        return self.text("event")

    @cached_property
    def at_ms(self) -> float:
        return max(0.0, self.number("at_ms") or 0.0)

    @property
    def own(self) -> dict[str, Any]:
        return self.without("event", "at_ms")


class LogFile:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.unreadable_lines = 0
        self._path = directory / LOG_FILE
        try:
            if not self._path.is_file():
                raise UsageError(f"{directory} has no {LOG_FILE}; give a run's folder, its name or `last`.")
            if (size := self._path.stat().st_size) > MAX_LOG_BYTES:
                raise UsageError(f"{self._path} is over the limit of 1 GiB; report on a shorter run.")
            self.header = self.record_at(0)
        except OSError as error:
            raise UsageError(f"Cannot read {self._path} ({error.strerror}); check the path.") from None
        if self.header.event != "run":
            raise UsageError(f"{self._path} does not begin as a run log does; give a run that s1a wrote.")
        if (written := self.header.number("format") or 0) > LOG_FORMAT:
            raise UsageError(f"{directory} has format {written:g}, from a later release; upgrade s1a.")
        if size > _SLOW_LOG_BYTES:
            _log.info("Reading %d MiB of log.", size // 2**20)

    def __iter__(self) -> Iterator[Record]:
        """Every record after the header."""
        self.unreadable_lines = 0
        with self._path.open("rb") as file:
            offset = len(file.readline())
            for line in file:
                if record := _parsed(line, offset):
                    yield record
                elif line.strip():
                    self.unreadable_lines += 1
                offset += len(line)

    def record_at(self, offset: int) -> Record:
        with self._path.open("rb") as file:
            file.seek(offset)
            return _parsed(file.readline(), offset)


def fields_of(value: object) -> Fields:
    return Fields(value if isinstance(value, dict) else {})


def number_of(value: object) -> float | None:
    """The bound also rules out infinity and NaN."""
    is_sane = (type(value) is int or type(value) is float) and abs(value) < _LARGEST_NUMBER
    return cast(float, value) if is_sane else None


def words_of(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "…"


def _parsed(line: bytes, offset: int) -> Record:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        fields = None
    return Record(fields if isinstance(fields, dict) and "event" in fields else {}, offset)
