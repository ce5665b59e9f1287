"""What an environment's file in this folder declares, as `BENCHMARK = Benchmark(...)`."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from s1a.envs.catalog import MODULES

HERE = Path(__file__).parent
_STEMS = {"2048": "twenty48"}


@dataclass(frozen=True)
class Benchmark:
    episodes: int
    about: str = ""
    """What the score is, in a few words."""
    data: str | None = None
    """The path under --data that `s1a play --data` is given."""
    fewer: Mapping[str, int] = field(default_factory=dict)
    """The episodes of a way that is too slow for them all, as in {"zero-shot": 100}."""
    without: Sequence[str] = ()
    """The ways that have no meaning here."""
    env: str | None = None
    """What `s1a play` is given, if that is more than the file's name."""
    arguments: Sequence[str] = ()
    """More for `s1a play`."""
    part_of: Callable[[int], str] | None = None
    """Names the part that a seed's episode belongs to. Each part gets a row of its own."""


def declared() -> list[str]:
    return [name for name in MODULES if (HERE / f"{_STEMS.get(name, name)}.py").is_file()]


def module_of(name: str) -> ModuleType:
    return import_module(f"evals.environments.{_STEMS.get(name, name)}")


def s1a(*arguments: object) -> dict[str, Any]:
    """Runs the command that a user would, and gives its JSON."""
    command = [sys.executable, "-m", "s1a", *map(str, arguments), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"s1a {' '.join(command[3:])} ended with code {done.returncode}.")
    result: dict[str, Any] = json.loads(done.stdout)
    return result
