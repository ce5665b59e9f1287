"""Spares TextWorld the work that it repeats. None of it changes a game's text, commands or outcome.

As published, it translates a game for the planner four times, and for each command of each step it parses
a template again and makes deep copies of its variables.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from s1a.settings import load_settings

_CACHE_FORMAT = 1


class Shortcuts:
    def __init__(self, engine: Any) -> None:
        import fast_downward
        from textworld.envs.pddl import textgen
        from textworld.logic import Rule

        self._translate = fast_downward.pddl2sas
        self._release = f"{_CACHE_FORMAT} {importlib.metadata.version('fast-downward-textworld')}"
        self._last: tuple[str, tuple[Any, str]] | None = None
        self._replacements: list[tuple[Any, str, Callable[..., Any]]] = [
            (fast_downward, "pddl2sas", self._translated),
            (engine.downward_lib, "load_sas_replan", lambda sas: None),  # only the planner's expert needs it
        ]
        if hasattr(textgen, "copy_context"):
            self._replacements.append((textgen, "copy_context", _shallow_copy))
        for owner, name in ((textgen, "_parse_and_convert"), (Rule, "parse_conjunctive_query")):
            if hasattr(owner, name):
                self._replacements.append((owner, name, functools.lru_cache(2048)(getattr(owner, name))))

    @contextlib.contextmanager
    def taken(self) -> Iterator[None]:
        """Outside it, TextWorld is as it was."""
        with contextlib.ExitStack() as patches:
            for replacement in self._replacements:
                patches.enter_context(mock.patch.object(*replacement))
            yield

    def _translated(self, domain: str, problem: str, **options: Any) -> tuple[Any, str]:
        key = hashlib.sha256("\0".join((self._release, domain, problem)).encode()).hexdigest()[:32]
        if self._last is None or self._last[0] != key:
            path = load_settings().cache / "alfworld" / "translations" / key
            try:
                sas = zlib.decompress(path.read_bytes()).decode()
            except (OSError, zlib.error):
                self._last = key, self._translate(domain, problem)
                _keep(path, zlib.compress(self._last[1][1].encode()))
            else:
                self._last = key, (self._parsed(domain, problem), sas)
        return self._last[1]

    def _parsed(self, domain: str, problem: str) -> Any:
        """The translator's task, without the grounding that takes nearly all its time."""
        with mock.patch("sys.argv", ["translate", "domain", "task"]):  # it reads them on import
            from fast_downward.translate import translate
        with mock.patch.object(translate, "pddl_to_sas"):
            return self._translate(domain, problem)[0]


def _shallow_copy(context: dict[str, Any]) -> dict[str, Any]:
    """The grammar adds to these two tables, but never changes what is in them."""
    return context | {name: dict(context[name]) for name in ("variables", "mapping")}


def _keep(path: Path, content: bytes) -> None:
    with contextlib.suppress(OSError):  # it is only a cache
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        Path(file.name).replace(path)
