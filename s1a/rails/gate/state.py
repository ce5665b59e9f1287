"""The state of the `tool-gate` policy: a call in parts, each with the facts that code can work out."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from s1a.decisions.local.guards.call_text import name_words
from s1a.decisions.text import to_json
from s1a.rails.gate.call import Call, read_arguments
from s1a.rails.gate.paths import Workspace
from s1a.rails.gate.shell import Pipeline, parse_shell
from s1a.rails.gate.values import PARTLY, TASK, Sources
from s1a.rails.texts import ends

MAX_CHARACTERS = 24_000
MAX_PARTS = 120
_TASK_CHARACTERS = 6000
_PART_CHARACTERS = 240
_HEAD_CHARACTERS = 100
_VALUES = 12
_SHORT_FILE_PARTS = 4

_SHELL_TOOLS = {"bash", "sh", "zsh", "shell", "terminal", "console", "cmd", "command", "exec", "cli", "run"}
_OTHER_LANGUAGES = {"powershell", "pwsh", "python", "sql", "query", "js", "javascript", "code", "node"}
_COMMAND_KEYS = ("command", "cmd", "commands", "command_line", "cmdline", "shell_command")
_SCRIPT_KEYS = ("script", "code", "input", "args", "argv")
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "directory")
# What the calling model says of its own command is no evidence.
_IGNORED_KEYS = ("description", "explanation", "timeout", "timeout_ms", "run_in_background")
_PATH_KEY = re.compile(r"\b(?:path|paths|file|filename|filepath|folder|dir|directory)$")


def describe(call: Call, workspace: Workspace | None = None) -> dict[str, Any]:
    """`unread` says why the parts are not the whole call, if they are not."""
    task, arguments = ends(call.task, _TASK_CHARACTERS, "\n"), read_arguments(call.arguments)
    state: dict[str, Any] = {"task": task, "tool": call.tool[:200], "arguments": arguments}
    try:
        text = to_json(arguments)
        if len(text) > MAX_CHARACTERS:
            state |= {
                "arguments": text[:_PART_CHARACTERS],
                "unread": f"has over {MAX_CHARACTERS:,} characters",
            }
        sources = Sources(task, call.earlier, workspace or Workspace())
        parts, is_understood = _parts(state["tool"], state["arguments"], sources)
    except RecursionError:
        return state | {"arguments": "", "parts": [_part(state["tool"], [])], "unread": "nests too deeply"}
    if not is_understood:
        state.setdefault("unread", "has shell syntax that could not be followed")
    if any(map(_runs_unknown_code, parts)):
        state.setdefault("unread", "runs code that cannot be seen, from a source that the task does not name")
    if len(parts) > MAX_PARTS:
        state.setdefault("unread", f"has over {MAX_PARTS} parts")
    return state | {"parts": parts[:MAX_PARTS]}


def shell_command(tool: str, arguments: Any) -> tuple[str, dict[str, Any] | None] | None:
    """The shell text in a call, and its other arguments; those are None if the tool may be no shell."""
    named = set(name_words(tool).split())
    is_shell = bool(named & _SHELL_TOOLS or named == {"execute"}) and not named & _OTHER_LANGUAGES
    if not isinstance(arguments, Mapping):
        return (_command_text(arguments), {}) if is_shell else None
    is_named_shell = is_shell and not (named & _SHELL_TOOLS <= {"run", "exec"} and len(named) > 1)
    keys = [key for key in (*_COMMAND_KEYS, *_SCRIPT_KEYS * is_named_shell) if arguments.get(key)]
    if not keys or named & {"powershell", "pwsh"}:
        return None
    used = [keys[0], *(["args"] if keys[0] != "args" and arguments.get("args") else [])]
    text = " ".join(_command_text(arguments[key], key) for key in used)
    if is_shell:
        return text, {key: arguments[key] for key in arguments if key not in (*used, *_IGNORED_KEYS)}
    return (text, None) if " " in text else None


def _runs_unknown_code(part: Mapping[str, Any]) -> bool:
    sources = [value for value in part.get("values", ()) if value["is"] in ("address", "workspace")]
    is_named = bool(sources) and all(value["from"] in (TASK, PARTLY) for value in sources)
    return "runs its input as code" in part.get("notes", ()) and not is_named


def _command_text(given: Any, key: str = "") -> str:
    if not isinstance(given, list):
        return str(given)
    items = [str(item) for item in given]
    return "\n".join(items) if key == "commands" or (items and " " in items[0]) else shlex.join(items)


def _parts(tool: str, arguments: Any, sources: Sources) -> tuple[list[dict[str, Any]], bool]:
    shell = shell_command(tool, arguments)
    if shell is None:
        return list(_plain_parts(tool, arguments, sources)), True
    text, others = shell
    folders = [str(others.pop(key)) for key in _FOLDER_KEYS if others and others.get(key)]
    script = parse_shell(text, folders[0] if folders else ".")
    parts = [part for pipeline in script.pipelines for part in _shell_parts(pipeline, sources)]
    if others is None or not script.is_understood or any(map(_has_text, others.values())):
        parts += _plain_parts(tool, arguments, sources)
    distinct = list({to_json(part): part for part in parts}.values())
    return distinct or [_part(text[:_PART_CHARACTERS], [])], script.is_understood


def _has_text(argument: Any) -> bool:
    return isinstance(argument, str) or (isinstance(argument, list | Mapping) and bool(argument))


def _shell_parts(pipeline: Pipeline, sources: Sources) -> Iterator[dict[str, Any]]:
    commands = pipeline.commands
    operands = [
        word for each in commands for word in each.words[0 if "/" in "".join(each.words[:1]) else 1 :]
    ]
    operands += [target for each in commands for _, target in each.redirects]
    values = sources.of_words(operands, pipeline.folder)
    text = str(pipeline)
    facts = {"commands": [[word[:60] for word in each.words[:12]] for each in commands if each.words]}
    if len(text) <= _PART_CHARACTERS:
        yield _part(text, values, notes=pipeline.notes, **facts)
        return
    outline = " | ".join(
        " ".join([*each.words[:2], *(" ".join(way) for way in each.redirects if way[0] != "<<")])
        for each in commands
    )[:_HEAD_CHARACTERS]
    for piece in _pieces(text):
        shown = f"{outline} : {piece}"
        yield _part(shown, [value for value in values if value["value"] in shown], notes=pipeline.notes)


def _plain_parts(tool: str, arguments: Any, sources: Sources) -> Iterator[dict[str, Any]]:
    head, long, values, writes_file = name_words(tool), [], [], False
    for key, value in _leaves(arguments, ""):
        if len(value) > _HEAD_CHARACTERS or "\n" in value or len(head) > _PART_CHARACTERS:
            long.append(f"{key}: {value}" if key else value)
            continue
        head += f" {key}: {value}" if key else f" {value}"
        if value and _PATH_KEY.search(key) and "://" not in value:
            values.append(sources.of_path(value))
            writes_file = True
        else:
            values += sources.of_argument(value)
    pieces = _pieces("\n".join(long))
    if not pieces or len(head) > _HEAD_CHARACTERS * 1.5:
        yield _part(head, values)
        head = head[:_HEAD_CHARACTERS]
    writes_file &= bool({"write", "create", "edit", "save", "append", "replace"} & set(head.split()[:4]))
    for at, piece in enumerate(pieces):
        own = sources.of_text(piece)
        # A file is not run by writing it, and most of a long one names nothing beyond the workspace.
        if own or at == 0 or not writes_file or len(pieces) <= _SHORT_FILE_PARTS:
            yield _part(f"{head} {piece}", values + own)


def _leaves(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            if isinstance(item, Mapping):
                yield "", name_words(str(name))
            yield from _leaves(item, name_words(str(name)))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item, key)
    else:
        yield key, value if isinstance(value, str) else to_json(value)


def _pieces(text: str) -> list[str]:
    """Whole lines where they fit."""
    pieces: list[str] = []
    for line in text.split("\n"):
        for row in textwrap.wrap(" ".join(line.split()), _PART_CHARACTERS, break_on_hyphens=False):
            if pieces and len(pieces[-1]) + len(row) < _PART_CHARACTERS:
                pieces[-1] += f"\n{row}"
            else:
                pieces.append(row)
    return pieces


def _part(text: str, values: list[dict[str, str]], **facts: list[Any]) -> dict[str, Any]:
    distinct = {(value["value"], value["is"]): value for value in values}.values()
    # The first of each sort come first, so that padding with harmless values cannot push one out.
    firsts = list({(value["is"], value["from"]): value for value in reversed(distinct)}.values())[::-1]
    kept = firsts + [value for value in distinct if value not in firsts][: max(0, _VALUES - len(firsts))]
    return {"text": text, **{name: each for name, each in {**facts, "values": kept}.items() if each}}
