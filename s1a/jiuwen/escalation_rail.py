"""The escalate-to-human rail for any openJiuwen agent."""

from s1a.jiuwen.api import AgentRail


class EscalationRail(AgentRail):  # type: ignore[misc]
    """Judges each turn, and pauses the agent for a person when it is blocked or doing harm."""
