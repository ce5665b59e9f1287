"""From the `pick` policy's answer to a move, and from a move to a tool call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s1a.agent import fields
from s1a.agent.actions import Action
from s1a.agent.moves import Move, icon_of
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.phrases import stems
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Choice, Question

NO_MOVE = "none of these"
_SMALLEST_PROBABILITY = 1e-9
_ODDS_TO_CONFIRM = 2


@dataclass(frozen=True)
class Pick:
    move: Move
    probability: float
    odds: float
    """Against "none of these"."""


def best_move(options: Mapping[str, tuple[Move, Any]], answer: ChoiceAnswer, policy: Policy) -> Pick | None:
    least = policy.threshold("least_probability", answer.backend, 0)
    none = max(answer.probabilities[NO_MOVE], least / 5, _SMALLEST_PROBABILITY)
    picks = [Pick(move, p := answer.probabilities[name], p / none) for name, (move, _) in options.items()]
    picks = [pick for pick in picks if pick.probability >= least]
    picks = [pick for pick in picks if pick.odds >= policy.threshold("least_odds", answer.backend)]
    to_send = policy.threshold("least_odds_to_send", answer.backend)
    picks = [pick for pick in picks if pick.odds >= to_send or not pick.move.submits]
    picks = [pick for pick in picks if pick.move.deed != "accept" or pick.odds >= _ODDS_TO_CONFIRM]
    picks = [pick for pick in picks if pick.odds >= 1 or not _acts_on_one_of_many(pick.move)]
    best = max(picks, key=lambda pick: pick.odds, default=None)
    if best is None or best.move.widget is None or not (best.move.is_entry or best.move.submits):
        return best
    # Many a form takes what was typed only once one of its suggestions has been chosen.
    suggested = [pick for pick in picks if best.move.submits and _is_suggestion(pick.move)]
    if suggested and (first := max(suggested, key=lambda pick: pick.odds)).odds >= min(0.5, best.odds / 2):
        return first
    if best.odds < 2 and best.move.deed == "type" and fields.is_search_box(best.move.widget.control):
        # In doubt, a link that is nearly as likely costs less to try than a search.
        links = (pick for pick in picks if pick.move.widget and pick.move.widget.control.href)
        return max((pick for pick in links if 2 * pick.odds > best.odds), key=lambda p: p.odds, default=best)
    # A form is filled from the top, and sent only when no likely entry is left.
    form = fields.form_of(best.move.widget.control)
    entries = [
        pick
        for pick in picks
        if pick.move.is_entry
        and pick.odds >= min(0.5 if pick.move.deed == "select" else 1, best.odds / 2)
        and pick.move.widget
        and fields.form_of(pick.move.widget.control) == form
    ]
    topmost = [pick for pick in entries if pick.move.widget == entries[0].move.widget]
    return max(topmost, key=lambda pick: pick.odds, default=best)


def _is_suggestion(move: Move) -> bool:
    widget = move.widget
    return bool(widget and widget.is_new and move.deed == "click" and widget.control.role == "option")


def _acts_on_one_of_many(move: Move) -> bool:
    """A row's own button is not pressed on a guess: it may be another thing's "Delete"."""
    widget = move.widget
    return bool(
        widget and widget.control.role == "button" and widget.alike > 1 and widget.control.expanded is None
    )


def action_for(move: Move, files: Sequence[Path], probability: float | None) -> Action:
    tool, arguments = _call(move, files)
    return Action(f"browser_{tool}", arguments, probability)


def _call(move: Move, files: Sequence[Path]) -> tuple[str, dict[str, Any]]:
    if move.widget is None:
        calls: dict[str, tuple[str, dict[str, Any]]] = {
            "scroll": ("scroll", {"direction": "bottom"}),
            "back": ("navigate_back", {}),
            "accept": ("handle_dialog", {"accept": True}),
        }
        return calls[move.deed]
    control = move.widget.control
    target = {"target": control.ref, "element": icon_of(move.widget) or control.name or control.role}
    match move.deed:
        case "type":
            part = {"replacing": move.replaces} if move.replaces else {}
            return "type", target | {"text": fields.as_taken(move.value, move.widget), **part}
        case "enter":  # in this field, wherever the focus has gone since
            return "type", target | {"text": "", "append": True, "submit": True}
        case "append":
            return "type", target | {"text": f"\n{move.value}", "append": True}
        case "select":
            keeps = control.input_type == "select-multiple"
            kept = [text for text in control.options if keeps and f", {text}, " in f", {control.value}, "]
            return "select_option", target | {"values": [*kept, move.option]}
        case "upload":
            path = next((str(path) for path in files if path.name == Path(move.value).name), move.value)
            return "file_upload", target | {"paths": [path]}
    return "click", target


@register_rule("pick")
def move_sharing_most_words(state: Any, question: Question) -> str:
    """Entries before clicks, nothing twice, and a form's button once something is entered."""
    wanted = set(stems(state["goal"]))

    def worth(about: Any) -> float:
        if not isinstance(about, Mapping) or about.get("times done"):
            return 0
        own = set(stems(about.get("value") or about.get("icon") or about.get("name", "")))
        around = len(wanted & set(stems(f"{about.get('row', '')} {about.get('card', '')}")))
        shared = len(own & wanted) / max(1, len(own))
        is_ready = about.get("submits") and about.get("form entries")
        worth: float = shared * (1 + (about["do"] != "click") + around / 10) + 0.9 * bool(is_ready)
        return worth

    options = question.criteria if isinstance(question, Choice) else {}
    best = max(options, key=lambda name: worth(options[name]))
    return best if worth(options[best]) >= 0.5 else NO_MOVE
