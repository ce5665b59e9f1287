"""Does what a goal asks on a site: one move a step, until the goal is met or nothing helps."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import asdict, replace
from typing import Any

from s1a.agent import fields
from s1a.agent.actions import Action, Finish, Step
from s1a.agent.brief import Brief
from s1a.agent.journal import Journal, move_key
from s1a.agent.listing import listing_of
from s1a.agent.moves import Assignment, Move
from s1a.agent.obstacles import Challenge, Clearance
from s1a.agent.picking import Pick, action_for, best_move
from s1a.agent.progress import SemanticState, describe_change, semantic_state
from s1a.agent.trail import Trail
from s1a.agent.values import assign_values, left_over_for
from s1a.agent.view import View, Widget, view_of
from s1a.decisions.answers import Answers, ChoiceAnswer, NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.rails.page import GuardedObservation

_MOST_STALLS = 4
_MOST_DOUBTFUL_MOVES = 4
_MOST_GUESSED_LINKS = 4
_MOST_PLANS = 2


class Operator:
    def __init__(self, model: DecisionModel, brief: Brief) -> None:
        self._model = model
        self._brief = brief
        self._pick, self._goal_met, self._progress = map(model.policies.get, ("pick", "goal-met", "progress"))
        self._journal = Journal(brief.goal, brief.values)
        self._trail = Trail(model.policies.get("next-link"), brief.goal)
        self._assigned: dict[str, Assignment] = {}
        self._assigned_for: Hashable = None
        self._state: SemanticState | None = None
        self._states: set[Hashable] = set()
        self._withdrawn: set[Hashable] = set()
        self._refusals: Counter[Hashable] = Counter()
        self._made: Move | None = None
        """The move whose outcome the next look shows."""
        self._made_key: Hashable = ()
        self._held_back: Move | None = None
        """A form's button, which waits until a person has passed its challenge."""
        self._verdict: Finish | None = None
        self._stalls = self._doubts = self._guesses = self._plans = 0

    async def next(
        self, page: GuardedObservation, last: Step | None, clearance: Clearance, *, downloaded: bool
    ) -> Action | Finish:
        if self._verdict:
            return self._verdict
        if last and last.error and not last.was_refused:
            # Whether it took effect is unknown, so nothing may be built on it, and it is not repeated.
            return Finish("blocked", f"A step failed, and may or may not have taken effect: {last.error}")
        if again := self._trail.retry(last if self._made is None else None):
            return again
        journal, challenge = self._journal, clearance.challenge
        avoided = clearance.popup_refs | (challenge.refs if challenge else frozenset())
        view = await page.read(lambda seen: view_of(seen, journal.all_words, journal.view, avoided))
        held, self._held_back = self._held_back, None
        if (
            held
            and held.widget
            and not page.has(held.widget.control.ref)
            and not journal.shows_form_of(held, view)
        ):
            journal.note(held)  # the person sent the form as well
        was_refused = bool(self._made and last and last.was_refused)
        journal.saw(view, was_refused=was_refused, downloaded=downloaded)
        made, self._made = self._made, None
        if made and was_refused and (escape := self._uncover(made, view)):
            return escape
        change = await self._change(page, None if was_refused else made)
        await self._assign(view)
        options = {
            name: pair for name, pair in journal.options(self._assigned).items() if self._is_open(pair[0])
        }
        answers = await self._ask(options, change)
        if made and change:
            self._weigh_progress(made, answers.of("progress", NoulAnswer))
        pick = best_move(options, answers.of("pick", ChoiceAnswer), self._pick)
        met = answers.of("met", NoulAnswer) if "met" in answers else None
        if met and not page.is_error and self._is_done(met, pick, view):
            return Finish("done", f"The goal is met (p={met.noul:.2f}).", "\n".join(view.news[:3]) or None)
        self._doubts += bool(pick and pick.odds < 1 and str(pick.move) != str(made))
        if pick and self._is_worth_it(pick, met):
            return await self._make(page, view, pick, challenge) or await self.next(
                page, None, clearance, downloaded=False
            )
        return await self._without_a_move(page, view, clearance, met)

    async def _ask(self, options: Mapping[str, tuple[Move, Any]], change: dict[str, Any] | None) -> Answers:
        state = self._journal.state()
        questions = {"pick": self._pick.question({name: facts for name, (_, facts) in options.items()})}
        if self._journal.last or (not self._journal.steps and state["page"].get("fields")):
            questions["met"] = self._goal_met.question()
        if change:
            state["change"], questions["progress"] = change, self._progress.question()
        return await self._model.decide(state, questions)

    async def _assign(self, view: View) -> None:
        refs = frozenset(widget.control.ref for widget in fields.fields_of(view).values())
        if view.confirmation is None and (refs, self._journal.plan) != self._assigned_for:
            self._assigned_for = refs, self._journal.plan
            fresh = await assign_values(self._model, self._journal, self._brief.files)
            # A field that has its value keeps it, though that value is no longer waiting to be used.
            self._assigned = fresh | {ref: one for ref, one in self._assigned.items() if ref in refs}

    async def _change(self, page: GuardedObservation, made: Move | None) -> dict[str, Any] | None:
        before, self._state = self._state, await semantic_state(page)
        seen_before = self._state.key in self._states
        self._states.add(self._state.key)
        if not (before and made and self._judges_progress):
            return None
        self._withdrawn.add((before.key, _identity(made)))
        if made.deed == "back":
            return None
        return await describe_change(page, before, self._state, str(made), seen_before=seen_before)

    @property
    def _judges_progress(self) -> bool:
        return self._progress.threshold("yes", "default") > 0

    def _weigh_progress(self, made: Move, progress: NoulAnswer) -> None:
        if progress.noul >= self._progress.threshold("yes", progress.backend):
            self._stalls = 0
        else:
            self._stalls += 1
            self._withdrawn.add(self._made_key)

    def _is_open(self, move: Move) -> bool:
        identity = _identity(move)
        anywhere = self._journal.view and move_key(move, self._journal.view)
        return not {identity, anywhere, (self._state and self._state.key, identity)} & self._withdrawn

    def _is_done(self, met: NoulAnswer, pick: Pick | None, view: View) -> bool:
        if view.confirmation is not None or met.noul < self._goal_met.threshold("task_done", met.backend):
            return False
        if self._journal.unused_quotations:
            return False
        return pick is None or pick.odds < max(1, met.noul / (1 - met.noul + 1e-6))

    def _is_worth_it(self, pick: Pick, met: NoulAnswer | None) -> bool:
        """A confident move has more patience: ticking off a list may change nothing that shows."""
        if pick.odds >= 1:
            return self._stalls < 2 * _MOST_STALLS
        is_likelier = met is None or pick.odds / (1 + pick.odds) > met.noul
        return is_likelier and self._doubts <= _MOST_DOUBTFUL_MOVES and self._stalls < _MOST_STALLS

    def _is_near(self, met: NoulAnswer | None) -> bool:
        return met is not None and met.noul >= self._goal_met.threshold("near", met.backend)

    def _uncover(self, refused: Move, view: View) -> Action | None:
        """A list or calendar that the last entry opened may lie over the next control."""
        identity = _identity(refused)
        self._refusals[identity] += 1
        if self._refusals[identity] > 1:
            self._withdrawn.add(identity)
        elif not view.dialog_text and any(widget.layer for widget in view.widgets):
            return Action("browser_press_key", {"key": "Escape"})
        return None

    async def _make(
        self, page: GuardedObservation, view: View, pick: Pick, challenge: Challenge | None
    ) -> Action | Finish | None:
        """None if the move was withdrawn, and another must be picked."""
        move = pick.move
        if move.widget and self._journal.may_send(move):
            if empty := fields.missing(view, move.widget.control):
                return await self._supply(page, empty)
            if challenge and not challenge.is_answered and challenge.form in (0, move.widget.control.form):
                self._held_back, self._doubts = move, 0
                return hand_off(challenge)
        # So far, the page's words in it may have had only the guard's quick look.
        own = [move.option, move.widget.control.name if move.widget else ""]
        if not await page.is_clean(*own, move.value * (move.value not in self._journal.all_words)):
            self._withdrawn.add(_identity(move))
            return None
        self._journal.note(move)
        self._made, self._made_key = move, move_key(move, view)
        return action_for(move, self._brief.files, pick.probability)

    async def _supply(self, page: GuardedObservation, empty: list[Widget]) -> Action | Finish:
        names = [await page.for_caller(fields.field_name(widget)) for widget in empty]
        widget, writer = empty[0], self._brief.writer
        spare = await left_over_for(widget, self._model, self._journal)
        if spare and self._is_open(spare) and await page.is_clean(spare.option, spare.value):
            self._withdrawn.add(_identity(spare))
            return self._enter(spare)
        is_written = fields.takes_text(widget.control) and widget.control.input_type not in (
            "password",
            "file",
        )
        if writer and is_written and self._is_open(move := Move("type", widget)):
            self._withdrawn.add(_identity(move))
            if (value := await writer.value(self._brief.goal, names[0])) and "{{" not in value:
                return self._enter(replace(move, value=value))
        listed = ", ".join(f'"{name}"' for name in names)
        return Finish(
            "needs_human",
            f"The form needs a value for {listed}; give it in the goal, or as a named value (--var).",
        )

    def _enter(self, move: Move) -> Action:
        self._made = move
        self._journal.note(move)
        return action_for(move, (), None)

    async def _without_a_move(
        self, page: GuardedObservation, view: View, clearance: Clearance, met: NoulAnswer | None
    ) -> Action | Finish:
        journal = self._journal
        if view.confirmation is not None:
            asked = await page.for_caller(view.confirmation)
            reason = f'The page asked "{asked}", which the goal does not clearly allow; it was declined.'
            self._verdict = Finish("needs_human", reason)
            return Action("browser_handle_dialog", {"accept": False})
        if clearance.challenge and not clearance.challenge.is_answered:
            return hand_off(clearance.challenge)
        if clearance.stuck and self._refusals:
            return Finish("needs_human", clearance.stuck)
        if page.is_error and journal.has_sent:
            return Finish(
                "blocked", f"The form was sent once, and the site answered with HTTP {page.status}."
            )
        begun = [one.control for one in view.widgets if fields.sends(one.control) and journal.has_begun(one)]
        if empty := next(filter(None, (fields.missing(view, sender) for sender in begun)), None):
            return await self._supply(page, empty)
        is_near = self._is_near(met)
        may_leave = (
            not (begun or is_near or journal.has_sent or journal.has_entered) and self._stalls < _MOST_STALLS
        )
        if may_leave and journal.is_in_vain_search and self._is_open(back := Move("back")):
            return await self._make(page, view, Pick(back, 0, 0), None) or Finish(
                "blocked", self._reason(is_near)
            )
        if may_leave and (action := await self._guess_link(page, view, clearance)):
            return action
        if not is_near and await self._take_advice(page):
            return await self.next(page, None, clearance, downloaded=False)
        said = await page.for_caller(" ".join(view.news[:2]))
        return Finish("blocked", self._reason(is_near) + f' The page says: "{said}"' * bool(said))

    async def _guess_link(self, page: GuardedObservation, view: View, clearance: Clearance) -> Action | None:
        """The goal's place may be some way off, behind links that share no word with it."""
        if self._guesses >= _MOST_GUESSED_LINKS:
            return None
        outline = await page.outline()
        # Another record's form must not be taken for the one that is meant.
        listing = await page.read(lambda seen: listing_of(seen, self._brief.goal))
        avoided = clearance.popup_refs | (listing.idle_links if listing else frozenset())
        if ways := await self._trail.ways(page, outline, avoided):
            question = self._trail.question(ways, outline.url)
            answers = await self._model.decide(
                {"goal": self._brief.goal, "page": asdict(outline)}, {"link": question}
            )
            self._trail.add(ways, answers.of("link", ChoiceAnswer))
        action = await self._trail.peek(page)
        self._guesses += action is None
        if action := action or await self._trail.follow(page):
            self._journal.note_detour(
                next((one for one in view.widgets if one.control.ref == action.arguments.get("target")), None)
            )
        return action

    async def _take_advice(self, page: GuardedObservation) -> bool:
        writer, journal = self._brief.writer, self._journal
        if writer is None or self._plans >= _MOST_PLANS:
            return False
        self._plans += 1
        steps = [await page.for_caller(f"{step['do']} {step.get('name', '')}") for step in journal.steps]
        plan = await writer.plan(self._brief.goal, steps, await page.snapshot())
        journal.plan, self._stalls = await page.for_caller(plan or ""), 0
        return bool(journal.plan)

    def _reason(self, is_near: bool) -> str:
        if self._journal.is_form_back and not is_near:
            return "The form was sent once, and seems not to have been accepted."
        if is_near or (self._journal.last and self._journal.last.submits):
            return "Steps were taken, but the goal may not be met; check before running it again."
        if self._stalls >= _MOST_STALLS:
            return f"The last {self._stalls} steps brought the goal no nearer."
        return "Nothing here seems to serve the goal; start nearer, or name the controls to use."


def hand_off(challenge: Challenge) -> Finish:
    reason = (
        f"The page shows {challenge.description}, which only a person may pass; run with --headed to do so."
    )
    return Finish("needs_human", reason, waits_for_person=True)


def _identity(move: Move) -> Hashable:
    return move.deed, move.widget and move.widget.control.ref, move.option, move.value
