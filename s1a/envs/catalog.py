"""Finds an environment by the name that a user typed."""

import contextlib
import runpy
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from s1a.agent.environment import Environment
from s1a.errors import S1aError, SetupError, UsageError, one_line
from s1a.textfiles import user_path


@dataclass(frozen=True)
class Options:
    """What a bundled environment's `create(options)` is given."""

    variant: str = ""
    """What follows the colon in `babyai:GoToLocal`."""
    data: Path | None = None
    max_steps: int | None = None
    headed: bool = False
    teaching: bool = False
    """Asks for the expert, and for a split that no published figure uses."""
    browser: str | None = None
    """The address of a remote browser, for an environment that needs one."""
    name: str = ""
    """What precedes the colon, for a module that serves two names."""


MODULES = {
    "2048": "s1a.envs.twenty48",
    "alfworld": "s1a.envs.alfworld",
    "babyai": "s1a.envs.babyai",
    "blackjack": "s1a.envs.blackjack",
    "desktop": "s1a.envs.desktop",
    "gym": "s1a.envs.gym",
    "millionaire": "s1a.envs.millionaire",
    "minigrid": "s1a.envs.babyai",
    "tickets": "s1a.envs.tickets",
    "wikigame": "s1a.envs.wikigame.environment",
}
_EXTRAS = {
    "alfworld": "alfworld",
    "gymnasium": "games",
    "jeepney": "desktop",
    "minigrid": "games",
    "textworld": "alfworld",
}


@contextlib.asynccontextmanager
async def open_environment(name: str, options: Options) -> AsyncIterator[Environment]:
    """`name` is a bundled one, with any variant after a colon; or `FILE.py[:CLASS]` or `MODULE:CLASS`."""
    try:
        environment = _create(name.strip(), options)
    except ModuleNotFoundError as error:
        if extra := _EXTRAS.get((error.name or "").partition(".")[0]):
            raise SetupError(
                f'{name} needs {error.name}; in a clone of s1a, run pip install ".[{extra}]".'
            ) from error
        raise UsageError(f"{name} cannot be loaded ({error}); install that, or correct the name.") from error
    if options.max_steps is not None:
        environment.max_steps = options.max_steps
    try:
        yield environment
    finally:
        await environment.aclose()


def _create(name: str, options: Options) -> Environment:
    source, _, member = (name, "", "") if name.lower().endswith(".py") else name.partition(":")
    if source.lower() in MODULES:
        data = options.data and user_path(options.data)
        bundled: Environment = import_module(MODULES[source.lower()]).create(
            replace(options, name=source.lower(), variant=member.strip(), data=data)
        )
        return bundled
    if not (member or source.lower().endswith(".py")):
        raise UsageError(
            f"There is no environment {name!r}; choose from {', '.join(MODULES)}, "
            "or give FILE.py or MODULE:CLASS."
        )
    try:
        made = _members_of(source, member)()
    except (S1aError, ModuleNotFoundError):
        raise
    except Exception as error:  # it is the user's code
        raise UsageError(
            f"{name} failed to load ({type(error).__name__}: {one_line(error)}); mend it."
        ) from error
    if not isinstance(made, Environment):
        raise UsageError(f"{name} made a {type(made).__name__}; name a subclass of s1a.Environment.")
    return made


def _members_of(source: str, member: str) -> Any:
    if not source.lower().endswith(".py"):
        names = vars(import_module(source))
    elif (path := user_path(source)).is_file():
        names = runpy.run_path(str(path), run_name=path.stem)
    else:
        raise UsageError(f"There is no file {path}; check the path.")
    if member:
        if member not in names:
            raise UsageError(f"{source} has no {member}; check the name after the colon.")
        return names[member]
    kinds = [
        each
        for each in names.values()
        if isinstance(each, type) and issubclass(each, Environment) and each.__module__ == names["__name__"]
    ]
    if len(kinds) != 1:
        raise UsageError(f"{source} has {len(kinds)} environments; name one, as {source}:CLASS.")
    return kinds[0]
