"""Where things are on a page, worked out only as far as it is asked for."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter

from s1a.runtime.observation import Control, Observation

TOGGLES = {"checkbox", "switch", "menuitemcheckbox"}
FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "listbox", "slider", "radio", *TOGGLES}
_START = attrgetter("start")


class Layout:
    def __init__(self, seen: Observation) -> None:
        self.seen = seen
        self.layers: dict[str, list[int]] = {}
        for at, block in enumerate(seen.blocks):
            if block.layer:
                self.layers.setdefault(block.layer, []).append(at)

    @cached_property
    def by_ref(self) -> dict[str, Control]:
        return {control.ref: control for control in self.seen.controls}

    @cached_property
    def position(self) -> dict[str, int]:
        return {ref: at for at, block in enumerate(self.seen.blocks) for ref in block.refs}

    @cached_property
    def _groups(self) -> list[range]:
        return sorted(self.seen.groups, key=_START)

    def controls(self, blocks: Iterable[int]) -> list[Control]:
        return [self.by_ref[ref] for at in blocks for ref in self.seen.blocks[at].refs]

    def text(self, blocks: Iterable[int], limit: int) -> str:
        lines, size = [], 0
        for at in blocks:
            if size >= limit:
                break
            if line := self.seen.blocks[at].text[:limit]:
                lines.append(line)
                size += len(line) + 1
        return "\n".join(lines)[:limit]

    def around(self, at: int, most_blocks: int) -> list[range]:
        """The block and the containers that hold it, smallest first."""
        first, last = (bisect(self._groups, edge, key=_START) for edge in (at - most_blocks, at))
        groups = [group for group in self._groups[first:last] if at in group and len(group) <= most_blocks]
        return [range(at, at + 1), *sorted(groups, key=len)]
