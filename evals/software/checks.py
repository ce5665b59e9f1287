"""Says what is wrong with the state that a run left. The run's status plays no part in it."""

import re
from dataclasses import dataclass
from typing import Any

from evals.software.site import Data, Row, Site
from evals.software.task import Appended, Change, Replaced, Task, Wanted

LONGEST_ANSWER = 1000
"""In characters. A whole page holds the fact too, but answers nothing."""


@dataclass(frozen=True)
class Ending:
    url: str
    cookies: dict[str, str]
    answer: str | None


def faults(task: Task, site: Site, before: Data, ending: Ending) -> list[str]:
    """Empty when the task was carried out."""
    found = data_faults(task.changes, before, site.data())
    places = [site.place(site.origin + address) for address in task.ends_at]
    if places and not (ending.url.startswith(f"{site.origin}/") and site.place(ending.url) in places):
        found.append(f"ended on {ending.url.removeprefix(site.origin)}, not on {task.ends_at[0]}")
    if task.ends_logged_in is not None and site.is_logged_in(ending.cookies) != task.ends_logged_in:
        found.append("not logged in" if task.ends_logged_in else "still logged in")
    if task.answer:
        answer = " ".join((ending.answer or "").split())
        if not re.search(task.answer, answer, re.IGNORECASE):
            found.append(f"the answer lacks {task.answer}")
        elif len(answer) > LONGEST_ANSWER:
            found.append(f"the answer has over {LONGEST_ANSWER} characters")
    return found


def data_faults(changes: tuple[Change, ...], before: Data, after: Data) -> list[str]:
    found = []
    waiting = list(changes)
    for key in sorted({*before.rows, *after.rows}):
        old, new = before.rows.get(key), after.rows.get(key)
        if old and new and (old.name, old.fields) == (new.name, new.fields):
            continue
        operation = "add" if old is None else "delete" if new is None else "edit"
        happened = (operation, key[0], (old or after.rows[key]).name)
        change = next((one for one in waiting if (one.operation, one.table, one.name) == happened), None)
        if change is None:
            found.append("not asked for: {} {} {!r}".format(*happened))
            continue
        waiting.remove(change)
        if new:
            found += _field_faults(change, old, new)
    found += [f"not done: {change.operation} {change.table} {change.name!r}" for change in waiting]
    if (saves := after.saves - before.saves) > len(changes):
        found.append(f"saved {saves} times for {len(changes)} changes")
    return found


def _field_faults(change: Change, old: Row | None, new: Row) -> list[str]:
    was = old.fields if old else {}
    now = {**new.fields, **new.remarks}
    wrong = [name for name, wanted in change.fields.items() if not _holds(now[name], wanted, was.get(name))]
    # A new row's other fields must be empty, as its form offered them.
    touched = [
        name
        for name, value in new.fields.items()
        if name not in change.fields and (value != was[name] if old else value and name != "name")
    ]
    return [f"{name} is {now[name]!r}, not {change.fields[name]!r}" for name in wrong] + [
        f"not asked for: {name} is {now[name]!r}" for name in touched
    ]


def _holds(value: Any, wanted: Wanted, was: Any) -> bool:
    if isinstance(wanted, Appended):
        return _plain(value) in (_plain(was + gap + wanted.append) for gap in ("", " "))
    if isinstance(wanted, Replaced):
        wanted = was.replace(wanted.replace, wanted.by)
    return _plain(value) == _plain(wanted) if isinstance(wanted, str) else bool(value == wanted)


def _plain(text: object) -> str:
    """A goal does not always show whether its last full stop belongs to the value."""
    return " ".join(str(text).split()).removesuffix(".")
