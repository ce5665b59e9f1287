"""What happened beside a step's action, in words: quarantines, verdicts, escalations and the unknown."""

from dataclasses import dataclass, field

from s1a.report.records import Fields, Record
from s1a.report.wording import clip, facts, in_words, stated

_QUOTED_CHARACTERS = 4000
_GATE_TITLES = {"allow": "allowed", "ask": "asked about", "deny": "denied"}


@dataclass(frozen=True)
class Note:
    tag: str
    """A word for the list of steps; empty for what is routine."""
    tone: str
    """`bad`, `warn`, `good` or `plain`."""
    title: str
    quote: str = ""
    """Words that are not ours."""
    facts: list[tuple[str, str]] = field(default_factory=list)
    times: int = 1


def note_of(record: Record) -> Note:
    match record.event:
        case "quarantine":
            probability = record.number("probability")
            why = "the guard could not judge it" if probability is None else stated(probability)
            reason = record.text("reason")
            rest = facts({"reason": reason * (reason != "injection"), "source": record.text("source")})
            return Note("quarantine", "bad", f"Quarantined: {why}", _quote(record, "text"), rest)
        case "verdict":
            return _verdict(record)
        case "hand_off":
            return Note("hand-off", "warn", "Left to a person", _quote(record, "reason"))
        case "answer" | "reply":
            said = "approved" if record.raw.get("approved") else "did not approve"
            return Note("person", "plain", f"A person {said}", _quote(record, "feedback"), _rest(record))
        case "fallback":
            return Note("fallback", "warn", "The rule decided instead", facts=_rest(record))
        case "unjudged":
            return Note("unjudged", "warn", "This turn could not be judged", facts=_rest(record))
        case "webhook" if not record.raw.get("delivered"):
            return Note("webhook", "bad", "The webhook was not reached", facts=_rest(record))
        case "repair":
            return Note("repair", "warn", "The page had changed, so the model was asked", facts=_rest(record))
        case "skip":
            return Note("skip", "warn", "A recorded step was skipped", facts=_rest(record))
        case "not_saved":
            title = f"The {clip(record.text('what'), 40)} could not be saved"
            return Note("", "warn", title, _quote(record, "reason"))
        case "chat":
            return Note("", "plain", "The chat model wrote", _quote(record, "content"), _rest(record))
    return Note(
        "", "plain", clip(in_words(record.event), 60).capitalize() or "Event", facts=facts(record.own)
    )


def _verdict(record: Record) -> Note:
    policy, action = clip(record.text("policy"), 60), clip(record.text("action"), 60)
    shadow = " (shadow mode: not acted on)" if record.raw.get("acted") is False else ""
    if escalation := record.part("escalation"):
        shown = facts({name: escalation.raw.get(name) for name in ("reason", "goal", "tool", "action")})
        title = f"Escalated as {clip(escalation.text('level'), 40)}{shadow}"
        return Note("escalation", "bad", title, _quote(escalation, "detail"), shown)
    rest = facts(record.without("event", "at_ms", "policy", "action", "acted"))
    if policy == "tool-gate" and action in _GATE_TITLES:
        tone = {"allow": "good", "ask": "warn", "deny": "bad"}[action]
        title = f"The gate {_GATE_TITLES[action]} {clip(record.text('tool'), 60) or 'this action'}{shadow}"
        rest = [fact for fact in rest if fact[0] not in ("tool", "reason")]
        return Note("" if action == "allow" else "gate", tone, title, _quote(record, "reason"), rest)
    return Note("", "plain", f"{policy}: {in_words(action)}{shadow}", facts=rest)


def _quote(fields: Fields, name: str) -> str:
    return clip(fields.text(name), _QUOTED_CHARACTERS)


def _rest(record: Record) -> list[tuple[str, str]]:
    return facts(record.without("event", "at_ms", "approved", "feedback", "content", "usage", "id"))
