"""A fast, guarded browser agent driven by a decision model.

The names in `__all__` are the public surface. Each loads on first use, so that importing s1a is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from s1a.agent.actions import Result
    from s1a.agent.api import browse
    from s1a.agent.environment import Environment, Turn
    from s1a.decisions.loading import load_model
    from s1a.decisions.model import DecisionModel
    from s1a.decisions.questions import Choice, Noul, Score
    from s1a.envs.gym import GymEnvironment
    from s1a.errors import (
        BrowserError,
        DecisionError,
        S1aError,
        SetupError,
        StaleControlError,
        UnknownOutcomeError,
        UsageError,
    )
    from s1a.jiuwen.escalation_rail import EscalationRail
    from s1a.jiuwen.factory import create_browser_agent
    from s1a.jiuwen.gate_rail import ToolGateRail
    from s1a.jiuwen.injection_rail import InjectionGuardRail
    from s1a.jiuwen.protocol import DecisionPolicyModel
    from s1a.jiuwen.tool_model import ToolDecisionModel
    from s1a.rails.gate import Call, ToolGate
    from s1a.runtime.browser import BrowserRuntime
    from s1a.runtime.observation import Control, Observation

__all__ = [
    "BrowserError",
    "BrowserRuntime",
    "Call",
    "Choice",
    "Control",
    "DecisionError",
    "DecisionModel",
    "DecisionPolicyModel",
    "Environment",
    "EscalationRail",
    "GymEnvironment",
    "InjectionGuardRail",
    "Noul",
    "Observation",
    "Result",
    "S1aError",
    "Score",
    "SetupError",
    "StaleControlError",
    "ToolDecisionModel",
    "ToolGate",
    "ToolGateRail",
    "Turn",
    "UnknownOutcomeError",
    "UsageError",
    "browse",
    "create_browser_agent",
    "load_model",
]

_HOMES = {
    "s1a.agent.actions": ["Result"],
    "s1a.agent.api": ["browse"],
    "s1a.agent.environment": ["Environment", "Turn"],
    "s1a.decisions.loading": ["load_model"],
    "s1a.decisions.model": ["DecisionModel"],
    "s1a.decisions.questions": ["Choice", "Noul", "Score"],
    "s1a.envs.gym": ["GymEnvironment"],
    "s1a.errors": [
        "BrowserError",
        "DecisionError",
        "S1aError",
        "SetupError",
        "StaleControlError",
        "UnknownOutcomeError",
        "UsageError",
    ],
    "s1a.jiuwen.escalation_rail": ["EscalationRail"],
    "s1a.jiuwen.factory": ["create_browser_agent"],
    "s1a.jiuwen.gate_rail": ["ToolGateRail"],
    "s1a.jiuwen.injection_rail": ["InjectionGuardRail"],
    "s1a.jiuwen.protocol": ["DecisionPolicyModel"],
    "s1a.jiuwen.tool_model": ["ToolDecisionModel"],
    "s1a.rails.gate": ["Call", "ToolGate"],
    "s1a.runtime.browser": ["BrowserRuntime"],
    "s1a.runtime.observation": ["Control", "Observation"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 's1a' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
