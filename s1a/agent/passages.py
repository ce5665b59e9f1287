"""The passages of a page that may answer a question: the options of the `answer` policy."""

import heapq
import math
import re
from dataclasses import dataclass
from typing import Any

from s1a.agent.page_passages import Cut, cut_page
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten
from s1a.decisions.wording import CONTEXT_MARK, content_terms, stem, stems, wanted_patterns
from s1a.rails.injection import MARKER
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Observation

NO_PASSAGE = "none of these"
_SHORTLIST = 12
_LONGLIST = 300
_MOST_TERMS = 16
_OPENING = 2


@dataclass(frozen=True)
class Passage:
    description: str
    """The headings and names that it stands under, then its own words."""

    @property
    def text(self) -> str:
        """Its words, after the nearest heading or name."""
        *context, own = self.description.split(CONTEXT_MARK)
        if not context:
            return own
        return f"{context[-1]}{'' if context[-1].endswith(('?', ':')) else ':'} {own}"

    def speaks_of(self, name: str) -> bool:
        """Above a passage, a dotted name is often written without its module."""
        context = self.description.rpartition(CONTEXT_MARK)[0].casefold()
        last = re.escape(name.casefold().rpartition(".")[2])
        return name.casefold() in self.description.casefold() or bool(re.search(rf"\b{last}\b", context))


async def passages(page: GuardedObservation, goal: str) -> dict[str, Passage]:
    """By option name, in reading order, less any in which the guard found an instruction."""
    screened = await page.read(lambda seen: shortlist(seen, goal))
    clean = [text for text in screened if MARKER not in text]
    return {f"passage {number}": Passage(text) for number, text in enumerate(clean, 1)}


def shortlist(seen: Observation, goal: str) -> list[str]:
    """By rare words shared with the goal, and by holding the shape of value that it asks for."""
    cuts = list(dict.fromkeys(cut_page(seen)))
    wanted = list(dict.fromkeys(map(stem, content_terms(goal))))[:_MOST_TERMS]
    lowered = [f"{' '.join(cut.context)} {cut.text}".casefold() for cut in cuts]
    rough, rarity = [0.0] * len(cuts), {}
    for term in wanted:
        # A dotted name is often written without its module.
        part = term.rpartition(".")[2] if term[0].isalpha() else term
        places = [at for at, text in enumerate(lowered) if part in text]
        rarity[term] = math.log(1 + len(cuts) / (1 + len(places)))
        for at in places:
            rough[at] += rarity[term]
    patterns = wanted_patterns(goal)

    def score(at: int) -> float:
        cut = cuts[at]
        own, nearest = set(stems(cut.text)), set(stems(cut.context[-1] if cut.context else ""))
        above = set(stems(" ".join(cut.context[:-1])))
        shared = sum(
            weight * max(1.3 * (term in nearest), term in own, 0.7 * (term in above))
            for term, weight in rarity.items()
        )
        has_shape = any(pattern.search(cut.text) for pattern in patterns)
        return (shared + 0.3 * rough[at]) * (1 + 0.3 * has_shape) + 1.5 * has_shape - len(cut.text) / 1000

    longlist = heapq.nlargest(_LONGLIST, range(len(cuts)), key=rough.__getitem__)
    # A page often says first what it is about, in words that no question has.
    opening = [at for at, cut in enumerate(cuts[:_LONGLIST]) if cut.context and cut.text.endswith(".")]
    chosen = list(dict.fromkeys([*opening[:_OPENING], *sorted(longlist, key=score, reverse=True)]))
    return [describe(cuts[at]) for at in sorted(chosen[:_SHORTLIST])]


def describe(cut: Cut) -> str:
    return CONTEXT_MARK.join(part.replace(CONTEXT_MARK, " > ") for part in (*cut.context, cut.text))


@register_rule("answer")
def passage_with_most_words(state: Any, question: Question) -> str:
    """The passage that has most of the goal's words, if that is two thirds of them."""
    wanted = set(map(stem, content_terms(state["goal"])))
    options = question.criteria if isinstance(question, Choice) else {}
    shared = {
        name: len(wanted & set(stems(flatten(text)))) for name, text in options.items() if name != NO_PASSAGE
    }
    best = max(shared, key=shared.__getitem__, default=NO_PASSAGE)
    return best if 3 * shared.get(best, 0) >= 2 * len(wanted) else NO_PASSAGE
