"""A step: what was judged, what was done about it, and how that went."""

from dataclasses import dataclass, field

from s1a.report.notes import Note
from s1a.report.records import Fields, Record
from s1a.report.wording import clip, facts, in_words

_MOST_NOTES = 25
_TONES = {"done": "good", "won": "good", "error": "bad", "lost": "bad"}


@dataclass(eq=False)
class Chapter:
    """One task, game or episode. A series has many."""

    title: str = ""
    status: str = ""
    detail: str = ""
    steps: int = 0
    end: Fields = field(default_factory=Fields)
    is_scored: bool = False

    @property
    def tone(self) -> str:
        return "plain" if self.is_scored else tone_of(self.status)


@dataclass(eq=False)
class Step:
    began_ms: float
    chapter: Chapter | None
    ended_ms: float = 0
    number: int = 0
    title: str = ""
    is_action: bool = False
    taken: str = ""
    """The name of the control or option."""
    probability: float | None = None
    acted_ms: float | None = None
    """When the action began."""
    place: str = ""
    error: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    notes_left_out: int = 0
    policies: set[str] = field(default_factory=set)
    decisions: list[int] = field(default_factory=list)
    """Their offsets in the log."""
    screenshot: Fields | None = None

    @property
    def tags(self) -> dict[str, str]:
        """With the tone of each."""
        return {note.tag: note.tone for note in self.notes if note.tag} | (
            {"error": "bad"} if self.error else {}
        )

    @property
    def ms(self) -> float:
        return max(0, self.ended_ms - self.began_ms)

    def add(self, note: Note) -> None:
        if len(self.notes) < _MOST_NOTES or (note.tag and note.tag not in self.tags):
            self.notes.append(note)
        else:
            self.notes_left_out += 1

    def act(self, title: str, taken: str, record: Record) -> None:
        self.title, self.taken, self.is_action = title, taken, True
        self.probability, self.acted_ms = record.number("probability"), record.at_ms


def tone_of(status: str) -> str:
    return _TONES.get(status, "warn")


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
