"""The `local` backend: a small encoder and trained weights for each policy, on the CPU."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from s1a.decisions.model import Backend, Reply
from s1a.decisions.policies import LocalHead, Policies, Policy
from s1a.decisions.questions import Content, Question
from s1a.decisions.validation import raw_answer
from s1a.errors import UsageError

if TYPE_CHECKING:
    from s1a.decisions.local.encoder import Encoder
    from s1a.decisions.local.guards.injection_reader import InjectionReader
    from s1a.decisions.local.head import Head

# The kinds of head that a policy file may name. They load on first use, and ONNX Runtime with them.
_HEADS = {
    "link-ranker": ("s1a.decisions.local.browsing.link_ranker", "LinkRanker"),
    "goal-matcher": ("s1a.decisions.local.browsing.goal_matcher", "GoalMatcher"),
    "goal-tagger": ("s1a.decisions.local.browsing.goal_tagger", "shared_tagger"),
    "task-judge": ("s1a.decisions.local.browsing.task_judge", "TaskJudge"),
    "move-ranker": ("s1a.decisions.local.browsing.move_ranker", "MoveRanker"),
    "value-matcher": ("s1a.decisions.local.browsing.value_matcher", "ValueMatcher"),
    "fitted": ("s1a.decisions.local.general.fitted", "FittedHead"),
    "call-judge": ("s1a.decisions.local.guards.call_judge", "CallJudge"),
    "turn-judge": ("s1a.decisions.local.guards.turn_judge", "TurnJudge"),
    "episode-judge": ("s1a.decisions.local.branches.episode_judge", "EpisodeJudge"),
    "option-ranker": ("s1a.decisions.local.branches.option_ranker", "OptionRanker"),
    "pair-matcher": ("s1a.decisions.local.branches.pair_matcher", "PairMatcher"),
    "intent-matcher": ("s1a.decisions.local.branches.intent_matcher", "IntentMatcher"),
    "popup-reader": ("s1a.decisions.local.browsing.popup_reader", "PopupReader"),
    "challenge-spotter": ("s1a.decisions.local.browsing.challenge_spotter", "ChallengeSpotter"),
    "progress-judge": ("s1a.decisions.local.browsing.progress_judge", "ProgressJudge"),
    "passage-ranker": ("s1a.decisions.local.browsing.passage_ranker", "PassageRanker"),
}
# This kind has a fine-tuned encoder of its own, and reads all the questions of a request in batches.
_INJECTION_READER = "injection-reader"


class LocalModel(Backend):
    backend = "local"

    def __init__(self, policies: Policies | None = None) -> None:
        super().__init__(policies)
        self._heads: dict[str, Head] = {}
        self._weights: dict[str, dict[str, Any]] = {}
        self._loading = threading.Lock()

    async def warm_up(self) -> None:
        await asyncio.to_thread(_encoder)

    async def preload(self, policies: Sequence[str]) -> None:
        await asyncio.to_thread(self._load, [self.policies.get(name) for name in policies])

    def _load(self, policies: Sequence[Policy]) -> None:
        for policy in policies:
            if local := policy.spec.local:
                (self._reader if local.head == _INJECTION_READER else self._head)(policy, local)

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        return Reply(await asyncio.to_thread(self._answers, state, questions), self.name)

    def _answers(self, state: Content, questions: Mapping[str, Question]) -> dict[str, dict[str, Any]]:
        by_policy: dict[str | None, dict[str, Question]] = defaultdict(dict)
        for key, question in questions.items():
            by_policy[question.policy][key] = question
        answers = {}
        for name, group in by_policy.items():
            policy, asked = self.policies.find(name), list(group.values())
            if policy is None or policy.spec.local is None:
                from s1a.decisions.local.zero_shot import zero_shot

                rows, calibrated = [zero_shot(_encoder(), state, question) for question in asked], False
            else:
                rows, calibrated = self._trained(policy, policy.spec.local, state, asked), True
            for (key, question), row in zip(group.items(), rows, strict=True):
                answers[key] = raw_answer(question, row, calibrated=calibrated)
        return answers

    def _trained(
        self, policy: Policy, local: LocalHead, state: Content, questions: Sequence[Question]
    ) -> list[list[float]]:
        try:
            if local.head == _INJECTION_READER:
                return self._reader(policy, local).answer_all(state, questions)
            head = self._head(policy, local)
            return [list(head.probabilities(state, question)) for question in questions]
        except (KeyError, TypeError, AttributeError) as error:
            lacks = f"lacks {error}" if isinstance(error, KeyError) else "has another shape"
            raise UsageError(
                f"The state for policy {policy.name} {lacks}; give the fields listed in its README.md."
            ) from error

    def _reader(self, policy: Policy, local: LocalHead) -> "InjectionReader":
        from s1a.decisions.local.guards.injection_reader import shared_reader

        return shared_reader(policy.file(local.weights))

    def _head(self, policy: Policy, local: LocalHead) -> "Head":
        with self._loading:
            if policy.name not in self._heads:
                if local.head not in _HEADS:
                    kinds = ", ".join([*_HEADS, _INJECTION_READER])
                    raise UsageError(f"Policy {policy.name}: set `local.head` to one of {kinds}.")
                module, name = _HEADS[local.head]
                build = getattr(import_module(module), name)
                weights = self._weights_of(policy)
                if local.shares:
                    weights = self._weights_of(self.policies.get(local.shares)) | weights
                self._heads[policy.name] = build(weights, _encoder())
            return self._heads[policy.name]

    def _weights_of(self, policy: Policy) -> dict[str, Any]:
        from s1a.decisions.local.head import load_weights

        if policy.spec.local is None:
            raise UsageError(f"Policy {policy.name} has no weights to share; correct `local.shares`.")
        if policy.name not in self._weights:
            self._weights[policy.name] = load_weights(policy.file(policy.spec.local.weights))
        return self._weights[policy.name]


def _encoder() -> "Encoder":
    from s1a.decisions.local.encoder import shared_encoder

    return shared_encoder()
