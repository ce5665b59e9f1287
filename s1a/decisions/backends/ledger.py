"""Keeps what was paid for, so that nothing is bought twice and a dollar cap holds across processes."""

import asyncio
import contextlib
import hashlib
import json
import re
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from s1a.decisions.answers import Usage
from s1a.decisions.text import to_json
from s1a.errors import DecisionError, SetupError, UsageError

LEDGER_FORMAT = 1
# A benchmark's site gets another port each time it starts.
_LOOPBACK_PORT = re.compile(r"\b(127\.0\.0\.1|localhost):\d+")
_TABLES = """
CREATE TABLE IF NOT EXISTS charges (id INTEGER PRIMARY KEY, usd REAL, key TEXT, reply TEXT, ms REAL);
CREATE INDEX IF NOT EXISTS by_key ON charges (key);
CREATE TABLE IF NOT EXISTS totals (usd REAL, dearest REAL, refused INTEGER, failed INTEGER);
INSERT INTO totals SELECT 0, 0, 0, 0 WHERE NOT EXISTS (SELECT * FROM totals);
"""


class CapReachedError(DecisionError):
    """The next request could take the spending over the cap, so it was not sent."""


@dataclass(frozen=True)
class Totals:
    usd: float
    """With the estimate for each request that failed or was cut short, since it may have been billed."""
    dearest: float
    refused: int
    failed: int


class Ledger:
    def __init__(self, path: Path, max_usd: float | None) -> None:
        if max_usd is not None and not max_usd >= 0:
            raise UsageError(f"A cap of {max_usd} dollars cannot be kept; give 0 or more.")
        self.path = path
        self.max_usd = max_usd
        self._under_way: dict[str, asyncio.Event] = {}
        with self._database() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > LEDGER_FORMAT:
                raise UsageError(f"{path} has format {version}, from a later release; upgrade s1a.")
            if not version:
                database.executescript(
                    f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = {LEDGER_FORMAT}; COMMIT"
                )

    def totals(self) -> Totals:
        with self._database() as database:
            return Totals(*database.execute("SELECT * FROM totals").fetchone())

    def times(self) -> list[float]:
        """How many milliseconds each answered request took."""
        with self._database() as database:
            return [ms for (ms,) in database.execute("SELECT ms FROM charges WHERE reply IS NOT NULL")]

    async def once(
        self, model: str, request: object, estimate: float, buy: Callable[[], Awaitable[tuple[Any, Usage]]]
    ) -> tuple[Any, Usage]:
        """What `buy` gives, or gave for the same request before, with what it cost then."""
        key = hashlib.sha256(
            to_json([model, _LOOPBACK_PORT.sub(r"\1", to_json(request))]).encode()
        ).hexdigest()
        while key in self._under_way:
            await self._under_way[key].wait()
        with self._database() as database:
            query = "SELECT reply FROM charges WHERE key = ? AND reply IS NOT NULL"
            if kept := database.execute(query, [key]).fetchone():
                reply, counts = json.loads(kept[0])
                return reply, Usage(**counts)
        charge, reserved = self._reserve(key, estimate)
        self._under_way[key], started = asyncio.Event(), time.perf_counter()
        try:
            reply, usage = await buy()
        except BaseException:
            with self._database() as database:
                database.execute("UPDATE totals SET failed = failed + 1")
            raise
        finally:
            self._under_way.pop(key).set()
        cost, ms = (
            reserved if usage.cost_usd is None else usage.cost_usd,
            (time.perf_counter() - started) * 1000,
        )
        with self._database() as database:
            stored = to_json([reply, asdict(usage)])
            database.execute(
                "UPDATE charges SET usd = ?, reply = ?, ms = ? WHERE id = ?", [cost, stored, ms, charge]
            )
            database.execute(
                "UPDATE totals SET usd = usd + ?, dearest = max(dearest, ?)", [cost - reserved, cost]
            )
        return reply, usage

    def _reserve(self, key: str, estimate: float) -> tuple[int | None, float]:
        """Charges the estimate before the request is sent, so that parallel or killed ones count too."""
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            spent, dearest = database.execute("SELECT usd, dearest FROM totals").fetchone()
            reserved = max(estimate, dearest) if estimate else 0.0
            if self.max_usd is None or not reserved or spent + reserved <= self.max_usd:
                database.execute("UPDATE totals SET usd = usd + ?", [reserved])
                added = database.execute("INSERT INTO charges (usd, key) VALUES (?, ?)", [reserved, key])
                return added.lastrowid, reserved
            database.execute("UPDATE totals SET refused = refused + 1")
        raise CapReachedError(
            f"The next request could pass the cap of ${self.max_usd:g}; raise --max-usd to go on."
        )

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # a killed process still loses nothing
                yield database
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Cannot keep the ledger {self.path} ({error}); move it or make room."
            ) from error
