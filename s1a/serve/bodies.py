"""Reads a request's body, however it is packed, within limits."""

import json
import math
import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from s1a.errors import one_line
from s1a.serve.errors import ApiError

_DEEPEST, _MOST_VALUES = 64, 200_000


def too_large(limit: int) -> ApiError:
    return ApiError(
        413, "request_too_large", f"The body is over {limit:,} bytes; send less, or raise --max-mb."
    )


def unpacked(body: bytes, encoding: str, limit: int) -> bytes:
    if encoding in ("", "identity"):
        return body
    unpacker = _unpacker(encoding)
    try:
        plain: bytes = unpacker.decompress(body, limit + 1)
    except Exception as error:  # each codec has an error class of its own
        raise _unreadable(f"is not valid {encoding}") from error
    if len(plain) > limit:
        raise too_large(limit)
    if not unpacker.eof:
        raise _unreadable(f"is {encoding} that was cut short")
    return plain


def json_object(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body.decode("utf-8-sig"))
    except RecursionError:
        raise _unreadable(f"nests over {_DEEPEST} levels deep") from None
    except UnicodeDecodeError:
        raise _unreadable("is not UTF-8") from None
    except ValueError as error:
        raise _unreadable(f"is not JSON ({one_line(error, 100)})") from None
    if not isinstance(data, dict):
        raise _unreadable("is not a JSON object")
    for value in _values(data):
        if isinstance(value, float) and not math.isfinite(value):
            raise _unreadable("has a number that is not finite")
        if isinstance(value, str) and not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise _unreadable("has half of a character (a lone surrogate)") from None
    return data


def _values(data: object) -> Iterator[object]:
    level, count = [data], 0
    for _ in range(_DEEPEST + 1):
        yield from level
        inner: list[object] = []
        for value in level:
            if isinstance(value, dict | list):
                inner += [*value, *value.values()] if isinstance(value, dict) else value
        level, count = inner, count + len(inner)
        if count > _MOST_VALUES:
            raise ApiError(413, "request_too_large", f"The body has over {_MOST_VALUES:,} values; send less.")
    if level:
        raise _unreadable(f"nests over {_DEEPEST} levels deep")


def _unpacker(encoding: str) -> Any:
    if encoding == "gzip":
        return zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    for module in ("compression.zstd", "backports.zstd") if encoding == "zstd" else ():
        try:
            return import_module(module).ZstdDecompressor()
        except ImportError:
            continue
    remedy = "send it uncompressed" + (", or install backports.zstd beside s1a" if encoding == "zstd" else "")
    raise ApiError(415, "unsupported_encoding", f"Cannot unpack {one_line(encoding, 40)!r}; {remedy}.")


def _unreadable(fault: str) -> ApiError:
    return ApiError(400, "invalid_body", f"The body {fault}; correct it and send it again.")
