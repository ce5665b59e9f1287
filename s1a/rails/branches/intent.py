"""The `intent` and `ticket` policies: a text, the user's own options, and the rule that picks among them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content, Question
from s1a.decisions.text import describe_outcomes, flatten, words
from s1a.errors import UsageError

INTENT, TICKET = "intent", "ticket"
NONE = "none of these"

Options: TypeAlias = Mapping[str, Content | None] | Iterable[str]
"""Names; or for each a description, a list of examples, or `{"description": ..., "examples": [...]}`."""

_SHORTEST_WORD = 4


def own_options(given: Options | None, policy: Policy, kind: str) -> dict[str, Content | None]:
    """Those given, or else those that the policy lists, as a trained one does."""
    listed = given if given is not None else policy.spec.criteria or {}
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise UsageError(f"The {kind} are not a list; give their names, or a dict of name to description.")
    options = dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed)
    options.pop(NONE, None)
    if not options or not all(isinstance(name, str) and name.strip() for name in options):
        raise UsageError(f"The {kind} lack names; give their names, or a dict of name to description.")
    return options


@register_rule(INTENT)
@register_rule(TICKET)
def most_shared_words(state: Any, question: Question) -> str:
    """The option that shares most words of four letters or more with the text; none, if none shares one."""
    wanted = {word for word in words(flatten(state)) if len(word) >= _SHORTEST_WORD}
    shared = {
        name: 0.5 if name == NONE else len(wanted.intersection(words(text)))
        for name, text in zip(question.outcomes, describe_outcomes(question), strict=True)
    }
    return max(shared, key=shared.__getitem__)
