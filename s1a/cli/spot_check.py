"""Shows a person a sample of labels to confirm or correct."""

import asyncio
import json
import random
import sys
import textwrap
from collections.abc import Mapping

from s1a.cli.terminal import tell
from s1a.decisions.questions import Content, Noul, Question, Score
from s1a.decisions.text import flatten
from s1a.errors import UsageError, one_line
from s1a.measure.cases import right_outcomes
from s1a.measure.label_file import LabelFile
from s1a.measure.labelling import PERSON, label_of
from s1a.measure.subjects import Subject

_WIDTH, _FIELD_CHARACTERS = 76, 3000
_PROMPT = "Enter agrees, another answer corrects, s skips, q ends:"


def spot_check(file: LabelFile, subject: Subject, size: int, seed: int) -> None:
    """A random sample, since a sample of doubtful ones would understate the agreement. Saves each answer."""
    unchecked = [key for key, row in file.rows.items() if row["label_source"] != PERSON]
    sample = random.Random(seed).sample(unchecked, min(size, len(unchecked)))
    for number, key in enumerate(sample, 1):
        row = file.rows[key]
        case = asyncio.run(subject.case(row, f"{file.path}, label {key}"))
        tell(f"\n[{number} of {len(sample)}] {one_line(flatten(case.question.instructions), 600)}")
        _show_state(case.state)
        answers = _answers(case.question)
        for typed, (_, words) in answers.items():
            tell(f"  {typed}) {words}")
        said = [f"{typed}) {words}" for typed, (outcome, words) in answers.items() if outcome in case.right]
        tell(f"{one_line(row['label_source'], 60)} says: {'; '.join(said)}")
        try:
            outcome = _reply(case.question, answers, case.right[0])
        except EOFError:
            return
        if outcome is not None:
            agrees = outcome in case.right
            file.review(key, row["label"] if agrees else label_of(case.question, outcome), PERSON)


def _show_state(state: Content) -> None:
    """Every line of it stands behind a bar, so that no text can pass for our prompt."""
    for name, value in (state if isinstance(state, Mapping) else {"state": state}).items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        rest = f" ({len(text) - _FIELD_CHARACTERS:,} more characters)" * (len(text) > _FIELD_CHARACTERS)
        for line in textwrap.wrap(f"{one_line(name, 40)}: {one_line(text, _FIELD_CHARACTERS)}{rest}", _WIDTH):
            tell(f"  | {line}")


def _answers(question: Question) -> dict[str, tuple[str, str]]:
    """Each outcome and its words, by what to type for it."""
    if isinstance(question, Noul):
        return {"y": ("true", "yes"), "n": ("false", "no")}
    if isinstance(question, Score):
        levels = zip(question.outcomes, question.criteria, strict=True)
        return {level: (level, one_line(flatten(about), 70)) for level, about in levels}
    return {
        str(number): (name, one_line(f"{name}: {flatten(about)}" if about else name, 70))
        for number, (name, about) in enumerate(question.criteria.items(), 1)
    }


def _reply(question: Question, answers: Mapping[str, tuple[str, str]], shown: str) -> str | None:
    """The person's outcome, or None for a skip. Raises EOFError when they end."""
    while True:
        tell(_PROMPT)
        line = sys.stdin.readline()
        typed = line.strip()
        if not line or typed.lower() == "q":
            raise EOFError
        if typed.lower() in ("", "s"):
            return None if typed else shown
        if typed.lower() in answers:
            return answers[typed.lower()][0]
        try:
            return right_outcomes({"label": typed}, question, "")[0]
        except UsageError:
            tell("That is none of the answers.")
