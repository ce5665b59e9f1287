"""A step: what was judged, what was done about it, and how that went."""

from dataclasses import dataclass, field, replace

from s1a.report.notes import Note
from s1a.report.records import Fields, Record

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
    decide_ms: float = 0
    """From its beginning. What is left before the action went on a screenshot."""
    acted_ms: float | None = None
    """When the action began."""
    place: str = ""
    error: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    notes_left_out: int = 0
    policies: set[str] = field(default_factory=set)
    last_decision: str = ""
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
    def title_without_action(self) -> str:
        """A tool call says more than the gate's verdict on it, which has its tag."""
        flagged = (note.title for note in self.notes if note.tag and "tool-gate" not in self.policies)
        return next(flagged, self.last_decision) or next((note.title for note in self.notes), "Page")

    @property
    def ms(self) -> float:
        return max(0, self.ended_ms - self.began_ms)

    def add(self, note: Note) -> None:
        last = self.notes[-1] if self.notes else None
        if (
            last
            and last.tag == note.tag == "quarantine"
            and (last.quote in note.quote or note.quote in last.quote)
        ):
            # The guard also finds a span where the page cuts it short, as in a control's context.
            self.notes[-1] = replace(max(last, note, key=lambda each: len(each.quote)), times=last.times + 1)
        elif len(self.notes) < _MOST_NOTES or (note.tag and note.tag not in self.tags):
            self.notes.append(note)
        else:
            self.notes_left_out += 1

    def act(self, title: str, taken: str, record: Record) -> None:
        self.title, self.taken, self.is_action = title, taken, True
        self.probability, self.acted_ms = record.number("probability"), record.at_ms
        self.decide_ms = max(0, record.at_ms - self.began_ms)


def tone_of(status: str) -> str:
    return _TONES.get(status, "warn")
