"""How openJiuwen decides loops, offloading and stopping today."""

from collections.abc import Sequence
from typing import Any

from s1a.jiuwen.api import AssistantMessage, ToolCall, ToolMessage

# isort: split
from openjiuwen.core.context_engine.processor.offloader import tool_result_budget_processor as offloading
from openjiuwen.harness.rails import model_anomaly_detection_rail as anomalies
from openjiuwen.harness.schema.stop_condition import MaxRoundsEvaluator, StopEvaluationContext

_OFFLOADING = offloading.ToolResultBudgetProcessorConfig()
TOKEN_BUDGET: int = _OFFLOADING.tokens_threshold
ROUNDS = 10
"""openJiuwen has no default. This is what the agents of InterCode were given."""


def repeats(actions: Sequence[str]) -> bool:
    """Taking each action for a round of its own."""
    messages = []
    for at, action in enumerate(actions):
        call = ToolCall(id=f"call_{at}", type="function", name="act", arguments=action)
        messages += [
            AssistantMessage(content="", tool_calls=[call]),
            ToolMessage(content="", tool_call_id=call.id),
        ]
    return ends_in_repeats(messages)


def ends_in_repeats(messages: Sequence[Any]) -> bool:
    threshold = anomalies.ToolLoopCompactConfig().consecutive_threshold
    return anomalies._find_tool_loop_compact_range(messages, threshold=threshold) is not None


def is_large(tokens: int) -> bool:
    return bool(tokens > _OFFLOADING.large_message_threshold)


def is_out_of_rounds(rounds: int) -> bool:
    return bool(MaxRoundsEvaluator(ROUNDS).should_stop(StopEvaluationContext(iteration=rounds)))
