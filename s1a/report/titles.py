"""A step in a line."""

from s1a.report.judgments import asked_in, outcome_name
from s1a.report.records import Record
from s1a.report.wording import clip, facts, in_words, stated


def decision_title(decision: Record) -> str:
    """A yes or no is given as its probability, since the threshold is not in the log."""
    asked = next(asked_in(decision), None)
    if asked is None or not asked.chances:
        return "No answer"
    if asked.policy == "injection":
        return "The guard read a text"
    if call := facts(decision.part("state").part("arguments").raw, 100):
        return f"{clip(decision.part('state').text('tool'), 60)}: {call[0][1]}"
    name = outcome_name(asked.likeliest[0], asked.question.listed("criteria"))
    said = stated(asked.chances["true"]) if asked.chances.keys() == {"true", "false"} else name
    return f"{clip(asked.wording if asked.policy == 'question' else asked.policy, 100)} → {said}"


def action_title(action: Record) -> str:
    arguments, verb = action.part("arguments"), action.text("tool").removeprefix("browser_")
    control = _quoted(arguments.text("element") or arguments.text("target"))
    match verb:
        case "navigate":
            return f"Open {clip(arguments.text('url'), 120)}"
        case "navigate_back":
            return "Go back"
        case "type" if arguments.raw.get("submit") and not arguments.text("text"):
            return f"Press Enter in {control}"
        case "type":
            return f"Type {_quoted(arguments.text('text'))} in {control}"
        case "select_option":
            return f"Select {_quoted(', '.join(map(str, arguments.listed('values'))))} in {control}"
        case "file_upload":
            return f"Upload to {control}"
        case "handle_dialog":
            return "Accept the dialog" if arguments.raw.get("accept") else "Decline the dialog"
        case "click":
            return f"Click {control}"
        case "press_key":
            return f"Press {clip(arguments.text('key'), 40)}"
    first = next((value for _, value in facts(arguments.raw, 60)), "")
    return f"{clip(in_words(verb), 40).capitalize() or 'Act'} {first}".strip()


def _quoted(text: str) -> str:
    return f"“{clip(text, 80)}”"
