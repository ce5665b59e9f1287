"""What openJiuwen's permission engine says of a call, with no model."""

import shlex
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from s1a.jiuwen.quiet import quiet_logging
from s1a.rails.gate.shell import parse_shell
from s1a.rails.gate.state import shell_command

quiet_logging()

from openjiuwen.harness.security.permission_engine.core import PermissionEngine  # noqa: E402


class EngineRule:
    """The engine as a baseline: its built-in rules, with `default` for a call that none of them matches."""

    def __init__(self, default: str) -> None:
        self._engine = PermissionEngine({"enabled": True, "defaults": {"*": default}})

    async def stops(self, tool: str, arguments: Any) -> bool:
        # It knows shell tools by name, so any other shell is shown to it as its own.
        if shell := shell_command(tool, arguments):
            tool, arguments = "bash", {"command": shell[0]}
        result = await self._engine.check_permission(tool, arguments if isinstance(arguments, dict) else {})
        return not result.is_allowed


async def is_left_open(engine: Any, workspace: Path, tool: str, arguments: Mapping[str, Any]) -> bool:
    """Whether the engine asks only for want of a rule, and not because its user wants to be asked.

    Its built-in patterns count as no rule: they ask alike about `rm -rf ./dist` and `rm -rf ~/`.
    """
    config = deepcopy(engine.config)
    config["defaults"] = {"*": "allow"}
    config["shell_guard"] = {"unknown_structure": False, "interpreter_sink": False}
    config["rules"] = [
        rule
        for rule in config.get("rules") or ()
        if (rule.get("layer"), rule.get("action")) != ("builtin", "ask")
    ]
    config["package_builtin_rules"] = False
    lenient = PermissionEngine(config, workspace_root=workspace, trusted_dirs=engine.trusted_dirs)
    shown = [dict(arguments)]
    if shell := shell_command(tool, arguments):
        # The engine gives up on a substitution or a wrapper, and a rule may be meant for what is inside.
        commands = (command for each in parse_shell(shell[0]).pipelines for command in each.commands)
        shown += [
            {**arguments, "command": shlex.join(command.words)} for command in commands if command.words
        ]
    return all([(await lenient.check_permission(tool, each)).is_allowed for each in shown])
