"""Reads text files as people save them: any common encoding and line ending."""

import codecs
import os
import sys
from pathlib import Path

from s1a.errors import UsageError

MAX_BYTES = 64 * 2**20

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it does not raise on an unknown user."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def decode(raw: bytes) -> str:
    """The text of a file, with `\\n` for every kind of line ending."""
    return _decode(raw).replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}); check the path.") from None
    if len(raw) > limit:
        raise UsageError(f"{path} is over the limit of {limit // 2**20} MiB; split it.")
    return raw


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def read_stdin_bytes(limit: int = MAX_BYTES) -> bytes:
    raw = sys.stdin.buffer.read(limit + 1)
    if len(raw) > limit:
        raise UsageError(f"Standard input is over the limit of {limit // 2**20} MiB; split it.")
    return raw


def _decode(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding, errors="replace")
    head = raw[:4096]
    if head.count(0) > len(head) // 4:
        little_endian = head[1::2].count(0) > head[0::2].count(0)
        return raw.decode("utf-16-le" if little_endian else "utf-16-be", errors="replace")
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
