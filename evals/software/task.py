"""The tasks, and what each expects of the site afterwards."""

import tomllib
from pathlib import Path
from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, model_validator

SETS = ("test", "development", "unseen")


class _Strict(BaseModel):
    # A misspelt expectation must not become one that is never checked.
    model_config = ConfigDict(extra="forbid", frozen=True)


class Appended(_Strict):
    append: str


class Replaced(_Strict):
    replace: str
    by: str


Wanted: TypeAlias = bool | int | float | str | Appended | Replaced


class Change(_Strict):
    operation: Literal["add", "edit", "delete"]
    table: str
    name: str
    fields: dict[str, Wanted] = {}


class Task(_Strict):
    id: str
    site: Literal["django", "docs", "mediawiki", "trac"]
    kind: str
    goal: str
    logged_in: bool = False
    """At the start."""
    start: str | None = None
    """Default: the site's front page."""
    game: tuple[str, str] | None = None
    """The start and target of a WikiGame, which its own player plays."""

    ends_at: tuple[str, ...] = ()
    """The browser must end on one of these addresses."""
    ends_logged_in: bool | None = None
    answer: str | None = None
    """A pattern for the fact, in any case."""
    changes: tuple[Change, ...] = ()
    """Everything that may differ in the site's data."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.ends_at or self.answer or self.changes or self.ends_logged_in == (not self.logged_in)):
            raise ValueError(f"{self.id} expects nothing, so that doing nothing would pass")
        return self


def load_tasks(name: str) -> list[Task]:
    text = (Path(__file__).parent / "tasks" / f"{name}.toml").read_text(encoding="utf-8")
    return [Task(id=key, **task) for key, task in tomllib.loads(text).items()]
