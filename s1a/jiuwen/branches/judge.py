"""A decision model in the place of the chat judge of openJiuwen's online reinforcement learning."""

from collections.abc import Mapping
from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ScoreAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.arguments import fallback_with
from s1a.rails.branches.rl_judge import judge_state, level_by_cue_words


class DecisionJudge(Adapter):
    """A `Judge` for `CapturePipeline`. Where the model gives no score, `fallback` does, or else cue words."""

    def __init__(
        self, model: DecisionModel | None = None, *, shadow: bool = False, fallback: Any = None
    ) -> None:
        self._branch = Branch("rl-judge", model, shadow=shadow)
        self._fallback = fallback_with("score", fallback)

    async def score(
        self, request: Mapping[str, Any], response: Mapping[str, Any], followup_user_message: str
    ) -> float:
        """A reward from 0 to 1, where a half means that nothing shows either way."""
        if not isinstance(request, Mapping) or not isinstance(response, Mapping):
            raise UsageError(
                "The turn cannot be read; give a chat completion's request and response as dicts."
            )
        state = judge_state(request, response, followup_user_message)
        answer = await self._branch.ask(state)
        if isinstance(answer, ScoreAnswer):
            return min(1.0, answer.score / (len(answer.legend) - 1))
        if self._fallback is not None:
            return float(await self._fallback.score(request, response, followup_user_message))
        return level_by_cue_words(state["feedback"]) / 2
