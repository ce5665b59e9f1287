"""Follows links to a goal, best first, and returns to an earlier page's link when a path goes cold."""

import math
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlsplit

from s1a.agent.actions import Action, Finish, Step
from s1a.decisions.answers import ChoiceAnswer, NoulAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Question
from s1a.decisions.text import flatten, words
from s1a.errors import DecisionError
from s1a.rails.page import GuardedObservation, Outline
from s1a.runtime.observation import Control

_NO_LINK = "none of these"
_NAME_CHARACTERS = 150
# Servers round to two places, so that most links get exactly 0.
_SMALLEST_PROBABILITY = 1e-4
# In log odds: what a link loses for each weak link that led to it, and for lying on a page already left.
_COLD_PATH_COST = 0.7
_RETURN_COST = 0.3
_PATIENCE = 12
_MOST_IN_PAGE_LINKS = 15


@dataclass(frozen=True)
class _Way:
    link: Control
    key: str
    """Equal for two ways to one place."""
    is_in_page: bool
    """A closed menu or a link that only runs a script, which has no address to come back to."""


@dataclass(frozen=True)
class _Lead:
    way: _Way
    probability: float
    log_odds: float
    cold_steps: int
    found_at: int
    """The number of the look at which it was seen."""


class LinkFollower:
    def __init__(self, model: DecisionModel, goal: str) -> None:
        self._model = model
        self._goal = goal
        self._next_link = model.policies.get("next-link")
        self._goal_met = model.policies.get("goal-met")
        self._tried: set[str] = set()
        self._judged: set[tuple[Outline, frozenset[str]]] = set()
        self._downloads: list[str] = []
        self._leads: dict[str, _Lead] = {}
        self._following: _Lead | None = None
        self._looks = 0
        self._weak_steps = 0
        self._nearest: tuple[float, str] | None = None
        self._verdict: Finish | None = None

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        self._looks += 1
        self._downloads += await page.downloads()
        if self._verdict:
            return self._verdict
        if page.has_dialog:
            return Finish(
                "needs_human", "The page asks for a confirmation, which is not the agent's to give."
            )
        if last is None and page.is_blank:
            return self._blocked("No page is open; start from the address of a web page.")
        if last is None and page.is_error:
            return Finish("error", f"The first page answered with HTTP {page.status}; check the address.")
        if not self._goal:
            return Finish("done", "The address is open.", (await page.outline()).opening or None)
        if last and last.was_refused and self._following and not self._following.way.is_in_page:
            # Covered or redrawn since it was seen; its address is still what was chosen.
            return self._navigate(self._following)
        if not page.is_error and (finish := await self._judge(page)):
            return finish
        return await self._follow_best(page)

    async def _judge(self, page: GuardedObservation) -> Finish | None:
        """One request: is this the page, and which of its links lead on?"""
        outline = await page.outline()
        self._tried.add(_address_key(outline.url))
        ways = _ways_on(await page.links(menus=True), outline.url)
        view = (outline, frozenset(way.key for way in ways))
        if view in self._judged:
            return None
        self._judged.add(view)
        links = self._by_option_name(ways)
        questions = {"met": self._goal_met.question()}
        if links:
            options = {name: _short_address(way.link.href or "", outline.url) for name, way in links.items()}
            questions["link"] = self._next_link.question(options)
        try:
            answers = await self._model.decide({"goal": self._goal, "page": asdict(outline)}, questions)
        except DecisionError:
            if self._goal_met.spec.on_failure == self._next_link.spec.on_failure == "no":
                return None
            raise
        met = answers.of("met", NoulAnswer)
        # A title and an address alone are only a promise.
        is_empty = not outline.headings and not outline.opening
        if met.noul >= self._goal_met.threshold("done", met.backend) and not is_empty:
            return Finish("done", f"This page meets the goal (p={met.noul:.2f}).", outline.opening or None)
        if met.noul >= self._goal_met.threshold("near", met.backend):
            self._nearest = max(self._nearest or (0, ""), (met.noul, outline.url))
        if links:
            self._add_leads(links, answers.of("link", ChoiceAnswer))
        return None

    def _by_option_name(self, ways: list[_Way]) -> dict[str, _Way]:
        named: dict[str, _Way] = {}
        twins = {_NO_LINK: 1}
        offered: set[tuple[str, str]] = set()
        for way in ways:
            name = way.link.name[:_NAME_CHARACTERS].strip() or "(no name)"
            if way.key not in self._tried and (name, way.key) not in offered:
                offered.add((name, way.key))
                twins[name] = twins.get(name, 0) + 1
                named.setdefault(name if twins[name] == 1 else f"{name} ({twins[name]})", way)
        return named

    def _add_leads(self, ways: dict[str, _Way], answer: ChoiceAnswer) -> None:
        no_link = max(answer.probabilities.get(_NO_LINK, 0), _SMALLEST_PROBABILITY)
        least = self._next_link.threshold("least_odds", answer.backend, 0)
        came_by = self._following
        cold_steps = came_by.cold_steps + 1 if came_by and came_by.log_odds < 0 else 0
        for name, way in ways.items():
            probability = answer.probabilities[name]
            if probability == 0 or probability / no_link < least:
                continue
            lead = _Lead(way, probability, math.log(probability / no_link), cold_steps, self._looks)
            known = self._leads.get(way.key)
            if known is None or way.is_in_page or self._worth(lead) > self._worth(known):
                self._leads[way.key] = lead

    async def _follow_best(self, page: GuardedObservation) -> Action | Finish:
        while self._leads and self._weak_steps < _PATIENCE:
            lead = self._leads.pop(max(self._leads, key=lambda key: self._worth(self._leads[key])))
            link, is_fresh = lead.way.link, lead.found_at == self._looks
            if lead.way.key in self._tried or (lead.way.is_in_page and not page.has(link.ref)):
                continue
            self._tried.add(lead.way.key)
            if not await page.is_clean(link.name, link.href or ""):
                continue
            self._following = lead
            self._weak_steps += lead.log_odds < 0
            if not is_fresh and not lead.way.is_in_page:
                return self._navigate(lead)
            return Action("browser_click", {"target": link.ref, "element": link.name}, lead.probability)
        return await self._give_up(page)

    def _blocked(self, reason: str) -> Finish:
        return Finish("blocked", " ".join([reason, *self._downloads]))

    async def _give_up(self, page: GuardedObservation) -> Action | Finish:
        if self._nearest is None or not await page.is_clean(self._nearest[1]):
            return self._blocked(
                "No page seen meets the goal, and no promising link is left; "
                "start nearer, or name the page as the site does. This agent fills no forms.",
            )
        probability, url = self._nearest
        self._verdict = self._blocked(
            f"This page comes nearest, but may not meet the goal (p={probability:.2f}); check it."
        )
        return self._verdict if url == await page.url() else Action("browser_navigate", {"url": url})

    def _navigate(self, lead: _Lead) -> Action:
        return Action("browser_navigate", {"url": lead.way.link.href}, lead.probability)

    def _worth(self, lead: _Lead) -> float:
        return (
            lead.log_odds - _COLD_PATH_COST * lead.cold_steps - _RETURN_COST * (lead.found_at != self._looks)
        )


def _ways_on(links: list[Control], page_url: str) -> list[_Way]:
    here = _address_key(page_url)
    ways = []
    for link in links:
        href = link.href or ""
        if not href or href.startswith("javascript:") or ("#" in href and _address_key(href) == here):
            ways.append(_Way(link, f"{here} {link.name} {href}", is_in_page=True))
        elif not href.startswith(("mailto:", "tel:")):
            ways.append(_Way(link, _address_key(href), is_in_page=False))
    # A few such links are an application's tabs; many are a table of contents, which shows nothing new.
    if sum(way.is_in_page and bool(way.link.href) for way in ways) > _MOST_IN_PAGE_LINKS:
        return [way for way in ways if not (way.is_in_page and way.link.href)]
    return ways


def _address_key(url: str) -> str:
    """Equal for two addresses of one page. A fragment counts only where it is an application's route."""
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else address


def _short_address(href: str, page_url: str) -> str:
    page = urlsplit(page_url)
    site = f"{page.scheme}://{page.netloc}/"
    return ("/" + href.removeprefix(site) if href.startswith(site) else href)[:_NAME_CHARACTERS]


def _long_words(text: str) -> set[str]:
    return {word for word in words(text) if len(word) > 3 or word.isdigit()}


@register_rule("next-link")
def link_sharing_most_words(state: Any, question: Question) -> str:
    wanted = _long_words(state["goal"])

    def overlap(name: str) -> float:
        own = _long_words(name)
        return 0 if name == _NO_LINK else len(own & wanted) / (len(own) + 1)

    best = max(question.outcomes, key=overlap)
    return best if overlap(best) or _NO_LINK not in question.outcomes else _NO_LINK


@register_rule("goal-met")
def heading_is_in_goal(state: Any, question: Question) -> str:
    page = state["page"]
    own = _long_words(flatten(page.get("headings", [])[:1]) or page["title"])
    return "true" if own and 2 * len(own & _long_words(state["goal"])) > len(own) else "false"
