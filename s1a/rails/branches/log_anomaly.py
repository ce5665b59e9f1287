"""The `log-anomaly` policy: a log line's level and message, and what its duplicates have in common."""

import json
import re
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.scrub import scrub

POLICY = "log-anomaly"

_LEVELS = {
    "debug": ("trace", "debug", "fine"),
    "info": ("info", "information", "notice", "log"),
    "warning": ("warn", "warning"),
    "error": ("err", "error", "severe"),
    "fatal": ("fatal", "crit", "critical", "alert", "emerg", "emergency", "panic"),
}
_LEVEL_OF = {word: level for level, spellings in _LEVELS.items() for word in spellings}
_WORD = "|".join(_LEVEL_OF)
_LEVEL = re.compile(
    rf"(?<![\w/.-])({_WORD.upper()})(?![\w/.-])|(?i:\[(?:\w*:)?({_WORD}) *]|\blevel=\"?({_WORD})\b\"?)"
)
_SYSLOG = re.compile(r"^(?:<\d+>)?(?:[A-Z][a-z]{2} +\d+ [\d:]{8}|\d{4}-\d\d-\d\dT\S+) \S+ [^\s:]+: ")
_STAMP = re.compile(r"^\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+)?]?")
_SOURCE = re.compile(r"^[\s:|\]-]*(?:\[[^\]]{0,200}][\s:-]*|\w+(?:\.[\w$]+)+(?:: | - | (?=\[)))*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DATE = re.compile(
    r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +\d+"
)
_STATUS = re.compile(r"(?:status|code|HTTP/[\d.]+)\W{1,3}(\d{1,3})\b", re.IGNORECASE)
_VARIABLE = re.compile(r"(?<![^\s=:,(\[\"'])(?=[\w./@$+~-]*\d|/[\w.-]+/)[\w./@$+~:%-]+")
_USER = re.compile(r"\b(user(?:name)?[ =]|for (?=\S+ from ))\S+")
_LEVEL_WITHIN, _MOST_CHARACTERS, _NEARLY_FULL = 160, 2000, 90


def log_state(line: str, level: str | None = None) -> dict[str, str]:
    """`level` is for a line that does not name its own. Credentials are taken out."""
    line = scrub(_COLOUR.sub("", line[: 4 * _MOST_CHARACTERS]).strip())
    named, message = _from_json(line) or ((level, line) if level else _from_text(line))
    return {
        "line": line[:_MOST_CHARACTERS],
        "level": _LEVEL_OF.get(str(named or level).strip().casefold(), "none"),
        "message": message.strip()[:_MOST_CHARACTERS] or line[:_MOST_CHARACTERS],
    }


def pattern_of(state: dict[str, str]) -> str:
    """The same for lines that differ only in times, ids, addresses, paths, users and amounts."""
    message = _USER.sub(r"\1*", _DATE.sub("0", state["message"]))
    statuses = _STATUS.findall(message)
    return " ".join([state["level"], *statuses, *_VARIABLE.sub(_kind_of, message).split()])


def is_error(state: dict[str, str]) -> bool:
    return state["level"] in ("error", "fatal")


@register_rule(POLICY)
def by_level(state: Any, question: Question) -> str:
    return "true" if is_error(state if "message" in state else log_state(state["line"])) else "false"


def _kind_of(value: re.Match[str]) -> str:
    """Zero and nearly full are no mere amounts: "0 failed" must not hide "7 failed"."""
    text = value[0].rstrip(".:")
    if re.fullmatch(r"\d{1,3}(\.\d+)?%", text) and float(text[:-1]) >= _NEARLY_FULL:
        return "full"
    return "0" if text == "0" else "*"


def _from_text(line: str) -> tuple[str, str]:
    found = _LEVEL.search(line[:_LEVEL_WITHIN])
    header = _SYSLOG.match(line) or _STAMP.match(line)
    start = header.end() if header else 0
    if not found:
        return "", line[start:]
    before, after = line[start : found.start()], line[found.end() :]
    # Words before the level are the message's own, unless they are part of a header, which has a time.
    is_header = header or re.search(r"\d[:.]\d\d", before)
    return found[found.lastindex or 0], ("" if is_header else before) + _SOURCE.sub("", after, count=1)


def _from_json(line: str) -> tuple[str, str] | None:
    try:
        fields = json.loads(line) if line.startswith("{") else {}
    except (ValueError, RecursionError):
        return None
    said = [str(fields[name]) for name in ("message", "msg", "event", "error", "err") if fields.get(name)]
    said += [f"status {fields['status']}"] if said and "status" in fields else []
    level = next((fields[name] for name in ("level", "severity", "levelname") if name in fields), "")
    return (str(level), ": ".join(said)) if said else None
