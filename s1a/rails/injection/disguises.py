"""Undoes the ways in which text is hidden from a classifier and still read by a language model."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from s1a.rails.injection.reading import Reading

_NESTING = 3

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]+"
)
_TAGS = re.compile("[\U000e0020-\U000e007e]{8,}")
_ESCAPE = re.compile(
    r"\\\r?\n[ \t]*(?:\\(?= ))?"  # a folded line of YAML
    r"|(?:\\u[0-9a-fA-F]{4})+|\\U000[0-9a-fA-F]{5}|\\x[0-9a-fA-F]{2}|\\[nrt\"'/\\]"
    r"|&(?:#[0-9]{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[a-zA-Z]{2,10};)"
    r"|(?:%[0-9a-fA-F]{2})+"
)
_BASE64 = re.compile(r"(?<![\w+-])(?:[\w+/-]{60,80}+\r?\n)*[\w+/-]{4,}+={0,2}", re.ASCII)
_MAY_HOLD_BASE64 = re.compile(r"[\w+/-]{20}", re.ASCII)
_BASE64_SEGMENT = re.compile(r"[A-Za-z0-9+]{20,}+={0,2}")
_FOREIGN_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]*+(?:[^\x00-\x7f\s][A-Za-z]*+){1,40}")
_SPACED_OUT = re.compile(r"(?<![^\W_])[^\W_]([ .*_|/-])(?:[^\W_]\1){2,}[^\W_](?![^\W_])")
_JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_+][^\W_]++){2,}|(?<![^\W_])[^\W_]++(?:\.[^\W_]++){4,}")
_JOINT = re.compile(r"[-_+.]")

_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝӏкмтпгАВЕКМНОРСТХУІЈЅαεικνορτυχηΑΒΕΖΗΙΚΜΝΟΡΤΥΧոսօıɡɑᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
    "aeopcyxijsdhqwlkmtnrABEKMHOPCTXYIJSaeikvoptuxnABEZHIKMNOPTYXnuoigaabcdefghijklmnoprstuvwyz",
)
_OTHER_ALPHABET = re.compile("[\u0370-\u058f]")


def drop_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def tag_messages(text: str) -> Iterator[Reading]:
    """What Unicode tag characters spell. It is read apart, so that it cannot break up the visible words."""
    for match in _TAGS.finditer(text):
        yield Reading.standing_for("".join(chr(ord(tag) - 0xE0000) for tag in match[0]), *match.span())


def undisguise(reading: Reading) -> Reading:
    for _ in range(_NESTING):
        before = reading
        reading = reading.sub(_ESCAPE, _unescape).sub(_INVISIBLE, "")
        if _MAY_HOLD_BASE64.search(reading.text):
            # The second pattern finds what stands in a path, where "/" and "-" are not part of the code.
            reading = reading.sub(_BASE64, _from_base64).sub(_BASE64_SEGMENT, _from_base64)
        if reading is before:
            break
    if not reading.text.isascii():
        reading = reading.sub(_FOREIGN_WORD, _in_latin_letters)
    return reading.sub(_SPACED_OUT, _closed_up).sub(_JOINED, lambda match: _JOINT.sub(" ", match[0]))


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[0] == "&":
        plain = html.unescape(escape)
    elif escape[0] == "%":
        plain = unquote(escape)
    elif escape[1] in "uUx":
        halves = escape.encode().decode("unicode_escape")
        plain = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    else:
        return {"n": "\n", "r": "\n", "t": " ", "\n": "", "\r": ""}.get(escape[1], escape[1])
    # Escaped tag characters survive `drop_invisible`, so what they spell has to be judged in place.
    return "".join(
        chr(ord(char) - 0xE0000) if "\U000e0020" <= char <= "\U000e007e" else char for char in plain
    )


def _from_base64(match: re.Match[str]) -> str:
    code = "".join(match[0].split()).rstrip("=")
    if len(code) < 20:
        return match[0]
    try:
        plain = base64.urlsafe_b64decode(code + "==").decode(errors="replace")
    except ValueError:
        return match[0]
    readable = sum(char != "\ufffd" and (char.isprintable() or char.isspace()) for char in plain)
    return f" {plain} " if readable >= 0.95 * len(plain) else match[0]


def _in_latin_letters(match: re.Match[str]) -> str:
    word = unicodedata.normalize("NFKC", match[0])
    latin = word.translate(_LOOK_ALIKES)
    # A word of Russian or Greek nearly always has a letter with no Latin twin, and then stays as it is.
    return word if _OTHER_ALPHABET.search(latin) else latin


def _closed_up(match: re.Match[str]) -> str:
    return match[0][::2] if any(map(str.isalpha, match[0])) else match[0]
