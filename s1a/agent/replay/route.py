"""What a finished run leaves in its log so that it can be repeated: the `route` event."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Place: TypeAlias = Literal["near", "above", "heading", "dialog", "page"] | int
"""Its row or card; the lines just before it; its section's heading; its dialog's text; the page's heading;
or, by number, a column of its table row."""
Fact: TypeAlias = tuple[Place, str]


@dataclass(frozen=True)
class Clue:
    """Words around a control that the goal or a value names. No control without them is ever used."""

    place: Place
    text: str
    before: str
    after: str
    """What stood on each side, so that "Kestrel" is not found in "Kestrel Air". Empty at a cell's edge."""
    value: str = ""
    """The name of the value that `text` was."""
    column: int | None = None
    """Where in a table row that value stood. Another order's quantity may equal this one's number."""


@dataclass(frozen=True)
class Mark:
    """How a control is known again. It holds no id, selector or position."""

    role: str
    name: str
    area: str = ""
    """Its landmark, such as `navigation`, or `layer` for what floats over the page."""
    icon: str = ""
    """For a control with no words of its own, those of its markup."""
    input_type: str = ""
    address: str = ""
    """A link's path."""
    named_for: list[str] = field(default_factory=list)
    """The values that are its name, or part of it."""
    twins: int = 0
    reach: int = 1
    """The blocks in the row or card that `near` stands for."""
    clues: list[Clue] = field(default_factory=list)
    context: list[Fact] = field(default_factory=list)
    needs_context: bool = False
    """The clues alone did not single it out."""
    telling: list[str] = field(default_factory=list)
    """The words in its context that no twin had."""
    is_suggestion: bool = False
    found_by: list[str] = field(default_factory=list)
    """For a search result or a suggestion, the values that were typed to get it."""


@dataclass(frozen=True)
class Entry:
    """Which values one typed, chosen or uploaded text came from."""

    values: list[str] = field(default_factory=list)
    is_whole: bool = False
    """The text is the value, in the form that its field takes. Several names then had that same value."""


@dataclass(frozen=True)
class Leg:
    """One step."""

    tool: str
    arguments: dict[str, Any]
    mark: Mark | None = None
    page: list[str] = field(default_factory=list)
    """The path, title and heading of the page that the control was on."""
    entries: list[Entry] = field(default_factory=list)
    """One for each of `entered_texts`."""
    was_kept: bool = False
    """The field held the text afterwards."""
    checked: bool | None = None
    """The state that a tick box was left in."""
    opens: bool = False
    """It opened a closed menu or section."""
    seen_at: int | None = None
    """For an address that was a link's: the step on whose page that link stood."""
    question: str = ""
    """A native dialog's message."""
    popup: dict[str, Any] | None = None
    """The layer that held the control, as the `popup` policy is asked about one."""
    is_optional: bool = False
    """It only closed a popup that came unasked."""
    layers: int = 0
    lineup: int = 0
    """For a key, a digest of the page's controls in order."""
    bystanders: list[int] = field(default_factory=list)
    """Digests of the controls around it, which were there and were not meant."""
    spots: list[int] = field(default_factory=list)
    """Digests of what could have been a CAPTCHA, and was judged not to be in this step's way."""


@dataclass(frozen=True)
class Ending:
    url: str
    title: str
    heading: str
    is_error: bool
    acts: bool
    """The last step did more than open a page, so what the site said to it counts."""
    news: list[str]
    lost_control: bool
    """The last control was gone afterwards."""
    invalid_fields: int
    downloads: int
    text: int
    """A digest of the page's own text."""
    answer: str | None
    answer_is: Literal["fact", "page", "unknown"]
    """A fact must be read afresh. `unknown` is a chat model's answer that drew on the pages."""


@dataclass(frozen=True)
class Route:
    goal: str
    url: str
    values: dict[str, str]
    legs: list[Leg]
    ending: Ending
    allow_origins: list[str] | None = None
    passed_gate: list[str] = field(default_factory=list)
    """The words of the controls that the gate let through by itself."""
    was_guarded: bool = False
    gave_out: list[str] = field(default_factory=list)
    """The address, title and answer as the caller got them."""


def entered_texts(tool: str, arguments: dict[str, Any]) -> list[str]:
    match tool:
        case "browser_type":
            return [arguments.get("text", ""), arguments.get("replacing", "")]
        case "browser_select_option":
            return list(arguments.get("values", ()))
        case "browser_file_upload":
            return list(arguments.get("paths", ()))
    return []
