"""Keeps the encoder's vectors on disk, so that a second run on the same pages starts warm."""

import contextlib
import hashlib
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_MOST_VECTORS = 50_000  # about 100 MB
_KEYS_A_QUERY = 500


class VectorStore:
    """Only a cache: when the file is locked, damaged or cannot be written, texts are encoded again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def get(self, texts: Sequence[str]) -> dict[str, NDArray[np.float32]]:
        by_key = {_key(text): text for text in texts}
        keys = list(by_key)
        found = {}
        with self._lock, self._forgiving():
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                query = (
                    f"SELECT key, vector, checksum FROM vectors WHERE key IN ({','.join('?' * len(some))})"
                )
                for key, vector, checksum in self._open().execute(query, some):
                    if isinstance(vector, bytes) and zlib.crc32(vector) == checksum:
                        found[by_key[key]] = np.frombuffer(vector, dtype=np.float32)
        return found

    def put(self, vectors: Mapping[str, NDArray[np.float32]]) -> None:
        rows = [
            (_key(text), vector.tobytes(), zlib.crc32(vector.tobytes())) for text, vector in vectors.items()
        ]
        if not rows:
            return
        with self._lock, self._forgiving(), self._open() as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [_MOST_VECTORS]
            )

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            database = sqlite3.connect(self._path, timeout=0.05, check_same_thread=False)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)"
            )
            self._database = database
        return self._database

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            pass
        except sqlite3.DatabaseError:  # damaged, so begin again
            self._database = None
            with contextlib.suppress(OSError):
                for part in self._path.parent.glob(f"{self._path.name}*"):
                    part.unlink()


def _key(text: str) -> bytes:
    # Hashed, so that the file holds no page text.
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
