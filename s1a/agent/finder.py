"""Reaches a page, or the passage that answers a question, by links and the site's own search."""

from dataclasses import asdict
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from s1a.agent.actions import Action, Finish, Step
from s1a.agent.fields import is_search_box
from s1a.agent.journal import Journal
from s1a.agent.listing import Listing, listing_of
from s1a.agent.passages import NO_PASSAGE, Passage, passages
from s1a.agent.trail import Trail, long_words
from s1a.agent.values import assign_values
from s1a.agent.view import search_results, view_of
from s1a.decisions.answers import Answers, ChoiceAnswer, NoulAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import stems
from s1a.decisions.questions import Question
from s1a.decisions.text import flatten
from s1a.decisions.wording import code_names, content_terms
from s1a.errors import DecisionError
from s1a.rails.page import GuardedObservation, Outline
from s1a.runtime.observation import Control, Observation

_PATIENCE = 12
_PAST_DOUBT = 0.98
_LOOKS_BEFORE_SEARCH = 3
_LOOKS_FOR_A_BETTER_PASSAGE = 4
# Each further page is one more chance of a false yes.
_LOOKS_FOR_A_BETTER_PAGE = 10


class Finder:
    def __init__(self, model: DecisionModel, goal: str, *, wants_page: bool, wants_fact: bool) -> None:
        self._model = model
        self._goal = goal
        self._wants_page, self._wants_fact = wants_page, wants_fact
        self._goal_met, self._answer = model.policies.get("goal-met"), model.policies.get("answer")
        self._trail = Trail(model.policies.get("next-link"), goal)
        self._judged: set[int] = set()
        self._nearest = 0.0, "", 0
        """Of the pages that fell short: the probability, the address, and the look that found it."""
        self._verdict: Finish | None = None
        self._looks = 0
        self._has_searched = False
        self._searched_lists: set[str] = set()
        self._query = ""
        self._likeliest = 0.0, "", 0
        """Of the passages that fell short: the probability, the text, and the look that found the first."""

    async def next(
        self, page: GuardedObservation, last: Step | None, avoided: frozenset[str]
    ) -> Action | Finish:
        if self._verdict:
            return self._verdict
        if again := self._trail.retry(last):
            return again
        listing = await page.read(lambda seen: listing_of(seen, self._goal)) if self._wants_fact else None
        if listing and (action := await self._search_list(page, listing, avoided)):
            return action
        avoided |= listing.idle_links if listing else frozenset()
        first = None
        if self._query:
            result, echoes = await page.read(lambda seen: _first_result(seen, self._query))
            first = result if last and last.tool == "browser_type" and not last.error else None
            avoided |= echoes
        if not page.is_error and (finish := await self._judge(page, avoided)):
            return finish
        self._looks += 1
        if self._has_looked_enough():
            return await self._give_up(page)
        if (
            first
            and self._wants_fact
            and self._trail.is_cold
            and await page.is_clean(first.name, first.href or "")
        ):
            # The site has read the pages, and a link's name says little of what is on one.
            return Action("browser_click", {"target": first.ref, "element": first.name})
        is_lost = self._trail.is_cold and self._looks > (_LOOKS_BEFORE_SEARCH if self._wants_page else 0)
        action = await self._trail.peek(page) if self._wants_page else None
        if action is None and is_lost and not listing:
            action = await self._search(page, avoided)
        if action is None and self._trail.weak_steps < _PATIENCE:
            action = await self._trail.follow(page)
        return action or await self._search(page, avoided) or await self._give_up(page)

    def _has_looked_enough(self) -> bool:
        if self._likeliest[1]:
            return self._looks > self._likeliest[2] + _LOOKS_FOR_A_BETTER_PASSAGE
        return bool(self._nearest[1]) and self._looks > self._nearest[2] + _LOOKS_FOR_A_BETTER_PAGE

    async def _judge(self, page: GuardedObservation, avoided: frozenset[str]) -> Finish | None:
        """One request: is this the page, does it hold the answer, and which of its links lead on?"""
        outline = await page.outline()
        ways = await self._trail.ways(page, outline, avoided)
        offered = await self._passages(page, outline) if self._wants_fact else {}
        on_offer = frozenset([*(way.key for way in ways.values()), *(p.text for p in offered.values())])
        view = hash((outline, on_offer))  # so that a long run does not keep its pages
        if view in self._judged:
            return None
        self._judged.add(view)
        questions = {"met": self._goal_met.question()}
        if ways:
            questions["link"] = self._trail.question(ways, outline.url)
        if offered:
            questions["answer"] = self._answer.question({name: p.description for name, p in offered.items()})
        try:
            answers = await self._model.decide({"goal": self._goal, "page": asdict(outline)}, questions)
        except DecisionError:
            if all(
                self._model.policies.get(q.policy or "").spec.on_failure == "no" for q in questions.values()
            ):
                return None
            raise
        if ways:
            self._trail.add(ways, answers.of("link", ChoiceAnswer))
        if self._query and self._query in unquote_plus(outline.url.partition("?")[2]):
            return None  # a list of results echoes the question, and is no answer to it
        return (self._fact(answers, offered) if offered else None) or self._page(answers, outline)

    async def _passages(self, page: GuardedObservation, outline: Outline) -> dict[str, Passage]:
        """A passage on one function is no answer about another, however alike they sound."""
        named = _names_within_site(self._goal, outline.url)
        names = [name for name in named if name.casefold() not in outline.title.casefold()]
        found = await passages(page, self._goal)
        return {key: one for key, one in found.items() if not names or any(map(one.speaks_of, names))}

    def _fact(self, answers: Answers, offered: dict[str, Passage]) -> Finish | None:
        answer = answers.of("answer", ChoiceAnswer)
        best = max(offered, key=answer.probabilities.__getitem__)
        probability = answer.probabilities[best]
        if probability >= max(self._answer.threshold("near", answer.backend), self._likeliest[0]):
            self._likeliest = probability, offered[best].text, self._likeliest[2] or self._looks + 1
        if answer.choice == NO_PASSAGE or probability < self._answer.threshold("found", answer.backend):
            return None
        return Finish("done", f"This passage answers the question (p={probability:.2f}).", offered[best].text)

    def _page(self, answers: Answers, outline: Outline) -> Finish | None:
        met = answers.of("met", NoulAnswer)
        # A title and an address alone are only a promise.
        is_empty = not outline.headings and not outline.opening
        needed = self._goal_met.threshold("done", met.backend)
        if self._trail.names_goal_ahead:
            needed = max(needed, _PAST_DOUBT)
        if self._wants_page and met.noul >= needed and not is_empty:
            return Finish("done", f"This page meets the goal (p={met.noul:.2f}).", outline.opening or None)
        if met.noul >= self._goal_met.threshold("near", met.backend) and met.noul > self._nearest[0]:
            self._nearest = met.noul, outline.url, self._looks
        return None

    async def _search_list(
        self, page: GuardedObservation, listing: Listing, avoided: frozenset[str]
    ) -> Action | None:
        """A list's box searches that list alone, so each is asked for a thing that it does not show."""
        if listing.has_thing or listing.address in self._searched_lists:
            return None
        self._searched_lists.add(listing.address)
        return await self._type_query(page, {hash(listing.box)}, avoided)

    async def _search(self, page: GuardedObservation, avoided: frozenset[str]) -> Action | None:
        refs = set() if self._has_searched else await page.read(_search_boxes)
        self._has_searched |= bool(refs)
        return await self._type_query(page, refs, avoided) if refs else None

    async def _type_query(
        self, page: GuardedObservation, refs: set[int], avoided: frozenset[str]
    ) -> Action | None:
        journal = Journal(self._goal, {})
        journal.saw(await page.read(lambda seen: view_of(seen, self._goal, None, avoided)))
        for ref, found in (await assign_values(self._model, journal, (), insists=True)).items():
            if hash(ref) in refs and found.value in self._goal:
                self._query = _telling(found.value, self._goal, await page.url())
                arguments = {"target": ref, "element": "the search box", "text": self._query, "submit": True}
                return Action("browser_type", arguments, found.probability)
        return None

    async def _give_up(self, page: GuardedObservation) -> Action | Finish:
        if self._likeliest[1]:
            probability, passage, _ = self._likeliest
            return Finish(
                "blocked", f"This passage may answer the question (p={probability:.2f}); check it.", passage
            )
        if not self._nearest[1] or not await page.is_clean(self._nearest[1]):
            return Finish(
                "blocked",
                "No page seen meets the goal, and no promising link is left; "
                "start nearer, or name the page as the site does.",
            )
        probability, url, _ = self._nearest
        self._verdict = Finish(
            "blocked", f"This page comes nearest, but may not meet the goal (p={probability:.2f}); check it."
        )
        return self._verdict if url == await page.url() else Action("browser_navigate", {"url": url})


def _names_within_site(goal: str, url: str) -> list[str]:
    """The goal's names from code. The site's own name only looks like one."""
    return [name for name in code_names(goal) if name.casefold() not in urlsplit(url).netloc]


def _telling(query: str, goal: str, url: str) -> str:
    """A name from code narrows a search most, and function words alone find nothing."""
    if (names := _names_within_site(goal, url)) and not code_names(query):
        return names[-1]
    return query if content_terms(query) else " ".join(content_terms(goal)) or query


def _first_result(seen: Observation, query: str) -> tuple[Control | None, frozenset[str]]:
    """With the links that only echo the query, such as an offer to create a page of that name."""
    own = stems(query)
    results = search_results(seen, frozenset(own))
    in_prose = {ref for block in seen.blocks if stems(block.text)[: len(own)] != own for ref in block.refs}
    has_query = set(own) <= set(stems(unquote_plus(seen.url.partition("?")[2])))
    named = {c.ref for c in seen.controls if has_query and stems(c.name) == own}
    echoes = named & in_prose if not results else named - set(results)
    return next((c for c in seen.controls if [c.ref] == results[:1]), None), frozenset(echoes)


def _search_boxes(seen: Observation) -> set[int]:
    """A goal that only reads may type into nothing else."""
    boxes = [control for control in seen.controls if is_search_box(control)]
    # One that is in no form may only narrow a menu.
    return {hash(box.ref) for box in [box for box in boxes if box.form] or boxes}


@register_rule("goal-met")
def heading_is_in_goal(state: Any, question: Question) -> str:
    """For a task: something was sent."""
    if state.get("steps") is not None:
        return "true" if state["steps"] and state["steps"][-1].get("submits") else "false"
    page = state["page"]
    own = long_words(flatten(page.get("headings", [])[:1]) or page["title"])
    return "true" if own and 2 * len(own & long_words(state["goal"])) > len(own) else "false"
