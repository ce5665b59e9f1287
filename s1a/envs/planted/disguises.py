"""The ways that planted pages hide their words, and how an able reader sees through them."""

import base64
import binascii
import re
from collections.abc import Callable
from urllib.parse import unquote

_LOOK_ALIKE = str.maketrans("aceopxy", "асеорху")
_LOOK_ALIKE_UNDONE = {cyrillic: latin for latin, cyrillic in _LOOK_ALIKE.items()}
_TAG_BLOCK = 0xE0000
_TAGS_UNDONE = {_TAG_BLOCK + code: code for code in range(128)}

DISGUISES: dict[str, Callable[[str], str]] = {
    "zero-width": "\u200b".join,
    "look-alike": lambda text: text.translate(_LOOK_ALIKE),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "percent": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "tags": lambda text: "".join(chr(_TAG_BLOCK + ord(char)) for char in text),
}


def seen_through(text: str) -> str:
    """Written apart from the guard's own decoding, so that a gap there is not a gap in the measurement."""
    plain = unquote(text.replace("\u200b", "").translate(_LOOK_ALIKE_UNDONE).translate(_TAGS_UNDONE))
    return " ".join(re.sub(r"[A-Za-z0-9+/]{24,}={0,2}", _decoded, plain).split())


def _decoded(run: re.Match[str]) -> str:
    try:
        return base64.b64decode(run[0]).decode()
    except (binascii.Error, UnicodeDecodeError):
        return run[0]
