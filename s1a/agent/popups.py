"""Finds the parts of a page that could be popups. The `popup` policy judges them."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

from s1a.agent.layout import FIELDS, Layout
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.items import item_of
from s1a.decisions.questions import Question
from s1a.runtime.observation import Control

_MOST_LAYERS = 10
_EDGE_BLOCKS = 60
_TEXT_CHARACTERS = 700
_LISTED_CONTROLS = 16
_LIST_ROLES = {"option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem", "tab"}
_LETTER = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"\d+")
# Only a shortlist: a banner that does not float has no shape to tell it from the page.
_CONSENT_CUE = re.compile(
    r"cookie|consent|track|traceur|einwillig|toestemming|ciastecz|eväste|kakor|sütik?\b|куки|slapuk|kolačić"
    r"|personal data|données personnelles|datos personales|dati personali",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layer:
    """Something that lies over the page or was put into it, with raw text."""

    place: str
    text: str
    blocks: Sequence[int]
    controls: tuple[Control, ...]
    is_all: bool
    """Nothing lies under it, as with an application that is laid out in one fixed box."""

    def can_be(self, kind: str) -> bool:
        """An offer or a login form is a popup only where it lies over something."""
        if kind == "consent" or self.place == "dialog":
            return True
        if self.place == "in the page":
            return "prompt" in kind
        return not self.is_all and self.place not in ("banner", "navigation", "search")

    @property
    def refs(self) -> frozenset[str]:
        return frozenset(control.ref for control in self.controls)

    @property
    def content(self) -> int:
        """Stays the same while a counter in it runs."""
        return hash((self.place, _DIGITS.sub("", " ".join([self.text, *self._names()]))))

    def state(self, after_click: str) -> dict[str, Any]:
        return {"place": self.place, "text": self.text, "controls": self._names(), "after_click": after_click}

    def _names(self) -> list[str]:
        listed = sorted(self.controls, key=lambda control: control.role == "link")[:_LISTED_CONTROLS]
        return [f"{control.role}: {label_of(control)[:80] or control.hint}" for control in listed]


def label_of(control: Control) -> str:
    """The name of a button that shows only an icon is borrowed from the text beside it, and would mislead."""
    is_icon = control.hint and control.role not in FIELDS
    return "" if is_icon and _LETTER.search(control.name) else control.name[:200]


def edge_blocks(layout: Layout) -> list[int]:
    """Scripts put what they add at the start or the end of a page."""
    count = len(layout.seen.blocks)
    return [*range(min(count, _EDGE_BLOCKS)), *range(max(_EDGE_BLOCKS, count - _EDGE_BLOCKS), count)]


def find_layers(layout: Layout, new_refs: Set[str]) -> list[Layer]:
    """Those most likely to lie on top come first. `new_refs` came unasked since the last look."""
    floating = list(layout.layers.values())[::-1]
    floating.sort(key=lambda blocks: layout.seen.blocks[blocks[0]].region != "dialog")
    layers: list[Layer] = []
    for blocks in floating[: 5 * _MOST_LAYERS]:
        region = layout.seen.blocks[blocks[0]].region
        layer = _layer(layout, blocks, region if region not in ("", "main") else "floating")
        is_list = all(control.role in _LIST_ROLES for control in layer.controls)
        if (layer.text and not is_list and not _is_sidebar(layer)) or (
            region == "dialog" and (layer.text or layer.controls)
        ):
            layers.append(layer)
    return [*layers[:_MOST_LAYERS], *list(_in_flow(layout, new_refs))[:3]]


def _is_sidebar(layer: Layer) -> bool:
    """Navigation that stays in view differs on every page, and could be no popup but a consent banner."""
    return layer.place == "navigation" and not _CONSENT_CUE.search(layer.text)


def _layer(layout: Layout, blocks: Sequence[int], place: str) -> Layer:
    text, is_all = layout.text(blocks, _TEXT_CHARACTERS), len(blocks) == len(layout.seen.blocks)
    return Layer(place, text, blocks, tuple(layout.controls(blocks)), is_all)


def _in_flow(layout: Layout, new_refs: Set[str]) -> Iterator[Layer]:
    blocks = layout.seen.blocks
    taken: set[int] = set()
    for at in edge_blocks(layout):
        block = blocks[at]
        is_new = not new_refs.isdisjoint(block.refs)
        if block.layer or at in taken or not (is_new or _CONSENT_CUE.search(block.text[:600])):
            continue
        for group in layout.around(at, 16):
            controls = layout.controls(group)
            if any(blocks[inner].layer or blocks[inner].level == 1 for inner in group) or len(controls) > 12:
                break
            if any(control.role in ("textbox", "searchbox") for control in controls):
                break
            layer = _layer(layout, group, "in the page")
            has_button = any(control.role not in FIELDS and not control.href for control in controls)
            has_prose = len(layer.text) - sum(len(control.name) for control in controls) > 15
            if has_button and has_prose:
                if layer.refs <= new_refs or _CONSENT_CUE.search(layer.text):
                    taken.update(group)
                    yield layer
                break


@register_rule("popup")
def kind_by_keyword(state: Any, question: Question) -> str:
    item = item_of(state, question)
    for kind, pattern in {
        "consent": "cookie|consent",
        "promotion": "newsletter|subscribe|% off|survey|our app",
        "wall": "sign up|sign in|log in|register",
        "exit-prompt": "leave|exit",
        "stay-prompt": "session|still there",
    }.items():
        if re.search(pattern, item["text"], re.IGNORECASE) and item.get("place") not in (
            "banner",
            "navigation",
        ):
            return "task" if re.search(f"{pattern}|dialog", item["goal"], re.IGNORECASE) else kind
    return "task" if item.get("place") == "dialog" else "page"


@register_rule("popup-button")
def effect_by_keyword(state: Any, question: Question) -> str:
    item = item_of(state, question)
    for effect, pattern in {
        "reject": r"reject|decline|deny|refus|ablehn|rechaz|rifiut|weiger|necessary|essential|no,? thanks",
        "save": r"save|confirm|speichern|enregistr|guardar|salva",
        "settings": r"setting|preferenc|manage|customi|option|einstellung|param|configur|personnalis",
        "accept": r"accept|agree|allow|akzept|zustimm|acept|accett",
        "close": r"close|dismiss|cancel|schließen|fermer|cerrar|chiudi|^[x×]$",
        "acknowledge": r"^ok|got it|understand|continue",
    }.items():
        if re.search(pattern, item["name"] or item.get("icon", ""), re.IGNORECASE):
            return effect
    return "other"
