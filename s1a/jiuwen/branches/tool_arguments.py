"""Reads and rewrites the arguments of a tool call that is about to run."""

import json
from typing import Any


def arguments_of(ctx: Any) -> dict[str, Any]:
    """Empty if they are malformed, which the tool itself reports."""
    given = ctx.inputs.tool_args
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def change_arguments(ctx: Any, **changes: Any) -> None:
    """In both places, since rails read either."""
    text = json.dumps(arguments_of(ctx) | changes, ensure_ascii=False)
    ctx.inputs.tool_args = ctx.inputs.tool_call.arguments = text
