"""Cuts a page into passages, each with the headings, term or card name that it stands under."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s1a.agent.fields import is_search_box
from s1a.runtime.observation import Block, Control, Observation

_LONGEST = 360
_SHORT_LINE = 70
_LONGEST_TERM = 160
_LONGEST_RUN = 200
_LONGEST_CARD = 10
_TERM_REACH = 4
_CELLS = " | "
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\]\"”][.!?])(?:\[\w+\])*\s+(?=[A-Z\"“])|(?<=。)|\n\s*\n")
_VALUE = re.compile(r"^\W?\d|[$€£¥] ?\d|\w@\w|: \S")
_MARKS = re.compile(r"¶$|\[(?:\d+|edit|edit source|edit \| edit source)\]")
_PRICE = re.compile(r"[$€£¥] ?\d|\d ?[$€£]")
_SIGNATURE = re.compile(r"(?:\w+ )?@?[\w.]+\(.*\)(?: ?(?:→|->).*)?$")


class Cut(NamedTuple):
    context: tuple[str, ...]
    """From the outermost heading to the nearest name."""
    text: str
    region: str


def cut_page(seen: Observation) -> list[Cut]:
    return _Cutter(seen).cut()


class _Cutter:
    def __init__(self, seen: Observation) -> None:
        self._blocks = seen.blocks
        self._controls = {control.ref: control for control in seen.controls}
        self._card_ends = {
            group.start: group.stop for group in reversed(seen.groups) if len(group) <= _LONGEST_CARD
        }
        self._cuts: list[Cut] = []
        self._headings: list[tuple[int, str]] = []
        self._card: tuple[str, int] | None = None
        self._term: tuple[str, int] | None = None
        """Each is a name and the position at which it stops applying."""
        self._run: list[str] = []
        self._columns: list[str] = []
        self._region = ""

    def cut(self) -> list[Cut]:
        for at, block in enumerate(self._blocks):
            held = self._held(block)
            if (block.text or held) and block.region not in ("navigation", "search"):
                self._end_scopes(at, block)
                if held:
                    self._take_fields(held)
                else:
                    self._take(at, block)
        self._end_run()
        return self._cuts

    def _held(self, block: Block) -> list[tuple[str, str]]:
        """A record that is shown as a form states its facts in its fields."""
        if _CELLS in block.text or block.level or len(block.text) > _SHORT_LINE:
            return []
        controls = (self._controls[ref] for ref in block.refs if ref in self._controls)
        return [
            (one.name.strip(" :*"), one.value)
            for one in controls
            if one.filled and one.value and one.name not in ("", one.value) and not is_search_box(one)
        ]

    def _take_fields(self, held: list[tuple[str, str]]) -> None:
        if self._run and self._run[-1].strip(" :*") == held[0][0]:
            self._run.pop()
        self._end_run()
        self._term = self._card = None
        for name, value in held:
            self._add(f"{name}: {' '.join(value.split())}")

    def _end_scopes(self, at: int, block: Block) -> None:
        if block.region != self._region:
            self._end_run()
            self._term = self._card = None
            if block.region == "contentinfo" or self._region in ("complementary", "dialog", "banner"):
                self._headings = []
            self._region = block.region
        if self._card and at >= self._card[1]:
            self._end_run()
            self._term = self._card = None
        if self._term and at >= self._term[1]:
            self._end_run()
            self._term = None
        if _CELLS not in block.text:
            self._columns = []

    def _take(self, at: int, block: Block) -> None:
        text = _MARKS.sub("", block.text).strip() if block.refs else block.text
        is_control = self._is_mostly_controls(block) and not _PRICE.search(text)
        if block.level:
            self._end_run()
            self._term = self._card = None
            self._headings = [
                *(each for each in self._headings if each[0] < block.level),
                (block.level, text),
            ]
        elif _is_row(text):
            self._end_run()
            self._take_row(at, text.split(_CELLS), is_control)
        elif self._is_term(at, text, is_control):
            self._end_run()
            self._term = (text, at + 1 + _TERM_REACH * (2 if _SIGNATURE.match(text) else 1))
        elif at in self._card_ends and _is_label(text) and (is_control or not self._card):
            self._end_run()
            self._term, self._card = None, (text, self._card_ends[at])
        elif is_control:
            return
        elif _is_fragment(text):
            starts_anew = (
                self._run and _VALUE.search(self._run[-1]) and (": " in text or not _VALUE.search(text))
            )
            if starts_anew or sum(map(len, self._run)) > _LONGEST_RUN:
                self._end_run()
            self._run.append(text)
        else:
            self._end_run()
            for part in _parts(text):
                self._add(" ".join(part.split()))
            # A caption or byline says nothing of the prose beyond its neighbour.
            if self._term and len(text) > _LONGEST_RUN and _is_caption(self._term[0]):
                self._term = None

    def _is_term(self, at: int, text: str, is_control: bool) -> bool:
        """A question, a signature, a lead-in, or a short line that prose follows."""
        following = self._blocks[at + 1] if at + 1 < len(self._blocks) else None
        if following is None or following.level or len(text) > 2 * _LONGEST_TERM:
            return False
        if _SIGNATURE.match(text):
            return True
        if text.endswith(("?", ":")) and not _SENTENCE_END.search(text):
            return len(text) <= _SHORT_LINE or text.endswith("?")
        if is_control:
            return any(self._controls[ref].expanded for ref in self._blocks[at].refs if ref in self._controls)
        is_value = len(self._run) % 2 == 1 and _is_label(self._run[-1])
        if at in self._card_ends or is_value:
            return False
        return _is_label(text) and not _is_fragment(following.text)

    def _take_row(self, at: int, cells: list[str], is_control: bool) -> None:
        columns = self._columns
        following = self._blocks[at + 1].text if at + 1 < len(self._blocks) else ""
        if not columns:
            # An empty corner cell leaves the header one short.
            width = following.count(_CELLS) + 1
            is_header = width > 2 and width - len(cells) in (0, 1) and not any(map(_PRICE.search, cells))
            self._columns = [""] * (width - len(cells)) + cells if is_header else [""]
            if is_header:
                return
        if is_control and len(cells) > 2 and len(columns) != len(cells):
            return
        if len(columns) == len(cells):
            pairs = zip(columns[1:], cells[1:], strict=True)
            self._add("; ".join(f"{name}: {cell}" for name, cell in pairs), cells[0])
        else:
            self._add(f"{cells[0].rstrip(':')}: {'; '.join(cells[1:])}")

    def _is_mostly_controls(self, block: Block) -> bool:
        if not block.refs:
            return False
        controls = [self._controls[ref] for ref in block.refs if ref in self._controls]
        return 4 * sum(len(each.name) for each in controls if self._leads_on(each)) > 3 * len(block.text)

    def _leads_on(self, control: Control) -> bool:
        """An address to write to or call is itself a fact."""
        return not (control.href or "").startswith(("mailto:", "tel:"))

    def _end_run(self) -> None:
        run, self._run = self._run, []
        if len(run) == 2 and _is_label(run[0]):
            self._add(f"{run[0]}: {run[1]}")
        elif run:
            self._add("; ".join(run))

    def _add(self, text: str, *row_name: str) -> None:
        names = [name for _, name in self._headings] + [each[0] for each in (self._card, self._term) if each]
        context = tuple(name[:_LONGEST_TERM] for name in [*names, *row_name][-3:])
        self._cuts.append(Cut(context, text[: 2 * _LONGEST], self._region))


def _is_row(text: str) -> bool:
    """In a signature's brackets, a bar is an operator."""
    first, bar, _ = text.partition(_CELLS)
    return bool(bar) and not (first.count("(") > first.count(")") and _SIGNATURE.match(text))


def _is_fragment(text: str) -> bool:
    return len(text) <= _SHORT_LINE and not text.endswith((".", "!", "。"))


def _is_label(text: str) -> bool:
    return _is_fragment(text) and not _VALUE.search(text)


def _is_caption(term: str) -> bool:
    return not term.endswith("?") and not _SIGNATURE.match(term)


def _parts(text: str) -> Sequence[str]:
    return (text,) if len(text) <= _LONGEST else tuple(_sentence_groups(text))


def _sentence_groups(text: str) -> Iterator[str]:
    part = ""
    for sentence in _SENTENCE_END.split(text):
        if part and len(part) + len(sentence) > _LONGEST:
            yield part
            part = ""
        part = " ".join([*part.split(), *sentence.split()])
    if part:
        yield part
