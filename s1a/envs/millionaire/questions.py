"""Reads multiple-choice questions in the shapes in which people keep them."""

import html
import json
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from s1a.envs.tables import cell, column_of, read_table, table_in
from s1a.errors import UsageError, one_line
from s1a.rows import Row
from s1a.textfiles import decode, read_text

_QUESTIONS = ("question", "questiontext", "text", "prompt", "q")
_ANSWERS = (
    "correctanswer",
    "correct",
    "correctoption",
    "answerindex",
    "answerkey",
    "answer",
    "label",
    "solution",
)
_CHOICES = ("choices", "options", "answers")
_DECOYS = ("incorrectanswers", "wronganswers", "distractors")
_CHOICE_COLUMN = re.compile(r"(choice|option|answer)[a-h\d]|[a-h]")
_DECOY_COLUMN = re.compile(r"(incorrect|wrong|distractor)(answer)?\d")
_ENTITY = re.compile(r"&#?\w+;")
_LEVELS = {"easy": 1.0, "medium": 2.0, "hard": 3.0}
_MOST_CHARACTERS = 4000
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Trivia:
    question: str
    choices: Sequence[str]
    answer: str
    difficulty: float = 0


def read_trivia(
    data: Path, split: str = "test", *, is_required: bool = False, teaching: bool = False
) -> list[Trivia]:
    """The questions of a `split`; or all of them, if the file has no such split and none `is_required`."""
    path, placed = _rows_in(data, split)
    rows = list(placed.values())
    chosen = [
        (where, row) for where, row in placed.items() if cell(row.get("split")).lower() == split.lower()
    ]
    if not chosen and path.name.lower().partition(".")[0] != split.lower():
        if is_required:
            raise UsageError(
                f"No row of {path} has the `split` {one_line(split, 40)!r}; drop or correct that."
            )
        if teaching:
            _log.warning(
                "%s has no `split` column with train in it, so measure on other questions.", path.name
            )
    question, answer = column_of(rows, _QUESTIONS), column_of(rows, _ANSWERS)
    if question is None or answer is None:
        lacking = "answer" if question else "question"
        raise UsageError(
            f"{path} has no column `{lacking}`; rename one of {one_line(', '.join(rows[0]), 120)}."
        )
    cases = [(where, row, _choices(row, answer)) for where, row in chosen or placed.items()]
    read = _reading([(row.get(answer), choices) for _, row, choices in cases])
    trivia = []
    for where, row, choices in cases:
        text, right = _text(row.get(question)), read(row.get(answer), choices)
        distinct = list(dict.fromkeys(filter(None, choices)))
        for is_wrong, problem in [
            (not text, "has no question; fill it in or remove the row"),
            (
                len(text) > _MOST_CHARACTERS,
                f"has a question of over {_MOST_CHARACTERS} characters; shorten it",
            ),
            (len(distinct) < 2, "has under two choices; list them in `choices`, or in the columns a to d"),
            (not right, "has an answer that is none of its choices; give the choice's text or letter"),
        ]:
            if is_wrong:
                raise UsageError(f"{where} {problem}.")
        trivia.append(Trivia(text, distinct, right, _difficulty(row)))
    return trivia


def _rows_in(data: Path, split: str) -> tuple[Path, dict[str, Row]]:
    folder = data / "categories" if (data / "categories").is_dir() else data
    marked = [path for path in (sorted(folder.iterdir()) if folder.is_dir() else [data]) if _is_marked(path)]
    if marked:
        return data, {
            f"{path}, question {number}": row
            for path in marked
            for number, row in enumerate(_marked_rows(read_text(path)), 1)
        }
    path = table_in(data, (split.lower(), "questions"))
    return path, read_table(path)


def _is_marked(path: Path) -> bool:
    """OpenTriviaQA's own files have a line `#Q question`, a line `^ answer`, and lines `A choice`."""
    try:
        with path.open("rb") as file:
            return decode(file.read(64)).lstrip().startswith("#Q ")
    except OSError:
        return False


def _marked_rows(text: str) -> list[Row]:
    """Less the malformed entries, of which the published files have many."""
    rows = []
    for entry in re.split(r"^#Q ", text, flags=re.MULTILINE)[1:]:
        question, _, rest = entry.partition("\n^ ")
        answer, *lines = map(str.strip, rest.split("\n"))
        choices = [line[2:].strip() for line in lines if re.match(r"[A-H] ", line)]
        if question.strip() and answer in choices and len(set(choices)) > 1:
            rows.append({"question": question, "answer": answer, "choices": choices})
    if not rows:
        raise UsageError("No `#Q` entry has a `^ answer` among its choices `A ...`, `B ...`; add them.")
    return rows


def _choices(row: Row, answer: str) -> list[str]:
    listed = next((_listed(row[name]) for name in _CHOICES if row.get(name)), [])
    listed = listed or [_text(row[name]) for name in sorted(row) if _CHOICE_COLUMN.fullmatch(name)]
    decoys = next((_listed(row[name]) for name in _DECOYS if row.get(name)), [])
    decoys = decoys or [_text(row[name]) for name in sorted(row) if _DECOY_COLUMN.fullmatch(name)]
    return listed or [_text(row.get(answer)), *decoys]


def _listed(value: Any) -> list[str]:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith(("[", "{")) else value
        except (ValueError, RecursionError):
            return []
    if isinstance(value, str):
        value = value.split(next((mark for mark in "|\n;" if mark in value), ","))
    if isinstance(value, dict):
        value = value["text"] if "text" in value else list(value.values())
    return list(map(_text, value)) if isinstance(value, list) else []


def _reading(cases: Sequence[tuple[Any, list[str]]]) -> Callable[[Any, list[str]], str]:
    """`2` may be a choice's text, or a place counted from 0 or from 1. One reading holds for a whole file."""
    readings = [_by_text, _by_letter, _counted_from(0), _counted_from(1)]
    if all(type(answer) is int for answer, _ in cases):
        readings.append(readings.pop(0))
    misses = [sum(not read(*case) for case in cases) for read in readings]
    if misses[0] and all(_by_text(*case) or _by_letter(*case) for case in cases) and min(misses):
        return lambda answer, choices: _by_text(answer, choices) or _by_letter(answer, choices)
    return readings[misses.index(min(misses))]


def _by_text(answer: Any, choices: list[str]) -> str:
    wanted = _text(answer)
    alike = (choice for choice in choices if choice.casefold() == wanted.casefold())
    return wanted if wanted in choices else next(alike, "")


def _by_letter(answer: Any, choices: list[str]) -> str:
    return dict(zip(ascii_lowercase, choices, strict=False)).get(cell(answer).lower().strip("()."), "")


def _counted_from(first: int) -> Callable[[Any, list[str]], str]:
    return lambda answer, choices: {str(at): choice for at, choice in enumerate(choices, first)}.get(
        cell(answer).removesuffix(".0"), ""
    )


def _difficulty(row: Row) -> float:
    level = cell(row.get("difficulty", row.get("level"))).lower()
    return float(level) if re.fullmatch(r"\d{1,9}(\.\d+)?", level) else _LEVELS.get(level, 0)


def _text(value: object) -> str:
    """Quiz sites export HTML entities."""
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), cell(value)).split())
