"""Joins the modules in `browser/` into the scripts that are sent to pages."""

import functools
import json
import re
import secrets

from s1a.resources import resource_dir

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


class Scripts:
    """Each runtime has its own names, so that two that share a page do not disturb each other."""

    def __init__(self) -> None:
        self.world = f"s1a-{secrets.token_hex(6)}"
        self.commands = 'globalThis[Symbol.for("s1a")]'
        self.isolated = f"void ({self.commands} ??= {script('commands.js', 'installCommands', self.world)})"
        self.hooks = script("hooks.js", "installHooks", self.world)

    def added(self, module: str, function: str) -> str:
        """An expression for the commands that a module adds to the usual ones, installed on first use."""
        install = f'(() => {{"use strict";\n{_bundle(module)}\nreturn {function}({self.commands});}})()'
        return f"({self.commands}.{function} ??= {install})"


def script(module: str, function: str, *arguments: object) -> str:
    """An expression that calls one function of a module."""
    call = f"{function}(...{json.dumps(arguments)})"
    return f'(() => {{"use strict";\n{_bundle(module)}\nreturn {call};}})()'


@functools.cache
def _bundle(entry: str) -> str:
    """The modules end up in one scope, so their top-level names must all differ."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = (resource_dir("browser") / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(source):
                add(imported)
            sources[name] = re.sub(r"^export ", "", _IMPORT.sub("", source), flags=re.MULTILINE)

    add(entry)
    return "\n".join(sources.values())
