"""The tool-call gate. See docs/tool-gate.md."""

from s1a.rails.gate.call import Call, instances
from s1a.rails.gate.gate import POLICY, OnAsk, ToolGate, Verdict, is_approved
from s1a.rails.gate.rule import has_unasked_word
from s1a.rails.gate.state import describe

__all__ = [
    "POLICY",
    "Call",
    "OnAsk",
    "ToolGate",
    "Verdict",
    "describe",
    "has_unasked_word",
    "instances",
    "is_approved",
]
