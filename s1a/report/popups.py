"""Tells which actions cleared a popup. The log does not say so, but the decisions before them do."""

from collections.abc import Set

from s1a.report.judgments import Asked, asked_in
from s1a.report.notes import Note
from s1a.report.records import Record, words_of
from s1a.report.wording import clip, stated

_NOT_POPUPS = ("page", "task")
_BESIDE_CLEARING = {"popup", "popup-button", "captcha", "injection", "tool-gate", "goal-kind"}


class Popups:
    def __init__(self) -> None:
        self._layers: list[Asked] = []
        self._buttons: set[str] = set()

    def see(self, decision: Record) -> None:
        asked = list(asked_in(decision))
        layers = [each for each in asked if each.policy == "popup" and _kind(each)[1] >= 0.1]
        self._layers = [*sorted(layers, key=lambda each: -_kind(each)[1]), *self._layers][:20]
        for button in (each for each in asked if each.policy == "popup-button"):
            self._buttons.add(button.item.text("name"))

    def note(self, action: Record, policies: Set[str]) -> Note | None:
        """`policies` were asked since the last action. Any that picks a move rules a popup out."""
        arguments = action.part("arguments")
        name = arguments.text("element")
        is_button = action.text("tool") == "browser_click" and (
            name in self._buttons or "popup-button" in policies
        )
        if not (self._layers and policies <= _BESIDE_CLEARING):
            return None
        if not is_button and arguments.text("key") != "Escape":
            return None
        layer = next((each for each in self._layers if name and _holds(each, name)), self._layers[0])
        kind, probability = _kind(layer)
        title = f"Popup: {clip(kind, 40)}, {stated(probability)}"
        return Note("popup", "warn", title, clip(layer.item.text("text"), 300))


def _kind(layer: Asked) -> tuple[str, float]:
    kinds = [(name, p) for name, p in layer.chances.items() if name not in _NOT_POPUPS]
    return max(kinds, key=lambda pair: pair[1], default=("", 0))


def _holds(layer: Asked, name: str) -> bool:
    return any(words_of(control).endswith(name[:80]) for control in layer.item.listed("controls"))
