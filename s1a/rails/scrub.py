"""Takes credentials out of text, by their shape and by the values in the environment."""

import os
import re
from collections.abc import Iterable

REMOVED = "[secret removed]"

_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|(?<![a-z])pass|[_-]pwd|credentials?|cookie|session[_-]?id"
    r"|(?:api|access|account|private|signing|encryption|master|secret|auth|license)[ _-]?key"
    r"|(?-i:_KEY)|(?<![a-z])sig(?:nature)?)"
)
_QUOTE = r"""\\{0,3}["']"""
_SHAPES = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\b(?:sk|rk|pk|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|whsec|shpat|dop_v1)[_-](?=[\w-]{0,40}[\dA-Z])[\w-]{12,}",
    r"\b(?:AIza|ya29\.|SG\.|hvs\.)[\w.-]{20,}",
    r"\beyJ[\w-]{8,}\.[\w-]{4,}(?:\.[\w-]*)?",
    r"(?<=hooks\.slack\.com/)[\w/]+",
    r"(?<=/api/webhooks/)[\w/-]+",
]
# Each of these keeps its first group, which says what stood there.
_LABELLED = [
    r"(://[^\s/:@]{0,80}:)[^\s/]{1,200}(?=@)",
    r"(\b(?:Bearer|Basic|(?i:authorization:\s{0,3}token))\s+)(?![A-Za-z][a-z]*\b)[\w.~+/=-]{6,}",
    rf"(?i:({_NAME}(?:{_QUOTE})?\s{{0,3}}[:=]\s{{0,3}}{_QUOTE}))(?!\[secret)[^\"'\\\n]{{4,}}",
    rf"(?i:({_NAME}=|--{_NAME} ))(?![\[$<{{-])[^\s\"'\\&;]{{4,}}",
    # In prose, a plain word after "token:" or "password is" is the rest of the sentence.
    rf"(?i:({_NAME}(?:\s{{0,3}}[:=]\s{{0,3}}| is | )))(?=[^\s\"'\\]{{0,40}}\d)(?=[^\s\"'\\]{{0,40}}[A-Za-z])"
    r"(?![\[$<{(]|\d{4}-\d\d-)[^\s\"'\\,;]{7,}",
    r"(?im:(passw(?:or)?d: {0,3}))(?![\[$<{])[^\s\"'\\]{4,}(?m:$)",
    r"((?:\s-u|--user) ?[\w.@-]{1,80}:)(?![\[$])[^\s\"'\\]{4,}",
    r"(\b(?:mysql\w{0,6}|sshpass)\b[^\n]{0,100}?\s-p ?)(?![\[$-])[^\s\"'\\]{4,}",
]
_BY_SHAPE = re.compile("|".join(_SHAPES))
_BY_LABEL = [re.compile(pattern) for pattern in _LABELLED]
_SECRET_VARIABLE = re.compile(r"(?:SECRET|TOKEN|PASSWORD|PASSWD|_PASS|_KEY|APIKEY|WEBHOOK|WEBHOOK_URL)$")
_SHORTEST_IN_ENVIRONMENT = 8


def environment_secrets() -> list[str]:
    return [
        value
        for name, value in os.environ.items()
        if _SECRET_VARIABLE.search(name.upper()) and len(value) >= _SHORTEST_IN_ENVIRONMENT
    ]


def scrub(text: str, known: Iterable[str] = ()) -> str:
    for value in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(value, REMOVED)
    text = _BY_SHAPE.sub(REMOVED, text)
    for pattern in _BY_LABEL:
        text = pattern.sub(rf"\1{REMOVED}", text)
    return text
