"""All that the user gave for one task, and who else may be asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from s1a.agent.writer import Writer
from s1a.decisions.phrases import quotations
from s1a.errors import UsageError, one_line
from s1a.rails.permissions import Permissions

_MOST_VALUES, _LONGEST_VALUE = 50, 10_000
_MOST_FILES = 50


@dataclass(frozen=True)
class Brief:
    goal: str
    values: Mapping[str, str] = field(default_factory=dict)
    """By name: the user's values, and the placeholders of the secrets that the goal does not spell out."""
    files: tuple[Path, ...] = ()
    writer: Writer | None = None
    extract: type[BaseModel] | None = None


def checked_values(values: Mapping[str, object]) -> dict[str, str]:
    if len(values) > _MOST_VALUES:
        raise UsageError(f"There are {len(values)} values; give at most {_MOST_VALUES}.")
    for name, value in values.items():
        if not str(name).strip() or value is None or not 0 < len(str(value).strip()) <= _LONGEST_VALUE:
            raise UsageError(
                f'The value "{one_line(name, 40)}" is nameless, empty or too long; '
                f"give a name and 1 to {_LONGEST_VALUE:,} characters."
            )
    return {str(name).strip(): str(value) for name, value in values.items()}


def goal_and_values(
    goal: str, values: Mapping[str, str], permissions: Permissions
) -> tuple[str, dict[str, str]]:
    """A goal may call on a value or secret as {name}, {{name}} or $name, and on a secret by its bare name."""
    secrets = permissions.secrets
    known = {name: secrets.redact(value) for name, value in values.items()}
    known = {placeholder.strip("{}"): placeholder for placeholder in secrets.placeholders} | known
    bare = [name for name in known if name.isupper() and name not in values]
    mentions = [*map(_mention, known), *(rf"(?<![\w{{$]){name}\b" for name in bare)]
    quoted, used = quotations(goal), set()

    def stand_in(found: re.Match[str]) -> str:
        name = found[0] if found[0] in known else found[0].strip("${} ")
        around = next((span for span in quoted if span.start <= found.start() < span.end), None)
        if found[0] in bare and around and around != found.span():
            return found[0]  # a word in a message, as in "I forgot my PIN"
        if name not in known or '"' in known[name]:
            return found[0]
        used.add(name)
        return known[name] if around or name not in values else f'"{known[name]}"'

    goal = re.sub("|".join(mentions), stand_in, goal) if mentions else goal
    given = [known[name] for name in values]
    left = (name for name in known if name not in used and (name in values or known[name] not in given))
    return goal, {name: known[name] for name in left}


def files_of(goal: str, permissions: Permissions) -> tuple[Path, ...]:
    """The files that the user named, and those in a folder of theirs that the goal names."""
    files = [path for path in permissions.uploads if path.is_file()]
    names = {Path(word.strip("\"'“”,.;:()")).name for word in goal.split()} - {"", ".."}
    for folder in (path for path in permissions.uploads if path.is_dir()):
        files += [folder / name for name in sorted(names) if len(name) < 200 and (folder / name).is_file()]
    return tuple(files[:_MOST_FILES])


def _mention(name: str) -> str:
    name = re.escape(name)
    return rf"\{{\{{\s*{name}\s*\}}\}}|\$?\{{{name}\}}|\${name}\b"
