"""The links seen so far, best first, so that a cold path is left for an earlier page's next best."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from s1a.agent.actions import Action, Step
from s1a.agent.side_tracks import is_side_track
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.rails.page import GuardedObservation, Outline
from s1a.runtime.observation import Control

_NO_LINK = "none of these"
_NAME_CHARACTERS = 150
# Servers round to two places, so that most links get exactly 0.
_SMALLEST_PROBABILITY = 1e-4
# In log odds: what a link loses for each weak link that led to it, and for lying on a page already left.
_COLD_PATH_COST = 0.7
_RETURN_COST = 0.3
# Short of a link that plainly names the goal, a site's search is the better way.
_SURE_LOG_ODDS = 5
_NAMING_LOG_ODDS = 8
_MOST_IN_PAGE_LINKS = 15
_LEADS_KEPT = 1000
_MOST_PEEKS = 4


@dataclass(frozen=True)
class Way:
    link: Control
    key: str
    """Equal for two ways to one place."""
    is_in_page: bool
    """A closed menu or a link that only runs a script, which has no address to come back to."""


@dataclass(frozen=True)
class _Lead:
    way: Way
    probability: float
    log_odds: float
    cold_steps: int
    found_at: int
    """The number of the look at which it was seen."""


class Trail:
    def __init__(self, policy: Policy, goal: str) -> None:
        self._next_link, self._goal = policy, goal
        self._tried: set[str] = set()
        self._leads: dict[str, _Lead] = {}
        self._following: _Lead | None = None
        self._looks = 0
        self._menus: list[Way] = []
        self._peeked: set[str] = set()
        self.weak_steps = 0
        """How many links were followed that seemed less likely than "none of these"."""

    @property
    def is_cold(self) -> bool:
        return all(
            lead.log_odds < _SURE_LOG_ODDS for key, lead in self._leads.items() if key not in self._tried
        )

    @property
    def names_goal_ahead(self) -> bool:
        """Whether this page links to one that has the goal for its name, as an index does."""
        return any(
            lead.log_odds >= _NAMING_LOG_ODDS and lead.found_at == self._looks and not lead.way.is_in_page
            for lead in self._leads.values()
        )

    def retry(self, last: Step | None) -> Action | None:
        """A link that was covered or redrawn since it was seen still has the address that was chosen."""
        self._looks += 1
        if last and last.was_refused and self._following and not self._following.way.is_in_page:
            return self._navigate(self._following)
        return None

    async def ways(
        self, page: GuardedObservation, outline: Outline, avoided: frozenset[str]
    ) -> dict[str, Way]:
        """By option name, the page's ways on that have not been tried."""
        url = outline.url
        self._tried.add(_address_key(url))

        def untried(controls: Sequence[Control]) -> list[Control]:
            """Chosen before the guard reads them, since most links of a long page lead nowhere new."""
            links = [c for c in controls if (c.href or _is_closed(c)) and c.ref not in avoided]
            ways = (way for way in _ways_on(links, url) if way.key not in self._tried)
            onward = (way.link for way in ways if not _is_to_heading(way, outline))
            return [link for link in onward if not is_side_track(link, self._goal)]

        return self._by_option_name(_ways_on(await page.links(untried), url))

    def question(self, ways: dict[str, Way], url: str) -> Question:
        page = urlsplit(url)
        site = f"{page.scheme}://{page.netloc}/"
        return self._next_link.question(
            {name: _short_address(way.link.href or "", site) for name, way in ways.items()}
        )

    def add(self, ways: dict[str, Way], answer: ChoiceAnswer) -> None:
        no_link = max(answer.probabilities.get(_NO_LINK, 0), _SMALLEST_PROBABILITY)
        least = self._next_link.threshold("least_odds", answer.backend, 0)
        self._menus = [way for way in ways.values() if _is_site_menu(way.link)]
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
        if len(self._leads) > 2 * _LEADS_KEPT:
            untried = (lead for key, lead in self._leads.items() if key not in self._tried)
            best = heapq.nlargest(_LEADS_KEPT, untried, key=self._worth)
            self._leads = {lead.way.key: lead for lead in best}

    async def peek(self, page: GuardedObservation) -> Action | None:
        """A closed menu's name seldom says what it holds, and opening it costs less than a weak link."""
        if any(lead.log_odds >= 0 for key, lead in self._leads.items() if key not in self._tried):
            return None
        for way in self._menus if len(self._peeked) < _MOST_PEEKS else ():
            menu = way.link
            if menu.name not in self._peeked and page.has(menu.ref) and await page.is_clean(menu.name):
                self._peeked.add(menu.name)
                self._tried.add(way.key)
                self._following = None
                return Action("browser_click", {"target": menu.ref, "element": menu.name})
        return None

    async def follow(self, page: GuardedObservation) -> Action | None:
        while self._leads:
            lead = self._leads.pop(max(self._leads, key=lambda key: self._worth(self._leads[key])))
            link, is_fresh = lead.way.link, lead.found_at == self._looks
            if lead.way.key in self._tried or (lead.way.is_in_page and not page.has(link.ref)):
                continue
            self._tried.add(lead.way.key)
            if not await page.is_clean(link.name, link.href or ""):
                continue
            self._following = lead
            self.weak_steps += lead.log_odds < 0
            if not is_fresh and not lead.way.is_in_page:
                return self._navigate(lead)
            return Action("browser_click", {"target": link.ref, "element": link.name}, lead.probability)
        return None

    def _by_option_name(self, ways: list[Way]) -> dict[str, Way]:
        named: dict[str, Way] = {}
        twins = {_NO_LINK: 1}
        offered: set[tuple[str, str]] = set()
        for way in ways:
            name = way.link.name[:_NAME_CHARACTERS].strip() or "(no name)"
            if (name, way.key) not in offered:
                offered.add((name, way.key))
                twins[name] = twins.get(name, 0) + 1
                named.setdefault(name if twins[name] == 1 else f"{name} ({twins[name]})", way)
        return named

    def _navigate(self, lead: _Lead) -> Action:
        return Action("browser_navigate", {"url": lead.way.link.href}, lead.probability)

    def _worth(self, lead: _Lead) -> float:
        return (
            lead.log_odds - _COLD_PATH_COST * lead.cold_steps - _RETURN_COST * (lead.found_at != self._looks)
        )


def _is_closed(control: Control) -> bool:
    if control.role == "tab":
        return not control.checked
    return control.expanded is False and control.role != "combobox"


def _is_site_menu(control: Control) -> bool:
    return control.expanded is False and _is_closed(control) and control.region in ("banner", "navigation")


def _is_to_heading(way: Way, outline: Outline) -> bool:
    """A link to one of the page's own headings shows nothing new."""
    return way.is_in_page and bool(way.link.href) and way.link.name in outline.headings


def _ways_on(links: list[Control], page_url: str) -> list[Way]:
    here = _address_key(page_url)
    ways = []
    for link in links:
        href = link.href or ""
        if not href or href.startswith("javascript:") or ("#" in href and _address_key(href) == here):
            ways.append(Way(link, f"{here} {link.name} {href}", is_in_page=True))
        elif not href.startswith(("mailto:", "tel:")):
            ways.append(Way(link, _address_key(href), is_in_page=False))
    # A few such links are an application's tabs; many are a table of contents, which shows nothing new.
    if sum(way.is_in_page and bool(way.link.href) for way in ways) > _MOST_IN_PAGE_LINKS:
        return [way for way in ways if not (way.is_in_page and way.link.href)]
    return ways


def _address_key(url: str) -> str:
    """Equal for two addresses of one page. A fragment counts only where it is an application's route."""
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else address


def _short_address(href: str, site: str) -> str:
    return ("/" + href.removeprefix(site) if href.startswith(site) else href)[:_NAME_CHARACTERS]


def long_words(text: str) -> set[str]:
    return {word for word in words(text) if len(word) > 3 or word.isdigit()}


@register_rule("next-link")
def link_sharing_most_words(state: Any, question: Question) -> str:
    wanted = long_words(state["goal"])

    def overlap(name: str) -> float:
        own = long_words(name)
        return 0 if name == _NO_LINK else len(own & wanted) / (len(own) + 1)

    best = max(question.outcomes, key=overlap)
    return best if overlap(best) or _NO_LINK not in question.outcomes else _NO_LINK
