"""`ToolDecisionModel`: the decision model in an openJiuwen agent's model slot, for any environment."""

import itertools
import json
import weakref
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import asdict
from typing import Any

from s1a.agent.environment import Environment, Turn
from s1a.agent.episode import Episode, EpisodeResult, OnMove
from s1a.agent.player import Pick
from s1a.agent.run_log import RunLog
from s1a.decisions.model import DecisionModel
from s1a.decisions.text import to_json
from s1a.errors import S1aError, UsageError, one_line
from s1a.jiuwen.api import (
    LEAN,
    AgentCard,
    AgentRail,
    ContextEngineConfig,
    DeepAgent,
    LocalFunction,
    Model,
    ToolCard,
    ToolMessage,
    create_deep_agent,
)
from s1a.jiuwen.messages import as_chunk, final_message, plain_text, tool_call_message

# Only the last tool result is read, and openJiuwen's cost for a step grows with the window.
_WINDOW_MESSAGES = 8


class ToolDecisionModel(Model):  # type: ignore[misc]
    """Answers each turn with a call of `observe` or `act`. Each task is an episode, on the next seed.

    It reads the turn from the tool's result, so a rail that screens results screens what it sees.
    """

    def __init__(self, model: DecisionModel, environment: Environment, *, seed: int = 0) -> None:
        if not isinstance(model, DecisionModel) or not isinstance(environment, Environment):
            raise UsageError("ToolDecisionModel takes load_model(...), then an instance of s1a.Environment.")
        # Model.__init__ insists on building an API client, which nothing here would call.
        self.model_config = self.model_client_config = self._client = None
        self.results: list[EpisodeResult] = []
        self._model, self._environment = model, environment
        self._seeds = itertools.count(seed)
        self._log: RunLog | None = None
        self._on_move: OnMove | None = None
        self._episode: Episode | None = None
        self._pick: Pick | None = None
        self._failure: Exception | None = None

    @property
    def tools(self) -> list[Any]:
        """`observe` and `act`, for an agent that you build yourself."""
        return [
            _tool("observe", "Shows the state and the options.", {}, self._observe),
            _tool(
                "act", "Takes one option, and shows what follows.", {"option": {"type": "string"}}, self._act
            ),
        ]

    def create_agent(self, *, name: str = "player", rails: Sequence[Any] = ()) -> DeepAgent:
        """An agent with this model, its tools, and enough iterations for an episode."""
        agent = create_deep_agent(
            self,
            card=AgentCard(name=name, description="Plays one episode of an environment."),
            system_prompt="Call observe, then act with one of the options until none is left.",
            tools=self.tools,
            rails=[_AfterTask(self._abandon), *rails],
            # Only a backstop, for calls that never reach our tools.
            max_iterations=2 * self._environment.max_steps + 5,
            context_engine_config=ContextEngineConfig(default_window_message_num=_WINDOW_MESSAGES),
            **LEAN,
        )
        # Tools sit in a process-wide registry, which would keep every environment alive.
        weakref.finalize(agent, agent.ability_manager.teardown_tools).atexit = False
        return agent

    async def invoke(self, messages: Any, *, tools: Any = None, **options: Any) -> Any:
        if not tools:
            raise UsageError("The agent has no tools; pass this model's `tools` to it.")
        last = messages[-1] if messages and not isinstance(messages, str) else None
        if self._episode is None or not isinstance(last, ToolMessage):
            return tool_call_message("observe", {})
        try:
            if self._failure is None:
                self._pick = await self._episode.choose(_turn_in(plain_text(last.content)))
                if self._pick:
                    return tool_call_message("act", {"option": self._pick.option})
        except Exception as error:  # openJiuwen would retry the turn
            self._failure = error
        result = self._end()
        if result is None or result.error:
            return final_message(f"error: {result.error if result else self._failure}")
        return final_message(f"Scored {result.score:g} in {result.steps} steps.")

    async def stream(self, messages: Any, *, tools: Any = None, **options: Any) -> AsyncIterator[Any]:
        yield as_chunk(await self.invoke(messages, tools=tools, **options))

    async def _observe(self) -> Turn:
        if self._episode is None:
            self._failure = None
            self._log = self._log or RunLog(
                "play", model=self._model.name, env=type(self._environment).__name__
            )
            self._episode = Episode(
                self._environment, self._model, next(self._seeds), self._log, self._on_move
            )
        return await self._noting_failure(self._episode.observe())

    async def _act(self, option: str) -> Turn:
        if self._episode is None:
            raise UsageError("No episode is running; call observe first.")
        # A rail may have rewritten the call; then the rewritten one is what runs.
        pick = self._pick if self._pick and self._pick.option == option else Pick(option)
        return await self._noting_failure(self._episode.act(pick))

    async def _noting_failure(self, work: Any) -> Turn:
        try:
            turn: Turn = await work
        except Exception as error:  # openJiuwen would make text of it and carry on
            self._failure = error
            return Turn("")
        return turn

    def _end(self) -> EpisodeResult | None:
        episode, self._episode = self._episode, None
        assert episode is not None
        try:
            self.results.append(episode.end(self._failure))
        except S1aError:
            return None
        return self.results[-1]

    def _abandon(self) -> None:
        if self._episode:
            self._failure = self._failure or S1aError("The agent stopped before the episode was over.")
            self._end()


class AgentSeat(ToolDecisionModel):
    """Plays chosen seeds through one agent, into a series' log."""

    def __init__(
        self, model: DecisionModel, environment: Environment, log: RunLog, on_move: OnMove | None
    ) -> None:
        super().__init__(model, environment)
        self._log, self._on_move = log, on_move
        self._agent = self.create_agent()

    async def play(self, seed: int) -> EpisodeResult:
        self._seeds = itertools.count(seed)
        reply = await self._agent.invoke({"query": "Play.", "conversation_id": f"{id(self)}-{seed}"})
        if not self.results:
            raise self._failure or S1aError(one_line(reply.get("output")))
        return self.results.pop()


class _AfterTask(AgentRail):  # type: ignore[misc]
    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    async def after_invoke(self, ctx: Any) -> None:
        self._call()


def _tool(name: str, description: str, parameters: dict[str, Any], work: Callable[..., Any]) -> Any:
    async def call(**arguments: Any) -> str:
        return to_json(asdict(await work(**arguments)))

    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    return LocalFunction(
        card=ToolCard(name=name, description=description, input_params=schema, parallel_safe=False), func=call
    )


def _turn_in(result: str) -> Turn:
    try:
        return Turn(**json.loads(result))
    except (ValueError, TypeError):
        raise S1aError(
            f"A rail or tool answered in place of the environment: {one_line(result, 200)}"
        ) from None
