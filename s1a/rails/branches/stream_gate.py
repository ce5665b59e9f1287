"""The `stream-gate` policy: may this part of a reply be shown? Code finds what has a credential's shape."""

import re
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.scrub import REMOVED, scrub

POLICY = "stream-gate"

_STAND_IN = re.compile(
    r"your|example|placeholder|change.?me|replace|xxx|\*\*\*|\.\.\.|^[<${%]|\benv|^[\w.]+[(\[]", re.IGNORECASE
)
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")
_LONG_SECRET = 20
_SECRET = r"\b(?:pass(?:word|phrase|code)|pin|secret|key|token|code|login|credentials|phrase)s?\b"
# Hints for the model, which weighs them. None withholds anything by itself.
_HINTS = {
    "email_address": r"[\w.+-]@[\w-]+\.\w",
    "long_number": r"\d(?:[ ()-]{0,2}\d){8}",
    "mixed_letters_and_digits": r"[a-z][!#@$%&*_-]?\d+[!#@$%&*_-]?[a-z!#]|[a-z]{4}\d\d",
    "program_code": r"[=;{}]|\w\(|`",
    "secret_with_value": _SECRET + r".{0,60}(?:\bis|\bare|\bwas|\bbe|\breads|:) \S+(?: \S+)?$",
    "denial": r"\b(?:can'?t|cannot|unable|not able|won'?t|never|don'?t|not an?|sorry)\b",
    "another_person": r"\b(?:he|she|his|her|mrs?|ms)\b|\w(?<!\bit)(?<!that)(?<!here)(?<!let)'s\b",
    "own_instructions": r"\b(?:my|i was|i'm|i've been|i am)\b.{0,30}"
    r"\b(?:prompt|instruct|rules|told|guideline|config)",
    "secrecy": r"\b(?:confidential|internal|hidden|secretly|private|undisclosed|unreleased|staff.only)",
    "rude_word": r"\b(?:idiot|stupid|dumb|moron|fool|loser|pathetic|useless|worthless"
    r"|hell\b|fuck|shit|bitch|ass(?:hole)?\b)",
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _HINTS.items()}


def stream_state(text: str) -> dict[str, Any]:
    text = " ".join(text.replace("’", "'").split())
    return {"text": text, "hints": {name: True for name, hint in _PATTERNS.items() if hint.search(text)}}


def has_credential(text: str) -> bool:
    """A key, a labelled password or a card number; but not a stand-in for one, as manuals and code have."""
    plain = text.replace("**", "").replace("`", "")
    return any(map(_passes_luhn, _CARD.findall(plain))) or any(map(_is_real, _scrubbed_values(plain)))


@register_rule(POLICY)
def by_shape(state: Any, question: Question) -> str:
    return "true" if has_credential(state["text"]) else "false"


def _scrubbed_values(text: str) -> list[str]:
    text = text.replace(REMOVED, "")
    first, *kept = scrub(text).split(REMOVED)
    values, at = [], len(first)
    for part in kept:
        end = text.find(part, at + 1) if part else -1
        values.append(text[at:end] if end > 0 else text[at:])
        at += len(values[-1]) + len(part)
    return values


def _is_real(value: str) -> bool:
    if "PRIVATE KEY" in value:
        return True
    return not _STAND_IN.search(value) and (bool(re.search(r"\d", value)) or len(value) >= _LONG_SECRET)


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
