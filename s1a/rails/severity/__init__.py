"""Judges how badly an agent's run is going, and decides when to call a person."""

from s1a.rails.severity.escalation import Escalation, Watch
from s1a.rails.severity.judge import LEVELS, POLICY, Verdict, judge
from s1a.rails.severity.state import History, ToolUse, instances

__all__ = ["LEVELS", "POLICY", "Escalation", "History", "ToolUse", "Verdict", "Watch", "instances", "judge"]
