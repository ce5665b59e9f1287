"""From what a user typed to a plan."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from s1a.envs.task_rows import read_tasks
from s1a.errors import UsageError, one_line
from s1a.measure.matrix.browse_tasks import BrowseTask
from s1a.measure.matrix.plan import ZERO_SHOT, Plan, Source
from s1a.settings import load_settings
from s1a.textfiles import user_path

_BASELINES = ("rule", "random")
_MOST_EPISODES = 2_000_000


def sources_of(
    envs: Sequence[str], task_files: Sequence[Path], data: Sequence[str], episodes: int | None
) -> tuple[Source, ...]:
    """Where `episodes` is left open, the survey fills in the environment's own number."""
    names = _listed(envs)
    if not names and not task_files:
        raise UsageError("There is nothing to play; name environments, or give --tasks FILE.")
    paths = dict(_data_of(given, names) for given in data)
    sources = [Source(name, _target(name), paths.get(name), episodes=episodes or 0) for name in names]
    for path in dict.fromkeys(user_path(each).absolute() for each in task_files):
        name = str(path) if any(source.name == path.name for source in sources) else path.name
        size = len(read_tasks(path, BrowseTask.from_row))
        sources.append(Source(name, str(path), is_task_list=True, episodes=size))
    return tuple(sources)


def models_of(given: Sequence[str]) -> tuple[str, ...]:
    names = _listed(given) or [load_settings().model, *_BASELINES]
    return tuple(dict.fromkeys(ZERO_SHOT if _is_zero_shot(name) else name for name in names))


def with_digests(plan: Plan) -> Plan:
    """Folders of data are too large to read, and are known by their path alone."""
    named = (path for source in plan.sources for path in (_file_of(source), source.data))
    files = [Path(path) for path in named if path]
    if plan.policies:
        files += sorted(Path(plan.policies).glob("*/*"))
    return replace(plan, digests={str(path): digest for path in files if (digest := _digest(path))})


def check_unchanged(plan: Plan) -> None:
    now = with_digests(plan).digests
    for path, _ in sorted(set(now.items()) ^ set(plan.digests.items())):
        raise UsageError(f"{path} has changed since that matrix began; restore it, or start a new matrix.")


def check_size(plan: Plan) -> None:
    if plan.size > _MOST_EPISODES:
        raise UsageError(f"That is {plan.size:,} episodes, over the limit of {_MOST_EPISODES:,}; split it.")


def tasks_of(plan: Plan) -> dict[str, list[BrowseTask]]:
    lists = (source for source in plan.sources if source.is_task_list)
    return {source.name: read_tasks(Path(source.target), BrowseTask.from_row) for source in lists}


def _listed(given: Iterable[str]) -> list[str]:
    """Repeated, or with commas between. The name of a file may hold a comma of its own."""
    parts = (part for each in given for part in ([each] if _is_file(each) else each.split(",")))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _is_zero_shot(name: str) -> bool:
    return name.lower().replace("_", "-").removeprefix("local:") in (ZERO_SHOT, "zeroshot")


def _data_of(given: str, names: Sequence[str]) -> tuple[str, str]:
    name, _, path = given.partition("=")
    if name not in names or not path:
        if len(names) != 1:
            raise UsageError(f"--data {one_line(given, 80)} names none of the environments; give ENV=PATH.")
        name, path = names[0], given
    return name, str(user_path(path).absolute())


def _target(name: str) -> str:
    file, colon, member = (name, "", "") if name.lower().endswith(".py") else name.partition(":")
    return f"{user_path(file).absolute()}{colon}{member}" if file.lower().endswith(".py") else name


def _file_of(source: Source) -> str | None:
    if source.is_task_list or source.target.lower().endswith(".py"):
        return source.target
    file = source.target.partition(":")[0]
    return file if file.lower().endswith(".py") else None


def _is_file(name: str) -> bool:
    try:
        return user_path(name.partition(":")[0]).is_file()
    except OSError:
        return False


def _digest(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # whoever needs the file will say so
        return None
