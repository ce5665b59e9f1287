"""Labels instances with a model, and says how far a person agrees with it."""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from s1a.decisions.backends.ledger import CapReachedError
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Noul, Question, Score
from s1a.errors import DecisionError
from s1a.measure.instances import is_labelled
from s1a.measure.label_file import LabelFile
from s1a.measure.metrics import figure, interval, share
from s1a.measure.subjects import Subject
from s1a.rows import Row

GIVEN = "given"
"""The source of a label that came with its row."""
PERSON = "person"

_PARALLEL = 4
_FAILURES_RUNNING = 5
_PROGRESS_SECONDS = 10
_log = logging.getLogger("s1a")


@dataclass
class Tally:
    labelled: int = 0
    failed: int = 0
    failed_running: int = 0
    problem: DecisionError | None = None


def keep_given(rows: Iterable[Row], file: LabelFile) -> int:
    """Copies the rows that have a label already, and counts them."""
    given = [row for row in rows if is_labelled(row) and row["label_id"] not in file.rows]
    for row in given:
        file.add(row, row["label"], GIVEN)
    return len(given)


async def label_rows(model: DecisionModel, subject: Subject, rows: Sequence[Row], file: LabelFile) -> Tally:
    """Writes each label as it comes. Stops at the cap, or when the model keeps failing."""
    tally, told = Tally(), time.monotonic()
    # A bad row should show before anything is paid for.
    waiting = iter([(row, *await subject.asked(row, row["label_origin"])) for row in rows])

    async def work() -> None:
        nonlocal told
        for row, state, question in waiting:
            try:
                answers = await model.decide(state, {"question": question})
            except CapReachedError as error:
                tally.problem = error
                return
            except DecisionError as error:
                tally.failed, tally.failed_running = tally.failed + 1, tally.failed_running + 1
                tally.problem = error
                if tally.failed_running >= _FAILURES_RUNNING:
                    return
                continue
            chances = answers["question"].probabilities
            likeliest = max(chances, key=chances.__getitem__)
            source = {"label_source": answers.model, "label_probability": round(chances[likeliest], 4)}
            file.add(row, label_of(question, likeliest), answers.model, **source)
            tally.labelled, tally.failed_running = tally.labelled + 1, 0
            if time.monotonic() - told > _PROGRESS_SECONDS:
                _log.info("Labelled %d of %d.", tally.labelled, len(rows))
                told = time.monotonic()

    await asyncio.gather(*(work() for _ in range(_PARALLEL)))
    return tally


def label_of(question: Question, outcome: str) -> int | str:
    if isinstance(question, Noul):
        return int(outcome == "true")
    return int(outcome) if isinstance(question, Score) else outcome


def agreement(rows: Iterable[Row]) -> dict[str, Any]:
    """Over every label that a person has checked, in this sitting or an earlier one."""
    agreed = [row["label"] == row["label_first"] for row in rows if "label_first" in row]
    rate = figure("agreement", share(sum(agreed), len(agreed)), interval(agreed))
    return {"checked": len(agreed), "agreed": sum(agreed), **rate}
