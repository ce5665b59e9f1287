"""Reads text files as people save them: any common encoding and line ending."""

import codecs
import os
import re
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
# What a spreadsheet saves in Chinese, Japanese, Korean, Russian and Greek Windows.
_CODE_PAGES = ["gb18030", "cp932", "cp949", "cp950", "cp1251", "cp1253"]


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it does not raise on an unknown user."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def decode(raw: bytes) -> str:
    """The text of a file, with `\\n` for every kind of line ending."""
    return decode_as_saved(raw).replace("\r\n", "\n").replace("\r", "\n")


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


def decode_as_saved(raw: bytes) -> str:
    """The text of a file, with its own line endings."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding, errors="replace")
    if wide := _unmarked_wide_encoding(raw[:4096]):
        return raw.decode(wide, errors="replace")
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        return _decode_legacy(raw)


def unfenced(text: str) -> str:
    """Without the code fence that comes along from a chat or a README. Each line keeps its number."""
    body = text.strip()
    if not (body.startswith("```") and body.endswith("\n```")):
        return text
    return text[: text.index("```")] + body[body.index("\n") : -3]


def _unmarked_wide_encoding(head: bytes) -> str | None:
    """Separators, digits and line ends leave zero bytes at regular places, in any language."""
    first, second, third, fourth = (head[at::4].count(0) for at in range(4))
    units = len(head) // 4
    if units and fourth == units > first and third > units // 2:
        return "utf-32-le"
    if units and first == units > fourth and second > units // 2:
        return "utf-32-be"
    even, odd = first + third, second + fourth
    is_regular = max(even, odd) > max(len(head) // 16, 3 * min(even, odd), 1)
    return ("utf-16-le" if odd > even else "utf-16-be") if is_regular else None


def _decode_legacy(raw: bytes) -> str:
    mixed = raw.decode("utf-8", "surrogateescape")
    readable = raw.decode("utf-8", "ignore")
    strays, letters = len(mixed) - len(readable), len(readable) - len(readable.encode("ascii", "ignore"))
    if letters >= strays:  # UTF-8 that was cut short, or added to by an older program
        return mixed.translate(
            {0xDC00 + at: bytes([at]).decode("cp1252", "replace") for at in range(128, 256)}
        )
    # Western text has its accents one by one. There, a detector does more harm than good.
    sample = raw[: 2**20]
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if in_runs > max(7, len(re.findall(rb"[\x80-\xff]", sample)) / 2):
        from charset_normalizer import from_bytes

        lines = b"\n".join(re.findall(rb"[\x80-\xff][^\r\n]*", sample.rpartition(b"\n")[0] or sample))
        if found := from_bytes(lines, cp_isolation=_CODE_PAGES, preemptive_behaviour=False).best():
            return raw.decode(found.encoding, errors="replace")
    return raw.decode("cp1252", errors="replace")
