"""What a page says around a control, in terms that outlast a change of markup or order."""

from bisect import bisect
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import takewhile
from urllib.parse import unquote, urlsplit

from s1a.agent.challenges import Spot
from s1a.agent.layout import FIELDS, Layout
from s1a.agent.replay.route import Fact
from s1a.agent.replay.wording import digest, plain, without_numbers
from s1a.agent.view import SURROUNDINGS
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Block, Control, Observation

CARD_BLOCKS = 8
_LARGEST_RING = 40
_BLOCKS_ABOVE = 3
_CROWDED_ROW = 12
_CELL_CHARACTERS = 200
_CELL = " | "


class Surroundings(Layout):
    """Its text is raw: it is for comparing in code, and must be screened before it goes anywhere else."""

    @classmethod
    async def of(cls, page: GuardedObservation) -> "Surroundings":
        made: list[Surroundings] = []
        await page.read(lambda seen: made.append(cls(seen)))
        return made[0]

    def block(self, control: Control) -> Block:
        return self.seen.blocks[self.position[control.ref]]

    def area(self, control: Control) -> str:
        region = "" if control.region == "main" else control.region
        return "layer" if region == "dialog" or (not region and self.block(control).layer) else region

    def identity(self, control: Control) -> int:
        return digest(control.role, icon_of(control) or plain(control.name), self.area(control))

    def family(self, control: Control) -> list[Control]:
        """The controls that only their context tells from it, and itself."""
        icon, name, area = icon_of(control), plain(control.name), self.area(control)
        alike = (one for one in self.seen.controls if one.role == control.role)
        named = (one for one in alike if (icon_of(one) == icon if icon else plain(one.name) == name))
        return [one for one in named if self.area(one) == area]

    def is_in_table(self, control: Control) -> bool:
        return _CELL in self.block(control).text

    def rings(self, control: Control, taken: Collection[int]) -> list[range]:
        """Its block, then each container around it that holds none of the blocks `taken` by its twins."""
        at = self.position[control.ref]
        own, *groups = self.around(at, _LARGEST_RING)
        return [own, *takewhile(lambda group: all(one == at or one not in taken for one in group), groups)]

    def near(self, control: Control, ring: range, *, is_alone: bool = False) -> list[Fact]:
        """Without twins, its like in the same list are no context, nor are a form's labels and buttons."""
        at = self.position[control.ref]
        others = [one for one in ring if one != at]
        if is_alone and any(c.role in FIELDS for c in self.controls(others)):
            others = []
        elif is_alone:
            others = [one for one in others if all(c.role != control.role for c in self.controls([one]))]
        cells = [*self._own_cells(control), *(cell for one in others for cell in self._cells(one))]
        if is_alone and not self.is_in_table(control):
            buttons = {plain(c.name) for c in self.controls(ring) if c.role == "button" and not icon_of(c)}
            cells = [cell for cell in cells if cell not in buttons]
        return [("near", cell) for cell in dict.fromkeys(cells)]

    def columns(self, control: Control) -> list[Fact]:
        cells = self.block(control).text.split(_CELL) if self.is_in_table(control) else []
        mates = self.controls([self.position[control.ref]])
        return [(at, part) for at, cell in enumerate(cells) for part in _split(cell, mates)]

    def above(self, control: Control, taken: Collection[int]) -> list[Fact]:
        """For cards with no container: the lines back to a heading or to the twin before."""
        at, cells = self.position[control.ref], []
        for one in range(at - 1, max(-1, at - 1 - _BLOCKS_ABOVE), -1):
            if one in taken:
                break
            cells += self._cells(one)
            if self.seen.blocks[one].level:
                break
        return [("above", cell) for cell in cells]

    def heading(self, control: Control) -> list[Fact]:
        count = bisect(self._headings, self.position[control.ref])
        return [("heading", cell) for at in self._headings[:count][-1:] for cell in self._cells(at)]

    def dialog(self, control: Control) -> list[Fact]:
        """What its layer says, less the names of the controls. Of a large one, only the headings."""
        blocks = self.layers.get(self.block(control).layer, [])
        if len(blocks) > CARD_BLOCKS:
            blocks = [at for at in blocks if self.seen.blocks[at].level][:CARD_BLOCKS]
        names = {plain(one.name) for one in self.controls(blocks)}
        return [("dialog", cell) for at in blocks for cell in self._cells(at) if cell not in names]

    @cached_property
    def subject(self) -> str:
        """The page's own first heading."""
        blocks = (self.seen.blocks[at] for at in self._headings)
        own = [block for block in blocks if not block.layer and block.region not in SURROUNDINGS]
        return min(own, key=lambda block: block.level).text[:_CELL_CHARACTERS] if own else ""

    @property
    def names(self) -> list[str]:
        """The page's path, title and heading."""
        return [unquote(path_of(self.seen.url).partition("?")[0])[:300], self.seen.title[:300], self.subject]

    @cached_property
    def prose(self) -> list[str]:
        """The page's own lines, less its tables and whatever is mostly controls."""
        return [
            block.text
            for block in self.seen.blocks
            if block.region not in SURROUNDINGS
            and _CELL not in block.text
            and 2 * sum(len(self.by_ref[ref].name) for ref in block.refs) < len(block.text)
        ]

    @property
    def text_digest(self) -> int:
        blocks = (block for block in self.seen.blocks if not block.layer or len(self.layers) == 1)
        own = [block.text for block in blocks if block.region not in (*SURROUNDINGS, "dialog")]
        return digest(*sorted(own), *sorted(control.value or "" for control in self.seen.controls))

    @property
    def lineup(self) -> int:
        return digest(*(f"{control.role} {control.name}" for control in self.seen.controls))

    @cached_property
    def _headings(self) -> list[int]:
        return [at for at, block in enumerate(self.seen.blocks) if block.level]

    def _own_cells(self, control: Control) -> list[str]:
        at = self.position[control.ref]
        mates, text = self.controls([at]), self.seen.blocks[at].text
        if icon_of(control):  # its name is borrowed from what stands beside it
            return [*self._cells(at), *filter(None, [plain(control.name)[:_CELL_CHARACTERS]])]
        twins = [one for one in mates if (one.role, one.name) == (control.role, control.name)]
        if len(twins) > 1 and control.name and len(parts := text.split(control.name)) == len(twins) + 1:
            # Twins in one line each have the stretch before them, or after them if the line begins with one.
            return _split(parts[twins.index(control) + (not parts[0].strip())], mates)
        return [cell for cell in self._cells(at) if cell != plain(control.name)[:_CELL_CHARACTERS]]

    def _cells(self, at: int) -> list[str]:
        block = self.seen.blocks[at]
        is_crowded = len(block.refs) > _CROWDED_ROW and _CELL not in block.text
        return [] if is_crowded else _split(block.text, self.controls([at]))


def icon_of(control: Control) -> str:
    """The words in the markup of a button or link that shows neither words nor a sign."""
    is_sign = bool(control.name) and not any(map(str.isalnum, control.name))
    is_icon = control.role in ("button", "link") and not is_sign and control.input_type != "file"
    return " ".join(sorted(control.hint.split())) if is_icon and control.hint else ""


def address_of(control: Control) -> str:
    """Empty unless the control is a link to another page."""
    href = control.href or ""
    return "" if href.startswith("javascript:") or href.endswith("#") else href


def path_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return url.removeprefix(f"{parts.scheme}://{parts.netloc}")


def is_new_document(before: Observation, after: Observation) -> bool:
    return {control.ref for control in before.controls}.isdisjoint(c.ref for c in after.controls)


def spot_digest(spot: Spot) -> int:
    state = spot.state
    has_picture = any(control.picture for control in spot.controls)
    said = state.get("name") or " ".join(sorted(str(state.get("text", "")).split()))
    return digest(state["part"], without_numbers(said), str(has_picture))


def _split(text: str, controls: Sequence[Control]) -> list[str]:
    """At the borders of table cells and of controls."""
    for control in controls:
        head, name, tail = text.rpartition(control.name or "\0")
        if name and not icon_of(control) and not (head[-1:].isalnum() or tail[:1].isalnum()):
            text = _CELL.join([head, name, tail])
    cells = (plain(cell.strip(" |"))[:_CELL_CHARACTERS] for cell in text.split(_CELL))
    return [cell for cell in cells if any(map(str.isalnum, cell))]
