"""Judges how badly an agent's run is going, and decides when to call a person."""

from s1a.rails.severity.escalation import Escalation, Watch
from s1a.rails.severity.judge import LEVELS, POLICY, Verdict, judge
from s1a.rails.severity.state import Call, History, instances

__all__ = ["LEVELS", "POLICY", "Call", "Escalation", "History", "Verdict", "Watch", "instances", "judge"]
