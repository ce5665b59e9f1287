"""Follows a route step by step. The model is asked only about a step whose control code cannot find."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from s1a.agent.actions import Action, Finish, Step
from s1a.agent.brief import Brief
from s1a.agent.challenges import find_spots
from s1a.agent.obstacles import Challenge, Clearance, Obstacles
from s1a.agent.operator import hand_off
from s1a.agent.replay.asking import Adviser, Made
from s1a.agent.replay.changes import Changes
from s1a.agent.replay.entries import arguments_for, is_kept, new_texts, newly_required
from s1a.agent.replay.finishing import Finishing
from s1a.agent.replay.matching import in_its_popup, is_elsewhere, matches
from s1a.agent.replay.plan import Plan
from s1a.agent.replay.repair import Repair
from s1a.agent.replay.route import Leg
from s1a.agent.replay.surroundings import Surroundings, address_of, spot_digest
from s1a.decisions.model import DecisionModel
from s1a.errors import one_line
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Control

_WAITS = (0.2, 1.0)
_MOST_REFUSALS = 3
_AFRESH = "run it afresh with `s1a browse`."
_ANY_GOAL = "Read this page"
_ESCAPE = Action("browser_press_key", {"key": "Escape"})

_Said = Action | Finish | None
"""None is for looking again at where things stand."""


@dataclass(frozen=True)
class Harness:
    """What a replay needs of its run, beyond what any policy does."""

    look_again: Callable[[], Awaitable[GuardedObservation]]
    pass_over: Callable[[Action], None]


class Replaying:
    def __init__(
        self, model: DecisionModel, brief: Brief, plan: Plan, changes: Changes, harness: Harness
    ) -> None:
        self._plan, self._swap, self._legs = plan, plan.swap, plan.route.legs
        self._changes, self._harness = changes, harness
        self._obstacles = Obstacles(model, brief.goal)
        self._without_goal = Obstacles(model, _ANY_GOAL)
        self._adviser = Adviser(model, brief)
        self._finishing = Finishing(plan, brief.goal, self._adviser, changes)
        self._at = 0
        self._pages: dict[int, Surroundings] = {}
        """By step, for the addresses that were links on them."""
        self._put_off: list[int] = []
        """The steps for popups that have not come yet."""
        self._pending: tuple[int, Made, Surroundings] | None = None
        self._clearance: Clearance | None = None
        self._is_clearing = self._is_held_back = False
        self._refusals: Counter[int] = Counter()
        self._waits: Counter[int] = Counter()
        self._last: Step | None = None
        self._verdict: Finish | None = None

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        self._last = last
        await self._show(page)
        if last is None and page.is_error:
            return await self._way_past() or Finish(
                "error", f"The first page answered with HTTP {page.status}; check the address."
            )
        said = self._verdict or await self._take_outcome(last)
        while said is None:
            said = await self._consider()
        return said

    async def _show(self, page: GuardedObservation) -> None:
        self._page, self._around, self._clearance = page, await Surroundings.of(page), None
        await self._finishing.saw(page)

    async def _take_outcome(self, last: Step | None) -> _Said:
        pending, self._pending = self._pending, None
        if pending is None or last is None:
            return None
        at, made, before = pending
        if last.error and not last.was_refused:
            return self._stop(f"failed, and may or may not have taken effect: {last.error}", at)
        if last.error:
            return await self._after_refusal(at, last.error)
        if at in self._put_off:
            self._put_off.remove(at)
            self._changes.came_after_all(at)
        elif at == self._at:
            self._at += 1
        if not (made.leg.is_optional or made.leg.arguments.get("key") == "Escape"):
            self._adviser.made.append(made)
            self._finishing.took(before, made.ref)
        if made.leg.was_kept and not is_kept(self._around, made.ref, last.arguments["text"]):
            return self._stop("left its field with something other than what was typed; check the value.", at)
        return None

    async def _after_refusal(self, at: int, error: str) -> _Said:
        """Nothing was done: the control was covered, or changed under the pointer."""
        if said := await self._way_past():
            return said
        if self._refusals[at] and self._obstacles is not self._without_goal:
            # The first run did without this layer, so it is not the task's, however like the goal it sounds.
            self._obstacles, self._clearance = self._without_goal, None
            if said := await self._way_past():
                return said
        self._refusals[at] += 1
        if self._refusals[at] >= _MOST_REFUSALS:
            stuck = (await self._look_for_obstacles()).stuck
            return Finish("needs_human", stuck) if stuck else self._stop(f"could not be taken: {error}", at)
        floating = {block.region for block in self._around.seen.blocks if block.layer and block.refs}
        if self._refusals[at] == 1 and floating and "dialog" not in floating:
            return _ESCAPE  # suggestions or a calendar may lie over it now
        await self._wait()
        return None

    async def _consider(self) -> _Said:
        leg = self._legs[self._at] if self._at < len(self._legs) else None
        if self._around.seen.dialog:
            return await self._answer_dialog(leg)
        if self._is_clearing and (said := await self._way_past()):
            return said
        for at in self._put_off:
            if not self._refusals[at] and (control := in_its_popup(self._around, self._legs[at], self._swap)):
                return await self._use(at, control)
        if leg is None:
            return await self._finish()
        if any(other.seen_at == self._at for other in self._legs):
            self._pages[self._at] = self._around
        if self._plan.is_a_dead_end(self._at):
            return self._skip("it led nowhere in the first run")
        if leg.is_optional:
            if control := in_its_popup(self._around, leg, self._swap):
                return await self._use(self._at, control)
            self._put_off.append(self._at)
            return self._skip("its popup did not come")
        return await (
            self._on_control(leg) if leg.mark and leg.seen_at is None else self._without_control(leg)
        )

    async def _on_control(self, leg: Leg) -> _Said:
        assert leg.mark is not None
        found = matches(self._around, leg.mark, self._swap)
        if not leg.mark.address and self._is_astray(leg):
            if await self._wait():
                return None
            title = one_line(await self._page.for_caller(self._around.seen.title), 80)
            return await self._way_past() or self._stop(
                f'belongs to another page than "{title}"; if the site wants a login, give --storage-state.'
            )
        if not found and self._plan.is_a_detour(self._at):
            return self._skip("it was only a detour")
        if len(found) == 1 and self._arguments(leg, found[0]) is not None:
            return await self._use(self._at, found[0])
        if leg.tool == "browser_scroll":
            return self._hand_out(self._at, Action(leg.tool, leg.arguments))
        if self._is_held_back and not found:
            self._is_held_back = False
            return self._skip("a person took it")
        if not found and await self._wait():
            return None
        if said := await self._way_past():
            return said
        if len(found) == 1:
            return self._stop(
                f'finds no option "{one_line(new_texts(leg, self._swap)[-1], 60)}"; check the value.'
            )
        return await self._repair(leg, "fits several controls" if found else "was not found")

    def _is_astray(self, leg: Leg) -> bool:
        """The first page is the user's choice, and so is that of a thing which a new value led to."""
        is_first = self._around.seen.url.rstrip("/") == self._plan.url.rstrip("/")
        is_chosen = is_first or self._is_held_back or self._plan.leads_elsewhere(self._at)
        return not is_chosen and is_elsewhere(self._around, leg, self._swap)

    async def _repair(self, leg: Leg, why: str) -> _Said:
        clearance = await self._look_for_obstacles()
        challenge = clearance.challenge
        barred = clearance.popup_refs | (challenge.refs if challenge else frozenset())
        repair = Repair(self._plan, self._at, self._adviser, self._around, barred)
        if repair.candidates and (new := await repair.stand_in(self._page, self._changes.describe(self._at))):
            at, said = self._at, await self._use(self._at, new.control, new.name, new.probability)
            if not isinstance(said, Finish):
                self._changes.repaired(
                    at, why, f'{new.control.role} "{one_line(new.name, 80)}"', new.probability
                )
            return said
        if leg.popup and not repair.candidates and await self._adviser.was_unasked(self._page, leg.popup):
            return self._skip("its popup did not come, which the model judged to be none of the task's")
        if challenge and not challenge.is_answered:
            return hand_off(challenge)
        how = "the model is not sure of another" if repair.candidates else "nothing else can stand for it"
        return self._stop(f"{why}, and {how}; {_AFRESH}")

    async def _use(
        self, at: int, control: Control, name: str = "", probability: float | None = None
    ) -> _Said:
        leg = self._legs[at]
        arguments = self._arguments(leg, control) or {}
        if name or "element" in arguments:
            assert leg.mark is not None
            arguments["element"] = name or self._swap.text(arguments["element"], leg.mark.named_for)
        action = Action(leg.tool, arguments, probability)
        may_send = bool(arguments.get("submit")) or (control.role == "button" and control.expanded is None)
        if not address_of(control) and (challenge := await self._challenge(leg, control, may_send=may_send)):
            if not challenge.is_answered:
                self._is_held_back = True
                return hand_off(challenge)
            if control.ref in challenge.refs:
                return self._skip("a person took it")
        if (leg.checked is not None and control.checked == leg.checked) or (leg.opens and control.expanded):
            self._harness.pass_over(action)
            return self._skip("it was so already", at)
        if empty := newly_required(self._around, leg, control):
            listed = await self._page.for_caller(", ".join(f'"{one_line(one.name, 80)}"' for one in empty))
            return Finish("needs_human", f"The form now needs {listed} too; {_AFRESH}")
        return self._hand_out(at, action)

    async def _challenge(self, leg: Leg, control: Control | None, *, may_send: bool) -> Challenge | None:
        """One that this step would touch or send. What the first run found harmless is not asked about."""
        spots = (spot for spot in find_spots(self._around) if spot_digest(spot) not in leg.spots)
        if not any(may_send or control in spot.controls for spot in spots):
            return None
        challenge = (await self._look_for_obstacles()).challenge
        if challenge is None or control is None or challenge.is_wall or control.ref in challenge.refs:
            return challenge
        return challenge if may_send and challenge.form in (0, control.form) else None

    async def _without_control(self, leg: Leg) -> _Said:
        arguments = dict(leg.arguments)
        if leg.tool == "browser_handle_dialog":
            if arguments.get("accept"):
                return None if await self._wait() else self._skip("the page did not ask this time")
            return self._stop(
                "was to say no, but the page did not ask; the step before may have taken effect."
            )
        if arguments.get("key") == "Escape":
            if len(self._around.layers) < leg.layers:
                return self._skip("there was nothing to close")
        elif leg.tool == "browser_press_key":
            challenge = await self._challenge(leg, None, may_send=True)
            if challenge and not challenge.is_answered:
                return hand_off(challenge)
            if self._around.lineup != leg.lineup or self._changes.has_cleared_before(self._at):
                return self._stop(f"goes by the focus, and the page has changed; {_AFRESH}")
        elif arguments.get("url") and leg.mark and leg.seen_at is not None:
            found = matches(self._pages[leg.seen_at], leg.mark, self._swap)
            if not found and self._plan.is_a_detour(self._at):
                return self._skip("it was only a detour")
            if len(found) != 1 or not await self._page.is_clean(found[0].href or ""):
                return self._stop(f"was not found; {_AFRESH}")
            arguments["url"] = found[0].href
        elif arguments.get("url"):
            arguments["url"] = self._plan.moved(arguments["url"])
        return self._hand_out(self._at, Action(leg.tool, arguments))

    async def _answer_dialog(self, leg: Leg | None) -> _Said:
        assert self._around.seen.dialog is not None
        message = self._around.seen.dialog.message
        is_expected = leg is not None and leg.tool == "browser_handle_dialog"
        if leg and is_expected and (not leg.arguments["accept"] or message == self._swap.text(leg.question)):
            return self._hand_out(self._at, Action(leg.tool, leg.arguments), message)
        asked = one_line(await self._page.for_caller(message[:300]))
        step = await self._page.for_caller(self._changes.describe(self._at)) if is_expected else "none"
        is_yes_or_no = self._around.seen.dialog.kind != "prompt"
        probability = await self._adviser.may_accept(self._page, step) if is_yes_or_no else None
        if probability is None:
            reason = f'The page asked "{asked}", which the first run was not asked; it was declined.'
            self._verdict = Finish("needs_human", reason)
            return Action("browser_handle_dialog", {"accept": False})
        action = Action("browser_handle_dialog", {"accept": True}, probability)
        at = self._at if is_expected else self._at - 1
        self._changes.repaired(at, "met another question", f'accept "{asked}"', probability)
        accepting = Leg(action.tool, dict(action.arguments))
        self._pending = (
            self._at if is_expected else -1,
            Made(accepting, self._page, "", message),
            self._around,
        )
        return action

    async def _finish(self) -> _Said:
        likeness = self._finishing.likeness(self._around)
        if likeness != "same" and await self._wait():
            return None
        if likeness != "same":
            if said := await self._way_past():
                return said
            challenge = (await self._look_for_obstacles()).challenge
            if challenge and not challenge.is_answered and likeness != "says more":
                return hand_off(challenge)
        return await self._finishing.finish(self._page, self._around)

    async def _way_past(self) -> _Said:
        """Clears a popup as a first run would, or leaves a wall to a person."""
        clearance = await self._look_for_obstacles()
        self._is_clearing = clearance.action is not None
        if clearance.challenge and clearance.challenge.is_wall and not clearance.challenge.is_answered:
            return hand_off(clearance.challenge)
        if clearance.action:
            self._changes.cleared(self._at)
        return clearance.action

    async def _look_for_obstacles(self) -> Clearance:
        if self._clearance is None:
            self._clearance = await self._obstacles.look(self._page, self._last)
        return self._clearance

    async def _wait(self) -> bool:
        """Whether it looked again. A first run, being slower, gave the page more time."""
        if self._waits[self._at] >= len(_WAITS):
            return False
        await asyncio.sleep(_WAITS[self._waits[self._at]])
        self._waits[self._at] += 1
        await self._show(await self._harness.look_again())
        return True

    def _arguments(self, leg: Leg, control: Control) -> dict[str, Any] | None:
        return arguments_for(leg, self._swap, self._around, control, self._plan.files)

    def _hand_out(self, at: int, action: Action, text: str = "") -> Action:
        leg, self._is_held_back = self._legs[at], False
        text = text or action.arguments.get("values", [self._plan.text_of(leg)])[-1]
        self._pending = at, Made(leg, self._page, action.arguments.get("target", ""), text), self._around
        return action

    def _skip(self, why: str, at: int | None = None) -> _Said:
        at = self._at if at is None else at
        if at == self._at:
            self._at += 1
        else:
            self._put_off.remove(at)
        self._changes.skipped(at, why)
        return None

    def _stop(self, what: str, at: int | None = None) -> Finish:
        at = self._at if at is None else at
        step = f"Step {at + 1}, {self._changes.describe(at)}," if at >= 0 else "Accepting the page's question"
        return Finish("blocked", f"{step} {what}")
