"""Keeps an agent's tool results within a budget, by setting aside those least likely to be needed again."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.jiuwen import hooks
from s1a.jiuwen.api import LocalFunction, ToolCard
from s1a.jiuwen.branches.run_rail import RunRail, as_chat
from s1a.jiuwen.branches.run_rules import TOKEN_BUDGET
from s1a.rails.arguments import whole_number
from s1a.rails.branches import offload
from s1a.rails.branches.steps import run_of
from s1a.rails.recent import Recent
from s1a.rails.severity.state import text_of

RECALL = "recall_result"
_CONVERSATIONS_KEPT = 256
_PREVIEW = 60


class OffloadRail(RunRail):
    """Holds the tool results that the agent has read to `budget` tokens, with a tool to recall the rest.

    Only what is sent to the chat model changes: the stored conversation stays whole.
    `model` falls back on `load_model()`. With `shadow`, verdicts are logged and nothing else is done.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, budget: int = TOKEN_BUDGET, shadow: bool = False
    ) -> None:
        super().__init__(offload.POLICY, model, shadow)
        self._budget = whole_number("budget", budget, 1)
        # A tool is not told its conversation, so a handle must be one that no other can work out.
        self._salt = secrets.token_bytes(16)
        self._shelves: Recent[str, dict[str, str]] = Recent(_CONVERSATIONS_KEPT)

    def init(self, agent: Any) -> None:
        hooks.inner_agent(agent).context_engine.register_window_mutator(self._fit_window)
        if not self._branch.log.shadow:
            card = ToolCard(
                name=RECALL,
                description="Shows an offloaded tool result in full.",
                input_params={
                    "type": "object",
                    "properties": {"handle": {"type": "string", "description": "From the result's stub."}},
                    "required": ["handle"],
                },
            )
            agent.ability_manager.add_ability(card, LocalFunction(card=card, func=self._recall))

    def uninit(self, agent: Any) -> None:
        if not self._branch.log.shadow:
            agent.ability_manager.remove_ability(RECALL)
        self._shelves.clear()

    async def _recall(self, handle: str) -> str:
        for shelf in self._shelves.values():
            if handle in shelf:
                self._branch.log.write("recall", handle=handle)
                return shelf[handle]
        return "No result has that handle; copy one from a stub, or call the original tool again."

    async def _fit_window(self, context: Any, window: Any) -> Any:
        messages, conversation = list(window.context_messages), str(context.session_id())
        places = [at for at, message in enumerate(messages) if message.role == "tool"]
        texts = [text_of(messages[at].content) for at in places]
        handles = [
            self._handle(conversation, messages[at].tool_call_id, text)
            for at, text in zip(places, texts, strict=True)
        ]
        if (shelf := self._shelves.get(conversation)) is None:
            shelf = self._shelves.put(conversation, {})
        gone = {number for number, handle in enumerate(handles) if handle in shelf}
        run = run_of(as_chat(messages))
        for number in await offload.choose(
            run, self._budget, gone, _kept(messages, places), self._branch.ask
        ):
            shelf[handles[number]] = texts[number]
            self._may("offload", handle=handles[number], tokens=offload.tokens_in(texts[number]))
        if not self._branch.log.shadow:
            for at, handle, text in zip(places, handles, texts, strict=True):
                if handle in shelf:
                    stub = f'{text[:_PREVIEW]}… [Offloaded. The rest is in {RECALL}(handle="{handle}").]'
                    messages[at] = messages[at].model_copy(update={"content": stub})
            window.context_messages = messages
        return window

    def _handle(self, conversation: str, call: str, text: str) -> str:
        named = f"{conversation}\0{call}\0{text}".encode(errors="replace")
        return hashlib.blake2b(named, key=self._salt, digest_size=8).hexdigest()


def _kept(messages: Sequence[Any], places: Sequence[int]) -> set[int]:
    """The results with parts that text would lose, such as pictures, and those yet unread.

    Were the unread counted, one long log would push out all that came before it.
    """
    spoke = max((at for at, message in enumerate(messages) if message.role == "assistant"), default=-1)
    return {n for n, at in enumerate(places) if at > spoke or not isinstance(messages[at].content, str)}
