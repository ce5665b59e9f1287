"""The parts of openJiuwen that s1a uses, imported only once its logging has been quietened."""

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.core.context_engine import ContextEngineConfig  # noqa: E402
from openjiuwen.core.foundation.llm import (  # noqa: E402
    AssistantMessage,
    AssistantMessageChunk,
    Model,
    ToolCall,
    ToolMessage,
)
from openjiuwen.core.foundation.tool import LocalFunction, ToolCard  # noqa: E402
from openjiuwen.core.single_agent.rail.base import AgentRail  # noqa: E402
from openjiuwen.core.single_agent.schema.agent_card import AgentCard  # noqa: E402
from openjiuwen.harness import DeepAgent, create_deep_agent  # noqa: E402

__all__ = [
    "LEAN",
    "AgentCard",
    "AgentRail",
    "AssistantMessage",
    "AssistantMessageChunk",
    "ContextEngineConfig",
    "DeepAgent",
    "LocalFunction",
    "Model",
    "ToolCall",
    "ToolCard",
    "ToolMessage",
    "create_deep_agent",
]

LEAN = {
    "auto_create_workspace": False,
    "enable_model_anomaly_detection_rail": False,
    "enable_read_image_multimodal": False,
    "enable_security_rail": False,
    "enable_sys_operation": False,
    "enable_tool_resilience_rail": False,
    "language": "en",
    "parallel_tool_calls": False,
}
"""With these, `create_deep_agent` writes no files, makes no hidden model call and retries no action."""
