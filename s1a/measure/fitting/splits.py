"""Divides cases so that neither a group nor a duplicate falls on two sides."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from s1a.decisions.local.general.fitted_state import fields_of
from s1a.decisions.questions import Choice
from s1a.decisions.text import to_json
from s1a.measure.cases import Case


def fingerprint(case: Case) -> str:
    """The same for cases that differ only in letter case, spacing or the order of fields and options."""
    options = case.question.criteria if isinstance(case.question, Choice) else None
    plain = json.loads(to_json([fields_of(case.state), options]))
    text = json.dumps(plain, sort_keys=True, ensure_ascii=False).replace("\\n", "").replace("\\t", "")
    return "".join(text.casefold().split())


def clusters(cases: Sequence[Case]) -> list[list[int]]:
    """The places of the cases that must stay together."""
    leaders = list(range(len(cases)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    firsts: dict[object, int] = {}
    for at, case in enumerate(cases):
        for tie in (hash(fingerprint(case)), *filter(None, [case.group])):
            leaders[leader(at)] = leader(firsts.setdefault(tie, at))
    members = defaultdict(list)
    for at in range(len(cases)):
        members[leader(at)].append(at)
    return list(members.values())


def divide(cases: Sequence[Case], parts: int, seed: int) -> list[list[int]]:
    """Up to `parts` lists of places, alike in size and labels as far as the clusters allow."""
    together = clusters(cases)
    random.Random(seed).shuffle(together)
    together.sort(key=len, reverse=True)
    divided: list[list[int]] = [[] for _ in range(parts)]
    tallies = [Counter[str]() for _ in range(parts)]
    for cluster in together:
        labels = Counter(cases[at].right[0] for at in cluster)
        crowding = [
            (sum(tally[label] * count for label, count in labels.items()), len(part))
            for tally, part in zip(tallies, divided, strict=True)
        ]
        emptiest = crowding.index(min(crowding))
        divided[emptiest] += cluster
        tallies[emptiest] += labels
    # Reversed, so that the first part, which callers hold out, is not the one with the largest cluster.
    return [sorted(part) for part in reversed(divided) if part]
