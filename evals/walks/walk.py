"""An application, and the walks through it: goals, each with the steps that meet it. See README.md."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from evals.tasks.material import unmarked
from s1a.errors import UsageError

_APPS = Path(__file__).with_name("apps")
_STEP = re.compile(
    r"(?P<deed>click|type|append|select|tick|untick|enter|accept|goto)"
    r'(?: (?P<role>[a-z]+))?(?: "(?P<name>.*?)")?(?: in "(?P<beside>.*?)")?(?: #(?P<place>\d+))?'
    r"(?: = (?P<value>.*))?",
    re.DOTALL,
)
ENTRIES = ("type", "append", "select", "tick", "untick")


@dataclass(frozen=True)
class Order:
    """One step, as its writer put it."""

    deed: str
    role: str = ""
    name: str = ""
    beside: str = ""
    place: int = 0
    value: str = ""


def orders_in(step: str) -> list[Order]:
    """The first is carried out. Any others, after `||`, would do as well."""
    orders = []
    for text in step.split(" || "):
        if (found := _STEP.fullmatch(text)) is None:
            raise UsageError(f"The step {text!r} cannot be read; see evals/walks/README.md.")
        parts = found.groupdict("")
        orders.append(Order(**parts | {"place": int(parts["place"] or 0)}))  # type: ignore[arg-type]
    return orders


class _Strict(BaseModel):
    # A misspelt expectation must not become one that is never checked.
    model_config = ConfigDict(extra="forbid", frozen=True)


class Walk(_Strict):
    goals: tuple[str, ...]
    """Wordings of one goal, with their words marked."""
    steps: tuple[str, ...]
    kind: Literal["task", "page", "question"] = "task"
    start: str = ""
    logged_in: bool = True
    is_refused: bool = False
    """The site turns the last step down, so the goal is not met."""

    shows: tuple[str, ...] = ()
    """An address, and texts that it shows afterwards. With no address, the page that the walk ends on."""
    hides: tuple[str, ...] = ()
    ends_at: str = ""
    """A pattern for the last address."""
    answer: str = ""
    """A pattern for the fact."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.shows[1:] or self.hides[1:] or self.ends_at or self.answer or self.is_refused):
            raise ValueError("it expects nothing, so that doing nothing would pass")
        typed = [
            order.value
            for step in self.steps
            for order in orders_in(step)
            if order.deed in ("type", "append")
        ]
        for goal in (unmarked(marked)[0] for marked in self.goals):
            for value in (value for value in typed if value.casefold() not in goal.casefold()):
                raise ValueError(f"{value!r} is typed, and is not in the goal {goal!r}")
        return self


class App(_Strict):
    name: str
    credit: str
    port: int
    install: str = ""
    prepare: str = ""
    serve: str
    front_page: str = "/"
    restarts: bool = False
    """For a server that keeps its data in memory, or in files that must not change under it."""
    is_for_development: bool = False
    """No head learns from it, so that thresholds and designs can be chosen on it."""
    log_in: tuple[str, ...] = ()
    seed: tuple[str, ...] = ()
    walks: dict[str, Walk] = {}

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def app_names() -> list[str]:
    return sorted(file.stem for file in _APPS.glob("*.toml"))


def load_app(name: str) -> App:
    if name not in app_names():
        raise UsageError(f"There is no application {name}; choose from {', '.join(app_names())}.")
    return App(name=name, **tomllib.loads((_APPS / f"{name}.toml").read_text(encoding="utf-8")))
