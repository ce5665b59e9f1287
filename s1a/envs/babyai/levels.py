"""Finds and makes MiniGrid's levels."""

import contextlib
import difflib
import io
import re
from typing import Any

from s1a.errors import SetupError, UsageError, one_line


def hushed() -> contextlib.AbstractContextManager[object]:
    """MiniGrid prints each layout that it rejects, and pygame a greeting. Stdout is for results."""
    return contextlib.redirect_stdout(io.StringIO())


def make_level(name: str, family: str) -> Any:
    """From an id, with or without its family and version. `family` is looked in first."""
    with hushed():
        import gymnasium
        import minigrid  # noqa: F401 - it registers the levels

    known = sorted(each for each in gymnasium.registry if each.startswith(("BabyAI-", "MiniGrid-")))
    known.sort(key=lambda each: each.lower().startswith(family))
    ids = {spelling.lower(): each for each in known for spelling in _spellings(each)}
    if name.lower() not in ids:
        near = difflib.get_close_matches(name, {_spellings(each)[-1] for each in known})
        remedy = f"try {', '.join(near)}" if near else "give one such as babyai:GoToLocal"
        raise UsageError(f"MiniGrid has no level {one_line(name, 60)!r}; {remedy}.")
    try:
        return gymnasium.make(ids[name.lower()], disable_env_checker=True)
    except (gymnasium.error.Error, ImportError, OSError) as error:
        raise SetupError(
            f"MiniGrid cannot make {name} ({one_line(error, 200)}); try another level."
        ) from error


def _spellings(level_id: str) -> list[str]:
    short = level_id.partition("-")[2]
    return [level_id, short, *(re.sub(r"-v\d+$", "", each) for each in (level_id, short))]
