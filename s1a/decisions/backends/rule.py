"""The `rule` baseline: what a few lines of code would answer. Higher layers register the rules."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from s1a.decisions.model import Backend, Reply
from s1a.decisions.questions import Content, Noul, Question
from s1a.decisions.text import describe_outcomes, flatten, words
from s1a.decisions.validation import raw_answer
from s1a.errors import DecisionError

Rule: TypeAlias = Callable[[Any, Question], str]
"""Takes the state and the question, and names one of `question.outcomes`."""

_rules: dict[str, Rule] = {}


def register_rule(policy: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _rules[policy] = rule
        return rule

    return register


def has_rule(policy: str) -> bool:
    return policy in _rules


class RuleModel(Backend):
    backend = "rule"

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        answers = {}
        for key, question in questions.items():
            verdict = _rules.get(question.policy or "", _most_shared_words)(state, question)
            certain = [float(outcome == verdict) for outcome in question.outcomes]
            answers[key] = raw_answer(question, certain, calibrated=False)
        return Reply(answers, self.name)


def _most_shared_words(state: Content, question: Question) -> str:
    if isinstance(question, Noul):
        raise DecisionError("No rule answers this yes/no question; use the jev or chat model.")
    wanted = set(words(flatten(state)))
    overlaps = [len(wanted.intersection(words(text))) for text in describe_outcomes(question)]
    return question.outcomes[overlaps.index(max(overlaps))]
