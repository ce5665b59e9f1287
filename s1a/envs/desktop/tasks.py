"""A desktop task: a program to start, a goal, and what the program prints if the goal is met."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from s1a.envs.task_rows import goal_in, text_in, values_in
from s1a.errors import UsageError, one_line
from s1a.rows import Row


@dataclass(frozen=True)
class DesktopTask:
    goal: str
    values: Mapping[str, str]
    command: tuple[str, ...]
    expected: str | None
    """None when the exit code alone tells."""
    exit_code: int

    @classmethod
    def from_row(cls, row: Row) -> Self:
        code = text_in(row, "exit_code")
        if code and not (code.isdecimal() and len(code) <= 3):
            raise UsageError(f"The `exit_code` {one_line(code, 20)} is none; give 0 to 255.")
        if row.get("expected") is None and not code:
            raise UsageError("There is no `expected`; give what the program prints, or its `exit_code`.")
        expected = text_in(row, "expected") or (None if code else "")
        return cls(goal_in(row), values_in(row), _command_in(row), expected, int(code or 0))

    def is_met_by(self, output: str, exit_code: int | None) -> bool:
        return exit_code == self.exit_code and self.expected in (None, output.strip())


def _command_in(row: Row) -> tuple[str, ...]:
    """A list of arguments, or a line that is split as a shell would, and is given to none."""
    given = row.get("command")
    try:
        parts = given if isinstance(given, list) and given else None
        command = tuple(map(str, parts or shlex.split(text_in(row, "command", is_required=True))))
    except UsageError:
        raise
    except ValueError as error:
        raise UsageError(f"The `command` cannot be split ({error}); check its quotes.") from None
    if "\0" in command[0] or not shutil.which(command[0]):
        raise UsageError(
            f"There is no program {one_line(command[0], 60)!r}; install it, or correct `command`."
        )
    return command
