"""What the runtime saw. All text in here is the page's own, raw and untrusted."""

from dataclasses import dataclass
from typing import Literal

from s1a.runtime.snapshot import SNAPSHOT_LIMIT, render


@dataclass(frozen=True, slots=True)
class Control:
    """Something a person could operate."""

    ref: str
    """Names the element for as long as it stays in its document, such as `e4`, or `f1e4` in a frame."""
    role: str
    name: str
    href: str | None = None
    """A link's absolute address."""
    value: str | None = None
    """What a field holds. A password is never read."""
    options: tuple[str, ...] = ()
    checked: bool | None = None
    expanded: bool | None = None
    disabled: bool = False
    required: bool = False
    region: str = ""
    """The role of the nearest landmark or dialog around it, such as `main` or `navigation`."""
    in_view: bool = False
    input_type: str = ""
    """A native control's type, such as `email`, `textarea`, `select-multiple` or `submit`."""
    hint: str = ""
    """A field's placeholder, or the words in the markup of a control that shows only an icon."""
    key: str = ""
    """A field's `name` or `id` in the markup."""
    form: int = 0
    """The same for the controls of one form in one frame, and 0 outside any."""
    filled: bool = False
    """Whether a field holds anything, which is known of a password too."""
    readonly: bool = False
    invalid: bool = False
    picture: str = ""
    """The kind, size and words of a picture that stands with this text field alone."""


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph, list item or table row."""

    text: str
    """With inline markup joined up, and the text of its links and buttons in place."""
    level: int = 0
    """1 to 6 for a heading, else 0."""
    refs: tuple[str, ...] = ()
    """The controls in it. Every control is in exactly one block."""
    region: str = ""
    in_view: bool = False
    layer: str = ""
    """The same for the blocks of one thing that floats over the page, such as a dialog or a fixed bar."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame that a person can see, whether or not it could be read."""

    ref: str
    """What the refs of its controls start with, such as `f1e`; empty if it was not read."""
    title: str
    url: str
    size: tuple[int, int]
    blocks: range
    """The positions of its blocks; where it has none, an empty range at its place."""


@dataclass(frozen=True, slots=True)
class Dialog:
    """A native dialog that waits for `BrowserRuntime.handle_dialog`."""

    kind: Literal["confirm", "prompt", "beforeunload"]
    message: str


@dataclass(frozen=True, slots=True)
class Tab:
    index: int
    url: str
    title: str
    active: bool


@dataclass(frozen=True)
class Observation:
    """The whole page, also below the fold, in reading order."""

    url: str
    title: str
    controls: tuple[Control, ...] = ()
    blocks: tuple[Block, ...] = ()
    status: int | None = None
    """The HTTP status of the document, when it is known."""
    dialog: Dialog | None = None
    notices: tuple[str, ...] = ()
    """What happened since the last look (an alert, a new tab, a download), and what could not be read."""
    groups: tuple[range, ...] = ()
    """The positions of the blocks in each small container with a control in it, such as a card."""
    frames: tuple[Frame, ...] = ()

    @property
    def text(self) -> str:
        """All the text that a person can see on the page."""
        return "\n".join(block.text for block in self.blocks if block.text)

    def snapshot(self, part: int = 1, *, limit: int = SNAPSHOT_LIMIT) -> str:
        """One part of the page as text with refs, at most `limit` characters, saying how to read the rest."""
        return str(render(self, part, limit))
