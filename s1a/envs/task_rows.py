"""What task lists have in common, for sites and for windows: a goal and its values in each row."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from s1a.agent.brief import checked_values
from s1a.agent.task import check_task
from s1a.errors import UsageError
from s1a.rows import Row, read_placed_rows

_MOST_TASKS = 100_000

_Task = TypeVar("_Task")


def read_tasks(path: Path, task_of: Callable[[Row], _Task]) -> list[_Task]:
    """Every row is checked before any is played."""
    rows, tasks = read_placed_rows(path), []
    if len(rows) > _MOST_TASKS:
        raise UsageError(f"{path} is over the limit of {_MOST_TASKS:,} tasks; split it.")
    for where, row in rows.items():
        try:
            tasks.append(task_of(row))
        except UsageError as error:
            raise UsageError(f"{where}: {error}") from None
    return tasks


def text_in(row: Row, column: str, *, is_required: bool = False) -> str:
    value = row.get(column)
    if isinstance(value, dict | list):
        raise UsageError(f"`{column}` is not text; give one string.")
    text = "" if value is None else str(value).strip()
    if is_required and not text:
        raise UsageError(f"There is no `{column}`; give each task one.")
    return text


def goal_in(row: Row) -> str:
    goal = text_in(row, "goal", is_required=True)
    check_task(goal)
    return goal


def values_in(row: Row) -> dict[str, str]:
    """An object; or, as a spreadsheet's cell holds one, JSON or `name=value; name=value`."""
    given = row.get("values") or {}
    try:
        if isinstance(given, str) and given.lstrip().startswith("{"):
            given = json.loads(given)
        elif isinstance(given, str):
            pairs = (part.split("=", 1) for part in given.replace("\n", ";").split(";") if part.strip())
            given = {name: value.strip() for name, value in pairs}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise UsageError("`values` cannot be read; give a JSON object, or name=value; name=value.")
    return checked_values(given)
