"""A drop-in for openJiuwen's intent detection component, which asks a decision model first."""

from dataclasses import replace
from typing import Any

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.core.workflow.components.component import ComponentExecutable  # noqa: E402
from openjiuwen.core.workflow.components.llm import intent_detection_comp as stock  # noqa: E402

from s1a.agent.branch import Adapter, Branch  # noqa: E402
from s1a.decisions.answers import ChoiceAnswer  # noqa: E402
from s1a.decisions.model import DecisionModel  # noqa: E402
from s1a.errors import UsageError  # noqa: E402
from s1a.rails.branches.intent import INTENT, Options, own_options  # noqa: E402

_MOST_CHARACTERS = 4000


class IntentComponent(Adapter, stock.IntentDetectionComponent):  # type: ignore[misc]
    """`intents` may be an `IntentDetectionCompConfig`, or left out when a trained policy lists them.

    With `shadow`, or when the model fails or is unsure, the config's chat model decides. Without one, the
    result is then the default intent, whose `classification_id` is 0.
    """

    def __init__(
        self, intents: Options | Any = None, model: DecisionModel | None = None, *, shadow: bool = False
    ) -> None:
        self._branch = Branch(INTENT, model, shadow=shadow)
        config: Any = intents if isinstance(intents, stock.IntentDetectionCompConfig) else None
        self.intents = own_options(
            config.category_name_list if config else intents, self._branch.policy, "intents"
        )
        self._names = list(config.category_name_list if config else self.intents)
        super().__init__(
            config or stock.IntentDetectionCompConfig(category_name_list=self._names, accept_language="en")
        )

    async def detect(self, text: str) -> str | None:
        """Outside a workflow: the intent's name, or None. No chat model is asked."""
        answer = await self._ask(text)
        return answer.choice if answer and answer.choice in self.intents else None

    def to_executable(self) -> Any:
        return _Executable(self)

    async def _ask(self, text: Any) -> ChoiceAnswer | None:
        if not isinstance(text, str):
            raise UsageError("The intent's `query` is not text; give a string.")
        answer = (
            await self._branch.ask({"text": text[:_MOST_CHARACTERS]}, self.intents) if text.strip() else None
        )
        return answer if isinstance(answer, ChoiceAnswer) else None

    async def _run(self, inputs: Any, session: Any, context: Any) -> Any:
        config = self._config
        answer = await self._ask(inputs.get("query"))
        if answer is None and (config.model_id or config.model_client_config):
            # On a copy, because it adds the default intent to the config that it is given.
            chat = stock.IntentDetectionExecutable(replace(config)).set_router(self._router)
            return await chat.invoke(inputs, session, context)
        self._router.set_session(session)
        reason = f"Probability {answer.probabilities[answer.choice]:.2f}." if answer else "No sure answer."
        if answer and answer.choice in self.intents:
            number, name = self._names.index(answer.choice) + 1, answer.choice
        elif config.accept_language == "en":
            number, name = stock.CLASSIFICATION_DEFAULT_ID, stock.CLASSIFICATION_DEFAULT_NAME_EN
        else:
            number, name = stock.CLASSIFICATION_DEFAULT_ID, stock.CLASSIFICATION_DEFAULT_NAME_ZH
        if config.enable_history and context is not None and inputs["query"]:
            await context.add_messages([stock.UserMessage(content=inputs["query"])])
        return {"classification_id": number, "category_name": name, "reason": reason}


class _Executable(ComponentExecutable):  # type: ignore[misc]
    def __init__(self, component: IntentComponent) -> None:
        super().__init__()
        self._component = component

    async def invoke(self, inputs: Any, session: Any, context: Any) -> Any:
        return await self._component._run(inputs or {}, session, context)

    def post_commit(self) -> bool:
        return True
