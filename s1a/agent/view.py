"""A page as the operator needs it: the controls worth a look, with the words that tell twins apart."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote_plus

from s1a.decisions.phrases import MONTH, stems
from s1a.runtime.observation import Block, Control, Observation

SURROUNDINGS = frozenset({"banner", "navigation", "contentinfo", "complementary"})

_MOST_LINKS, _MOST_OTHERS, _MOST_TWINS = 50, 110, 12
_LABEL_CHARACTERS, _CONTEXT_CHARACTERS, _VALUE_CHARACTERS = 70, 240, 1000
_CARD_BLOCKS, _LABEL_BLOCKS = 8, 14
_MOST_RESULTS, _SNIPPET_BLOCKS = 10, 2
_MOST_NEWS, _MOST_PAIRS, _MOST_OPTIONS = 6, 8, 15
_PAIR = re.compile(r"([^|:]{1,40}?)(?::| \|) ([^|]{1,100})")
_MONTH_SHOWN = re.compile(rf"\b{MONTH},? \d{{4}}\b", re.IGNORECASE)


@dataclass(frozen=True)
class Widget:
    control: Control
    position: int
    """Among all the page's controls."""
    row: str
    card: str
    label: str
    heading: str
    layer: str
    place: int
    alike: int
    """It is the `place`th of `alike` controls with its role and name."""
    is_new: bool
    result: int = 0
    """Its place among the results of a search, from 1."""


@dataclass(frozen=True)
class View:
    url: str
    title: str
    headings: tuple[str, ...]
    widgets: tuple[Widget, ...]
    news: tuple[str, ...]
    """The first lines that the last action brought."""
    pairs: tuple[tuple[str, str], ...]
    """Labelled values on the page whose label the goal or a field names."""
    month: str
    """The month that an open calendar shows."""
    dialog_text: str
    confirmation: str | None
    """The message of a native dialog that waits."""
    goes_on_below: bool
    marks: frozenset[int]
    """Hashes of the lines and refs, by which the next view knows what is new."""


def view_of(seen: Observation, goal: str, before: View | None, avoided: frozenset[str] = frozenset()) -> View:
    wanted = frozenset(stem for stem in stems(goal) if len(stem) > 2 or stem.isdigit())
    known = before.marks if before else None
    is_same_page = before is not None and any(hash(c.ref) in before.marks for c in seen.controls[:20])
    layout = _Layout(seen, wanted)
    widgets = tuple(
        layout.widget(at, wanted, is_new=is_same_page and hash(seen.controls[at].ref) not in (known or ()))
        for at in _shortlist(seen, layout, wanted, avoided)
    )
    own = [block for block in seen.blocks if block.text and block.region not in SURROUNDINGS]
    news = [] if known is None else [b.text for b in own if hash(b.text) not in known and layout.is_prose(b)]
    has_days = sum(widget.control.name.isdigit() for widget in widgets) >= 20
    months = (_MONTH_SHOWN.search(block.text) for block in sorted(own, key=lambda b: not b.layer) if has_days)
    return View(
        url=seen.url[:300],
        title=seen.title[:200],
        headings=tuple(
            block.text[:150] for block in sorted(own[:400], key=lambda b: b.level != 1) if block.level
        )[:3],
        widgets=widgets,
        news=tuple(text[:_CONTEXT_CHARACTERS] for text in news[:_MOST_NEWS]),
        pairs=_pairs(own, wanted, widgets),
        month=next((found[0] for found in months if found), ""),
        dialog_text=_joined(
            [b for b in own if b.region == "dialog" and layout.is_prose(b) and not layout.has(b, avoided)]
        ),
        confirmation=seen.dialog.message[:_CONTEXT_CHARACTERS] if seen.dialog else None,
        goes_on_below=bool(seen.blocks) and not seen.blocks[-1].in_view,
        marks=frozenset(
            [*(hash(block.text) for block in seen.blocks), *(hash(c.ref) for c in seen.controls)]
        ),
    )


class _Layout:
    def __init__(self, seen: Observation, wanted: frozenset[str]) -> None:
        self._seen = seen
        self._by_ref = {control.ref: control for control in seen.controls}
        self._block_of = {ref: at for at, block in enumerate(seen.blocks) for ref in block.refs}
        self._headings = [at for at, block in enumerate(seen.blocks) if block.level]
        self._groups: dict[int, list[range]] = defaultdict(list)
        for group in sorted(seen.groups, key=len):
            for at in group:
                self._groups[at].append(group)
        self.twins: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._place: dict[str, int] = {}
        for control in seen.controls:
            family = self.twins[twin_key(control)]
            family.append(self._block_of[control.ref])
            self._place[control.ref] = len(family)
        self.results = {ref: place for place, ref in enumerate(search_results(seen, wanted), 1)}

    def is_prose(self, block: Block) -> bool:
        return 2 * sum(len(self._by_ref[ref].name) for ref in block.refs) < len(block.text)

    def has(self, block: Block, refs: frozenset[str]) -> bool:
        """Whether the block's layer holds one of these controls."""
        return any(
            self._seen.blocks[self._block_of[ref]].layer == block.layer
            for ref in refs & self._block_of.keys()
        )

    def widget(self, position: int, wanted: frozenset[str], *, is_new: bool) -> Widget:
        control = self._seen.controls[position]
        at = self._block_of[control.ref]
        heading = bisect_left(self._headings, at)
        row, card = self.context(control)
        options = control.options
        if len(options) > _MOST_OPTIONS:
            # Numbers, dates and months may be spelled otherwise in the goal, so code reads all of those.
            ranked = sorted(
                options, key=lambda text: -len(wanted.intersection(stems(text))) / (1 + len(text) / 99)
            )
            options = (
                *ranked[:_MOST_OPTIONS],
                *(
                    text
                    for text in ranked[_MOST_OPTIONS:]
                    if text[:1].isdigit() or f", {text}, " in f", {control.value}, "
                ),
            )
        return Widget(
            replace(control, options=options, value=control.value and control.value[:_VALUE_CHARACTERS]),
            position,
            row=row,
            card=card,
            label=self.label(control),
            heading=self._seen.blocks[self._headings[heading - 1]].text[:_LABEL_CHARACTERS]
            if heading
            else "",
            layer=self._seen.blocks[at].layer,
            place=self._place[control.ref],
            alike=len(self.twins[twin_key(control)]),
            is_new=is_new,
            result=self.results.get(control.ref, 0),
        )

    def context(self, control: Control) -> tuple[str, str]:
        """The rest of its row, and the text of the card that is its own."""
        blocks, at = self._seen.blocks, self._block_of[control.ref]
        is_crowded = len(blocks[at].refs) > _CARD_BLOCKS
        own = "" if control.hint and not control.input_type else control.name  # an icon's name is borrowed
        row = "" if is_crowded else blocks[at].text.replace(own, "", 1).strip(" |")[:_CONTEXT_CHARACTERS]
        family, place = self.twins[twin_key(control)], self._place[control.ref]
        if len(family) == 1:
            fitting = [] if control.href else [g for g in self._groups[at] if len(g) <= _CARD_BLOCKS][:2]
        else:
            earlier = family[place - 2] if place > 1 else -1
            later = family[place] if place < len(family) else len(blocks)
            fitting = [group for group in self._groups[at] if earlier < group.start and group.stop <= later]
            if not fitting and (len(blocks[at].refs) > 1 or len(row) < 3) and " | " not in blocks[at].text:
                fitting = [range(max(earlier + 1, at - 3), at)]  # cards with no container of their own
        card = [blocks[other] for other in (fitting[-1] if fitting else ()) if other != at]
        if len(family) == 1:  # its like in the same list are its rivals, not its context
            card = [b for b in card if all(self._by_ref[ref].role != control.role for ref in b.refs)]
        return row, _joined(card)

    def label(self, control: Control) -> str:
        """What introduces it or its set: the start of its row, a legend, or the line above."""
        blocks, at = self._seen.blocks, self._block_of[control.ref]
        lead, found, _ = blocks[at].text.partition(self._by_ref[blocks[at].refs[0]].name or "\0")
        if found and lead.strip(" |:") and len(lead) <= _LABEL_CHARACTERS:
            return lead.strip(" |:")
        for block in reversed(blocks[max(0, at - _LABEL_BLOCKS) : at]):
            is_sibling = any(self._by_ref[ref].role == control.role for ref in block.refs)
            if block.layer != blocks[at].layer or (is_sibling and control.role == "button"):
                break
            if not is_sibling and block.text and block.text.strip(" *:") != control.name.strip(" *:"):
                return block.text if len(block.text) <= _LABEL_CHARACTERS else ""
        return ""


def search_results(seen: Observation, wanted: frozenset[str]) -> list[str]:
    """On a page whose address holds words of the goal: the links that head an entry with those words."""
    path, _, query = seen.url.partition("#")[0].partition("?")
    asked = (set(stems(value)) for _, value in parse_qsl(query))
    sought = next(
        (own for own in asked if own & wanted and all(len(s) < 3 or s in wanted for s in own)), None
    )
    if not sought:
        return []
    links = {control.ref: control for control in seen.controls if control.href}
    heads: dict[int, Control] = {}
    for at, block in enumerate(seen.blocks):
        link = next((links[ref] for ref in block.refs if ref in links), None)
        if (
            link
            and link.name
            and block.region not in SURROUNDINGS
            and block.text.lstrip(" |").startswith(link.name)
        ):
            heads[at] = link
    found: dict[str, str] = {}
    for at, link in heads.items():
        href = link.href or ""
        stop = next(
            (other for other in range(at + 1, at + _SNIPPET_BLOCKS + 1) if other in heads),
            at + _SNIPPET_BLOCKS + 1,
        )
        entry = stems(" ".join(block.text for block in seen.blocks[at:stop]))
        # Such a link sorts or narrows the same search.
        is_same_search = href.startswith(f"{path}?") and sought <= set(
            stems(unquote_plus(href.partition("?")[2]))
        )
        if sought & wanted & set(entry) and not is_same_search and len(found) < _MOST_RESULTS:
            found.setdefault(href, link.ref)
    return list(found.values())


def twin_key(control: Control) -> tuple[str, str]:
    return control.role, control.hint if control.hint and control.role in ("button", "link") else control.name


def _shortlist(
    seen: Observation, layout: _Layout, wanted: frozenset[str], avoided: frozenset[str]
) -> list[int]:
    """Those that share most words with the goal, then those in view or first on the page."""
    links: list[tuple[float, int]] = []
    others: list[tuple[float, int]] = []
    crowds: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for at, control in enumerate(seen.controls):
        if control.disabled or control.ref in avoided:
            continue
        own, key = stems(control.name), twin_key(control)
        worth = (
            len(wanted.intersection(own)) / (1 + len(own) / 8)
            + 0.1 * control.in_view
            + 0.2 * bool(control.form)
            + (control.ref in layout.results)
        )
        if len(own) == 1 and "?" in (control.href or ""):  # a filter's "No" has its words in its label
            worth += 0.5 * any(
                stem in word for stem in stems(layout.label(control)) if len(stem) > 2 for word in wanted
            )
        if (control.input_type == "submit" and len(layout.twins[key]) == 1) or (
            control.required and not control.filled
        ):
            others.append((-worth - 1, at))
        elif len(layout.twins[key]) > _MOST_TWINS:
            around = len(wanted.intersection(stems(" ".join(layout.context(control)))))
            crowds[key].append((-worth - around, at))
        else:
            (links if control.href else others).append((-worth - 0.3 * (control.region == "dialog"), at))
    for crowd in crowds.values():
        for entry in {*sorted(crowd)[: _MOST_TWINS - 1], crowd[-1]}:
            (links if seen.controls[entry[1]].href else others).append(entry)
    return sorted(at for _, at in [*sorted(links)[:_MOST_LINKS], *sorted(others)[:_MOST_OTHERS]])


def _pairs(
    blocks: Sequence[Block], wanted: frozenset[str], widgets: Sequence[Widget]
) -> tuple[tuple[str, str], ...]:
    labels = {stems(widget.control.name) for widget in widgets if widget.control.role == "textbox"}
    found = (_PAIR.fullmatch(block.text) for block in blocks if labels and not block.refs)
    pairs = [
        (one[1], one[2]) for one in found if one and (stems(one[1]) in labels or wanted >= set(stems(one[1])))
    ]
    return tuple(pairs[:_MOST_PAIRS])


def _joined(blocks: Sequence[Block]) -> str:
    return "\n".join(block.text[: _CONTEXT_CHARACTERS // 2] for block in blocks if block.text)[
        :_CONTEXT_CHARACTERS
    ]
