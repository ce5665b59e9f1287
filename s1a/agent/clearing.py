"""The order in which a popup's controls are tried: the most private way out comes first."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from s1a.agent.layout import TOGGLES
from s1a.runtime.observation import Control

OPEN_SETTINGS = "open the cookie settings"
_MOST_SECTIONS = 6


@dataclass(frozen=True)
class Move:
    purpose: str
    """In our own words, for the log and the user."""
    control: Control | None = None
    """None stands for the Escape key."""
    probability: float | None = None


@dataclass(frozen=True)
class Buttons:
    """A popup's controls, with what the `popup-button` policy says that each does."""

    controls: Sequence[Control]
    effects: Mapping[str, Mapping[str, float]]
    least: float
    most_accept: float
    lead: float

    def refuses(self, control: Control) -> bool:
        """Nearly every banner can be accepted. If no other control does that, this one may be misread."""
        others = (other for other in self.pressable() if other is not control)
        has_yes = any(self.share(other, "accept", "acknowledge", "save") >= self.least for other in others)
        lead = self.share(control, "reject") - self.share(control, "accept")
        return lead >= (self.lead if has_yes else 1 - self.most_accept)

    def share(self, control: Control, *effects: str) -> float:
        return sum(self.effects.get(control.ref, {}).get(effect, 0) for effect in effects)

    def pressable(self) -> list[Control]:
        return [c for c in self.controls if c.ref in self.effects and c.role not in (*TOGGLES, "radio")]

    def moves(self, purpose: str, *effects: str) -> list[Move]:
        """Those that have one of the effects, likeliest first, less any that might accept."""
        found = [
            Move(purpose, control, self.share(control, *effects))
            for control in self.pressable()
            if self.share(control, *effects) >= self.least
            and ({"accept", "save"} & {*effects} or self.share(control, "accept") <= self.most_accept)
        ]
        return sorted(found, key=lambda move: -(move.probability or 0))


def ways_out(kind: str, buttons: Buttons, *, is_dialog: bool, tried: Set[str]) -> Iterator[Move]:
    close = buttons.moves("close the popup", "close")
    okay = buttons.moves("acknowledge the notice", "acknowledge", "close")
    if kind == "consent":
        yield from _refusals(buttons, tried)
        yield from close
    elif kind == "stay-prompt":
        yield from close
        yield from buttons.moves("stay on the page", "accept", "acknowledge", "close")
    elif kind == "prompt":
        yield from close
    else:
        yield from (move for move in close if (move.probability or 0) >= 1 - buttons.most_accept)
        yield from buttons.moves("decline the popup", "reject", "close")
        yield from _lesser_of_two(buttons)
    # Beside any other choice, OK is a yes.
    on_page = [c for c in buttons.controls if not c.href or c.ref in buttons.effects]
    others = [control for control in on_page if buttons.share(control, "close") < buttons.least]
    has_choice = len(others) > 1 or buttons.moves("", "reject", "settings")
    if kind in ("consent", "promotion") and not has_choice:
        yield from okay
    if is_dialog:
        yield Move("close the popup")


def _lesser_of_two(buttons: Buttons) -> Iterator[Move]:
    """Of an offer's two buttons one says no, so it is enough that one is far likelier to than the other."""
    pair = sorted(buttons.pressable(), key=lambda control: buttons.share(control, "reject", "close"))
    if len(pair) == 2:
        yes, no = (buttons.share(control, "reject", "close") for control in pair)
        if no >= max(buttons.least / 2, 3 * yes) and no > buttons.share(pair[1], "accept"):
            yield Move("decline the popup", pair[1], no)


def _refusals(buttons: Buttons, tried: Set[str]) -> Iterator[Move]:
    for move in buttons.moves("reject optional cookies", "reject"):
        # A section named "Necessary cookies" reads like a refusal, and is none.
        if (control := move.control) and control.expanded is None and control.role != "tab":
            yield from [move] if buttons.refuses(control) else []
    toggles = [c for c in buttons.controls if c.role in TOGGLES and not c.disabled]
    radios = [c for c in buttons.controls if c.role == "radio" and not c.disabled]
    ticked = [c for c in toggles if c.checked and buttons.share(c, "reject") < 1 - buttons.most_accept]
    refusing = [c for c in radios if not c.checked and buttons.share(c, "reject") >= buttons.least]
    saves = buttons.moves("save the private choice", "save")[:1]
    if not saves and (toggles or radios):
        saves = buttons.moves("save the private choice", "acknowledge")[:1]
    if saves:
        yield from (Move("turn off an optional purpose", control) for control in [*ticked, *refusing])
        sections = [
            control
            for control in buttons.controls
            if (control.role == "tab" and not control.checked) or (control.expanded is False and not toggles)
        ]
        yield from (Move("look for more purposes", control) for control in sections[:_MOST_SECTIONS])
    # What would not turn off, or was never shown, must not be saved.
    is_on = refusing or any(buttons.share(control, "reject") < buttons.least for control in ticked)
    # A control that either rejects or opens the settings is safe, whichever it is.
    either = buttons.moves(OPEN_SETTINGS, "settings", "reject")
    settings = buttons.moves(OPEN_SETTINGS, "settings") or ([] if toggles else either)
    is_hidden = not toggles and not radios and any(m.control and m.control.ref not in tried for m in settings)
    if not is_on and not is_hidden:
        yield from saves
    yield from settings[:2]
    if not settings and not toggles and buttons.moves("", "accept", "acknowledge"):
        # Beside the button that accepts, a "Read more" that stays on the page mostly opens the settings.
        yield from [m for m in buttons.moves(OPEN_SETTINGS, "other") if m.control and m.control.href][:1]
