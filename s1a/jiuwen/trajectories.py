"""Reads the records of openJiuwen's trajectory store as OpenAI-style chat messages."""

from collections.abc import Mapping
from typing import Any

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.agent_evolving.trajectory.messages import project_trajectory_messages  # noqa: E402
from openjiuwen.agent_evolving.trajectory.model import Trajectory  # noqa: E402
from openjiuwen.agent_evolving.trajectory.spans import iter_spans, read_tool_call  # noqa: E402


def episode_of(record: Mapping[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    """A stored trajectory's id and messages. The result of a call that failed has `is_error`."""
    trajectory = Trajectory.from_otlp(record)
    messages, issues = project_trajectory_messages(trajectory)
    if any(issue.get("code") == "missing_context_window" for issue in issues):
        # Each request would then bring its whole prompt again, and every turn would seem to repeat.
        messages, _ = project_trajectory_messages(trajectory, invoke_local=True)
    failed = {call.get("id") for call in map(read_tool_call, iter_spans(trajectory)) if "error" in call} - {
        None
    }
    return trajectory.trajectory_id, [
        message | {"is_error": True} if message.get("tool_call_id") in failed else message
        for message in messages
    ]
