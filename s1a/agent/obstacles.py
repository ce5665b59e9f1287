"""What stands in the way: popups, which the agent clears, and challenges, which it leaves alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from s1a.agent.actions import Action, Step
from s1a.agent.challenges import Challenge, Spot, challenge_of, find_spots
from s1a.agent.clearing import OPEN_SETTINGS, Buttons, Move, ways_out
from s1a.agent.layout import Layout
from s1a.agent.popups import Layer, edge_blocks, find_layers, label_of
from s1a.decisions.answers import Answer
from s1a.decisions.items import about
from s1a.decisions.model import DecisionModel
from s1a.errors import DecisionError
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Control, Observation

__all__ = ["Challenge", "Clearance", "Obstacles"]

_MOST_BUTTONS = 60
_MOST_MOVES_ON_A_PAGE = 24
_MOST_REPEATS = 2
_STUCK = {
    "consent": "A consent banner offers no way out but to accept tracking or to pay.",
    "promotion": "A promotion could not be closed without taking it up.",
    "wall": "The site asks to sign up, log in or pay, and offers no way past.",
    "exit-prompt": "The page asks to leave it, and offers no way to stay.",
    "stay-prompt": "A prompt about the session could not be closed.",
    "prompt": "The page asks whether to stay or leave, and it is unclear which answer stays.",
}


@dataclass(frozen=True)
class Clearance:
    action: Action | None = None
    """The next step in clearing a popup. Perform it, then look again."""
    challenge: Challenge | None = None
    popup_refs: frozenset[str] = frozenset()
    """The controls of popups that are not the task's, also of those that could not be cleared."""
    stuck: str | None = None
    """In our own words, why a popup stays. It need not be in the way: a bar leaves the page usable."""


@dataclass(frozen=True)
class _Ask:
    policy: str
    key: int
    state: Mapping[str, Any]


@dataclass
class _Pending:
    """The move that was last handed out."""

    action: Action
    move: Move
    content: int
    repeat: tuple[int, int, str]


@dataclass
class _Sight:
    """One look. Its text is raw, and reaches a model only through `Obstacles._judge`."""

    layout: Layout
    layers: list[tuple[Layer, _Ask]] = field(default_factory=list)
    spots: list[tuple[Spot, _Ask]] = field(default_factory=list)

    @property
    def address(self) -> str:
        return self.layout.seen.url.partition("#")[0]


class Obstacles:
    """Serves one run."""

    def __init__(self, model: DecisionModel, goal: str) -> None:
        self._model = model
        self._goal = goal
        self._answers: dict[int, Answer | None] = {}
        self._clicks: dict[str, str] = {}
        """By ref, the click after which a layer's control first showed."""
        self._settled: dict[str, str] = {}
        """By ref, the kind of a layer that keeps it however its content changes."""
        self._anchors: set[str] = set()
        self._edge_refs: set[str] = set()
        self._known_refs: set[str] = set()
        """Those of the layers at the last look."""
        self._address = ""
        self._pending: _Pending | None = None
        self._tried: set[str] = set()
        self._covered: set[int] = set()
        self._repeats: Counter[tuple[int, int, str]] = Counter()
        self._moves: Counter[str] = Counter()

    async def look(self, page: GuardedObservation, last: Step | None) -> Clearance:
        if page.has_dialog:
            return Clearance()
        own = self._note_outcome(last)
        sights: list[_Sight] = []
        await page.read(lambda seen: sights.append(self._survey(seen, None if own else last)))
        sight = sights[0]
        await self._judge(page, [ask for _, ask in [*sight.layers, *sight.spots]])
        opened_settings = own is not None and own.purpose == OPEN_SETTINGS
        popups = [
            (layer, kind)
            for layer, ask in sight.layers
            if (kind := self._kind(layer, ask, opened_settings)) in _STUCK and layer.can_be(kind)
        ]
        self._edge_refs = _edge_refs(sight.layout)
        self._known_refs = {ref for layer, _ in sight.layers for ref in layer.refs}
        # A dialog that is shown again, with the same controls, may be there for another reason.
        self._clicks = {ref: click for ref, click in self._clicks.items() if ref in self._known_refs}
        self._settled = {ref: kind for ref, kind in self._settled.items() if ref in self._known_refs}
        challenge, popups = self._challenge(sight, popups)
        refs = frozenset(ref for layer, _ in popups for ref in layer.refs)
        # A popup that went away may come back, and is then tried afresh.
        self._tried &= refs | {_escape(layer) for layer, _ in popups}
        off_limits = {
            c.ref for spot, ask in sight.spots if self._is_challenge(spot, ask) for c in spot.controls
        }
        for layer, kind in sorted(popups, key=lambda popup: popup[0].content in self._covered):
            if action := await self._clear(page, sight, layer, kind, off_limits):
                return Clearance(action, challenge, refs)
        stuck = next((_STUCK[kind] for layer, kind in popups if layer.place != "in the page"), None)
        return Clearance(None, challenge, refs, stuck)

    def _note_outcome(self, last: Step | None) -> Move | None:
        """The move that `last` carried out, if it was one of ours."""
        pending, self._pending = self._pending, None
        if not (pending and last and last.tool == pending.action.tool):
            return None
        control = pending.move.control
        if control and last.arguments.get("target") != control.ref:
            return None
        if last.was_refused and control and pending.content not in self._covered:
            # Another popup may lie over this one: that goes first, and this control gets one more try.
            self._covered.add(pending.content)
            self._tried.discard(control.ref)
            self._repeats[pending.repeat] -= 1
        return pending.move

    def _survey(self, seen: Observation, last: Step | None) -> _Sight:
        layout = Layout(seen)
        sight = _Sight(layout)
        edge_refs = _edge_refs(layout)
        is_same_page = sight.address == self._address or not edge_refs.isdisjoint(self._edge_refs)
        self._address = sight.address
        click = _clicked(last) if is_same_page else ""
        is_added = not edge_refs.isdisjoint(self._edge_refs)
        new_refs = (edge_refs - self._edge_refs) | (edge_refs & self._clicks.keys()) if is_added else set()
        for layer in find_layers(layout, new_refs):
            after = next((self._clicks[c.ref] for c in layer.controls if c.ref in self._clicks), click)
            self._clicks.update(dict.fromkeys(layer.refs, after))
            sight.layers.append((layer, _Ask("popup", hash((layer.content, after)), layer.state(after))))
        sight.spots = [(spot, _ask("captcha", spot.state)) for spot in find_spots(layout)]
        return sight

    async def _judge(self, page: GuardedObservation, asks: list[_Ask]) -> None:
        """One request for all that has no answer yet."""
        new = {ask.key: ask for ask in asks if ask.key not in self._answers}
        if not new:
            return
        policies = {f"i{at}": self._model.policies.get(ask.policy) for at, ask in enumerate(new.values())}
        states = await page.read(lambda _: [list(ask.state.values()) for ask in new.values()])
        items = {
            name: dict(zip(ask.state, values, strict=True))
            for name, ask, values in zip(policies, new.values(), states, strict=True)
        }
        questions = {name: about(name, policy.question()) for name, policy in policies.items()}
        try:
            answers = await self._model.decide({"goal": self._goal, "items": items}, questions)
        except DecisionError:
            if any(policy.spec.on_failure != "no" for policy in policies.values()):
                raise
            self._answers.update(dict.fromkeys(new))
        else:
            self._answers.update({key: answers[name] for key, name in zip(new, questions, strict=True)})

    def _kind(self, layer: Layer, ask: _Ask, opened_settings: bool) -> str:
        if kind := next((self._settled[c.ref] for c in layer.controls if c.ref in self._settled), None):
            return kind
        if (answer := self._answers[ask.key]) is None:
            return "page"
        shares = answer.probabilities
        kind = max(_STUCK, key=lambda name: shares.get(name, 0))
        least = self._model.policies.get("popup").threshold("clear", answer.backend)
        # What lies in the page's flow may just be content that a click revealed, so one kind must be clear.
        kinds = [kind] if layer.place == "in the page" else _STUCK
        if sum(shares.get(name, 0) for name in kinds) < least:
            kind = "task" if shares.get("task", 0) > shares.get("page", 0) else "page"
        if opened_settings and not layer.refs <= self._known_refs:
            kind = "consent"
        # Yes and no swap meanings between these two, so a doubt leaves only the ways that mean neither.
        if "prompt" in kind and 4 * min(shares["exit-prompt"], shares["stay-prompt"]) > shares[kind]:
            kind = "prompt"
        if kind in ("task", "consent"):
            self._settled.update(dict.fromkeys(layer.refs, kind))
        return kind

    def _is_challenge(self, spot: Spot, ask: _Ask) -> bool:
        answer = self._answers[ask.key]
        policy = self._model.policies.get("captcha")
        if answer and answer.probabilities["true"] >= policy.threshold("challenge", answer.backend):
            self._anchors.update(filter(None, [spot.anchor]))
            return True
        return spot.anchor in self._anchors

    def _challenge(
        self, sight: _Sight, popups: list[tuple[Layer, str]]
    ) -> tuple[Challenge | None, list[tuple[Layer, str]]]:
        """A layer that is a challenge is not closed, and a challenge on a promotion's form goes with it."""
        spots = [spot for spot, ask in sight.spots if self._is_challenge(spot, ask)]
        kept = []
        for layer, kind in popups:
            inside = [s for s in spots if s.state["part"] != "page" and s.blocks.start in layer.blocks]
            if not inside or not challenge_of(sight.layout, inside).is_wall:
                spots = [spot for spot in spots if spot not in inside]
                kept.append((layer, kind))
        return challenge_of(sight.layout, spots) if spots else None, kept

    async def _clear(
        self, page: GuardedObservation, sight: _Sight, layer: Layer, kind: str, off_limits: set[str]
    ) -> Action | None:
        if self._moves[sight.address] >= _MOST_MOVES_ON_A_PAGE:
            return None
        controls = [control for control in layer.controls if control.ref not in off_limits]
        usable = [control for control in controls if _can_clear(control, sight.address)]
        if len(usable) > _MOST_BUTTONS:
            usable = usable[: _MOST_BUTTONS // 2] + usable[-_MOST_BUTTONS // 2 :]
        asks = {control.ref: _ask("popup-button", _button_state(control)) for control in usable}
        await self._judge(page, list(asks.values()))
        answers = {ref: answer for ref, ask in asks.items() if (answer := self._answers[ask.key])}
        backend = next((answer.backend for answer in answers.values()), "default")
        policy = self._model.policies.get("popup-button")
        buttons = Buttons(
            controls,
            {ref: answer.probabilities for ref, answer in answers.items()},
            policy.threshold("press", backend),
            policy.threshold("most_accept", backend),
            policy.threshold("lead", backend),
        )
        for move in ways_out(kind, buttons, is_dialog=layer.place != "in the page", tried=self._tried):
            control = move.control
            name = control.ref if control else _escape(layer)
            # A page that redraws its popup gives each control a new ref.
            twin = [c.name for c in controls[: controls.index(control)]].count(control.name) if control else 0
            repeat = (hash(sight.address), layer.content, f"{control.name} {twin}" if control else "")
            if name in self._tried or self._repeats[repeat] >= _MOST_REPEATS:
                continue
            self._tried.add(name)
            self._repeats[repeat] += 1
            self._moves[sight.address] += 1
            action = Action("browser_press_key", {"key": "Escape"})
            if control:
                element = label_of(control) or move.purpose
                arguments = {"target": name, "element": element}
                action = Action("browser_click", arguments, move.probability, clears_popup=True)
            self._pending = _Pending(action, move, layer.content, repeat)
            return action
        return None


def _ask(policy: str, state: Mapping[str, Any]) -> _Ask:
    return _Ask(policy, hash((policy, *state.items())), state)


def _escape(layer: Layer) -> str:
    return f"escape {layer.content}"


def _edge_refs(layout: Layout) -> set[str]:
    return {ref for at in edge_blocks(layout) for ref in layout.seen.blocks[at].refs}


def _clicked(last: Step | None) -> str:
    if last is None or last.error:
        return ""
    if last.tool == "browser_click":
        return str(last.arguments.get("element") or "a button")[:100]
    return "Enter" if last.arguments.get("submit") or last.arguments.get("key") == "Enter" else ""


def _button_state(control: Control) -> dict[str, str]:
    return {"name": label_of(control), "role": control.role, "icon": control.hint}


def _can_clear(control: Control, address: str) -> bool:
    """A link to another page would lose this one."""
    href = control.href or "javascript:"
    stays = href.startswith("javascript:") or href.split("#")[0].split("?")[0] == address.split("?")[0]
    return stays and not control.disabled and control.role not in ("textbox", "searchbox", "combobox")
