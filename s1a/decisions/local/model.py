"""The `local` backend: a frozen encoder and a trained head for each policy, on the CPU."""

import asyncio
import threading
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from s1a.decisions.model import Backend, Reply
from s1a.decisions.policies import LocalHead, Policies, Policy
from s1a.decisions.questions import Content, Question
from s1a.decisions.validation import raw_answer
from s1a.errors import UsageError

if TYPE_CHECKING:
    from s1a.decisions.local.encoder import Encoder
    from s1a.decisions.local.head import Head

# The kinds of head that a policy file may name. They load on first use, and ONNX Runtime with them.
_HEADS = {
    "link-ranker": ("s1a.decisions.local.link_ranker", "LinkRanker"),
    "goal-matcher": ("s1a.decisions.local.goal_matcher", "GoalMatcher"),
}


class LocalModel(Backend):
    backend = "local"

    def __init__(self, policies: Policies | None = None) -> None:
        super().__init__(policies)
        self._heads: dict[str, Head] = {}
        self._loading = threading.Lock()

    async def warm_up(self) -> None:
        await asyncio.to_thread(_encoder)

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        answers = await asyncio.to_thread(
            lambda: {key: self._answer(state, question) for key, question in questions.items()}
        )
        return Reply(answers, self.name)

    def _answer(self, state: Content, question: Question) -> dict[str, Any]:
        policy = self.policies.find(question.policy)
        if policy is None or policy.spec.local is None:
            from s1a.decisions.local.zero_shot import zero_shot

            return raw_answer(question, zero_shot(_encoder(), state, question), calibrated=False)
        head = self._head(policy, policy.spec.local)
        try:
            return raw_answer(question, head.probabilities(state, question), calibrated=True)
        except (KeyError, TypeError, AttributeError) as error:
            lacks = f"lacks {error}" if isinstance(error, KeyError) else "has another shape"
            raise UsageError(
                f"The state for policy {policy.name} {lacks}; give the fields listed in its README.md."
            ) from error

    def _head(self, policy: Policy, local: LocalHead) -> "Head":
        from s1a.decisions.local.head import load_weights

        with self._loading:
            if policy.name not in self._heads:
                if local.head not in _HEADS:
                    raise UsageError(f"Policy {policy.name}: set `local.head` to one of {', '.join(_HEADS)}.")
                module, name = _HEADS[local.head]
                build = getattr(import_module(module), name)
                self._heads[policy.name] = build(load_weights(policy.file(local.weights)), _encoder())
            return self._heads[policy.name]


def _encoder() -> "Encoder":
    from s1a.decisions.local.encoder import shared_encoder

    return shared_encoder()
