"""Records one run of a real DeepAgent in openJiuwen's trajectory store: record_trajectory.py FOLDER

A program of its own, because tracing is switched on for the whole process.
"""

import asyncio
import json
import sys

from s1a.jiuwen.api import LEAN, LocalFunction, Model, ToolCard, create_deep_agent
from s1a.loopback import Response, serve


def chat(request):
    results = sum(message["role"] == "tool" for message in json.loads(request.body)["messages"])
    function = {"name": "read_file", "arguments": json.dumps({"path": f"notes{results}.txt"})}
    call = {"id": f"call{results}", "type": "function", "function": function}
    message = {"role": "assistant", **({"tool_calls": [call]} if results < 2 else {"content": "Done."})}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if results < 2 else "stop"}
    reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "any", "choices": [choice]}
    return Response(json.dumps(reply), content_type="application/json")


async def read_file(path):
    if path == "notes1.txt":
        raise RuntimeError("The disk is gone.")
    return "The meeting is on 14 March."


async def record(folder, origin):
    from openjiuwen.agent_evolving.trajectory.processor import TrajectorySpanProcessor
    from openjiuwen.agent_evolving.trajectory.store import FileTrajectoryStore
    from openjiuwen.core.foundation.llm import ModelClientConfig, ModelRequestConfig
    from openjiuwen.extensions.observability.config import ObservabilityConfig
    from openjiuwen.extensions.observability.setup import init_observability
    from openjiuwen.harness.observability import (
        AgentObservabilityRail,
        acquire_observability,
        close_agent_run_span,
        open_agent_run_span,
    )
    from openjiuwen.harness.rails.evolution.trajectory_rail import TrajectoryRail
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    processor, config = TrajectorySpanProcessor(), ObservabilityConfig(enabled=True, exporter="console")
    init_observability(
        config, span_exporter_override=InMemorySpanExporter(), additional_span_processors=[processor]
    )
    acquire_observability(config)
    client = ModelClientConfig(client_provider="OpenAI", api_key="none", api_base=origin, verify_ssl=False)
    schema = {"type": "object", "properties": {"path": {"type": "string"}}}
    tool = LocalFunction(
        card=ToolCard(name="read_file", description="Reads.", input_params=schema), func=read_file
    )
    rail = TrajectoryRail(trajectory_span_processor=processor, trajectory_store=FileTrajectoryStore(folder))
    model = Model(client, ModelRequestConfig(model="any"))
    agent = create_deep_agent(model, tools=[tool], rails=[AgentObservabilityRail(), rail], **LEAN)
    span = open_agent_run_span(session_id="one")
    await agent.invoke({"query": "When is the meeting?", "conversation_id": "one"})
    close_agent_run_span(span, session_id="one")


with serve(chat) as address:
    asyncio.run(record(sys.argv[1], address))
