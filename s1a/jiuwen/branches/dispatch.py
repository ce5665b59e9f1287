"""Lets a decision model pick the subagent for a task."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.jiuwen.api import AgentRail
from s1a.jiuwen.hooks import arguments_of, change_arguments, inner_agent
from s1a.rails.branches.dispatch import NO_SUBAGENT

_DISPATCHERS = ("task_tool", "sessions_spawn")
_MOST_CHARACTERS = 4000


class DispatchRail(Adapter, AgentRail):  # type: ignore[misc]
    """Sends a delegated task to the model's pick. If it is unsure or none fits, the parent's pick stands."""

    priority = 200  # before the rails that permit a call, which must see the subagent that will run

    def __init__(self, model: DecisionModel | None = None, *, shadow: bool = False) -> None:
        super().__init__()
        self._branch = Branch("dispatch", model, shadow=shadow)
        self._configs: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

    def init(self, agent: Any) -> None:
        self._configs[inner_agent(agent)] = agent.deep_config

    async def choose(self, task: str, subagents: Mapping[str, str]) -> str | None:
        """One of `subagents`, a mapping of name to description, with no chat call; or None."""
        if not isinstance(task, str) or not isinstance(subagents, Mapping):
            raise UsageError(
                "There is nothing to choose by; give a string and a dict of name to description."
            )
        answer = await self._branch.ask({"task": task[:_MOST_CHARACTERS]}, subagents) if subagents else None
        return answer.choice if isinstance(answer, ChoiceAnswer) and answer.choice != NO_SUBAGENT else None

    async def before_tool_call(self, ctx: Any) -> None:
        if ctx.inputs.tool_name not in _DISPATCHERS:
            return
        arguments = arguments_of(ctx)
        task = arguments.get("task_description")
        if not isinstance(task, str) or not task.strip() or arguments.get("resume_task_id"):
            return
        specs = self._configs[ctx.agent].subagents or ()
        cards = [getattr(spec, "agent_card", None) or spec.card for spec in specs]
        # An agent may have subagents that only another tool starts. This one's description lists its own.
        listed = getattr(ctx.agent.ability_manager.get(ctx.inputs.tool_name), "description", "")
        team = {card.name: card.description for card in cards if f"- {card.name}:" in listed}
        pick = await self.choose(task, team)
        if pick is not None and pick != arguments.get("subagent_type"):
            change_arguments(ctx, subagent_type=pick)
