"""Finds the parts of a page that could be a CAPTCHA or a bot check. The `captcha` policy judges them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from s1a.agent.layout import FIELDS, TOGGLES, Layout
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.items import item_of
from s1a.decisions.questions import Question
from s1a.decisions.text import flatten
from s1a.runtime.observation import Control, Frame

_MOST_OF_A_KIND = 12
_MOST_CONTROLS = 160
_SMALL_PAGE_BLOCKS = 40
_WALL_CHARACTERS = 1200
_WALL_CONTROLS = 15
_TEXT_CHARACTERS = 500
_LONGEST_PROMPT = 250
_MOST_BUTTONS = 4
_HEADING_REACH = 30
_FORM_REACH = 12
_REFUSALS = (403, 429, 503)
_ASKS = re.compile(
    r"[?=？؟+×÷]|\d\s*(?:[-*x−–/]|[^\W\d]{1,8})\s*\d|\w (?:plus|minus|times|mal|moins|fois|más|menos|più"
    r"|meno|mais|плюс|минус) \w|\b(?:add|subtract|multiply|sum|result\w*|calcul\w*|ergebnis|solve|divided"
    r"|take away|the (?:word|number)|das wort|le mot|la pa(?:labr|rol)a|hear[d]?|listen|spoken|audio|hören"
    r"|you see|retype|shown|the code|[eé](?:cout|scuch)\w+|ascolta)\b",
    re.IGNORECASE,
)
# Only a shortlist, for challenges that have no shape of their own; so it is wide, and decides nothing.
_CUE = re.compile(
    r"ptcha|robot|\bbots?\b|spam|hum[aá]i?n|uman[oa]|mensch|\bmens\b|człowiek|människa|menneske"
    r"|člověk|робот|человек|v[eé]ri?f|weryf|prüf|comprob|провер|challenge"
    r"|s[eé]curit|sicherheit|seguri|seguran|sicurezz|beveilig|automat|tra[f]+ic|tráf|verkehr|browser"
    r"|navigat[eo]ur|navegador|puzzle|slide|schieb|gliss|desli|trascin|\bdrag|\bhold|gedrückt|maint[ei]"
    r"|mant[eé]n|premuto|im[aá]g|immagin|bild|picture|squares?\b|photos|tiles|afbeelding|obr[aá]z|charact"
    r"|caract|zeichen|letters|人机|验证|ロボット|robô|\bбот|людин|ρομπότ"
    r"|άνθρωπ|ihmi[ns]|insan|로봇|사람|机器人|人間|روبوت|machine|maschine|máquina"
    r"|scrap|crawl|(?:a|real|una?|uma|vraie) pe[rs]so|proof.of.work|\bicons?\b|\bic[oô]n[eo]s|s[yií]mbol"
    r"|shapes|rotat|upright|arrows|dreh|pivot|\bgir[ae]\b|ruota|arrast|segure|ingedrukt|schuif|sleep het"
    r"|przesu|przytrzym|ползун|картин|изображ|\bfotos?\b|zdję|riquadr|cuadros"
    r"|les cases|kachel|rutor|billede|滑块|点击|图片|画像|パズル|이미지|(?:select|click|tap"
    r"|pick|choose|mark) (?:on )?(?:all|each|every)\w* \w|in (?:the|this) \w* ?order|reihenfolge|l'ordre"
    r"|nell'ordine|\bbott?[ieoó]|swipe|jigsaw|a script|flesh|kaptch|капч|验証|驗證|機器人|認証|인증|スパム"
    r"|ボット|스팸|спам|ověř|ellenőr|doğrula|kontrol|tarkist|manusia|xác minh|перевір|تحقق|רובוט|หุ่นยนต์"
)
_RULE_WORDS = re.compile(
    r"captcha|not a robot|you are (a )?human|unusual traffic|checking your browser", re.I
)


@dataclass(frozen=True)
class Challenge:
    description: str
    """Our own words, with no page text."""
    is_wall: bool
    """The page shows nothing else of use until it is passed."""
    refs: frozenset[str]
    """Its controls, which must never be touched."""
    form: int
    """`Control.form` of the form that it guards, or 0 if that is unknown."""
    is_answered: bool
    """From its state alone, a person seems to have passed it."""


@dataclass(frozen=True)
class Spot:
    """A part of the page to ask about, with raw text."""

    state: dict[str, Any]
    blocks: range
    controls: tuple[Control, ...]
    anchor: str = ""
    """The ref of its field or frame, by which it is known again when its words have changed."""


def find_spots(layout: Layout) -> list[Spot]:
    seen = layout.seen
    inputs = _ends([control for control in seen.controls if control.role != "link"], _MOST_CONTROLS)
    frames = [frame for frame in seen.frames if min(frame.size) >= 40 and len(frame.blocks) <= 25]
    spots = [_frame_spot(layout, frame) for frame in _ends(frames, _MOST_OF_A_KIND)]
    spots += _field_spots(layout, inputs)
    spots += _ends(list(_passage_spots(layout, inputs, spots)), _MOST_OF_A_KIND)
    if _is_bare(layout, range(len(seen.blocks))) and not any(_is_typed_in(control) for control in inputs):
        # Links speak of other pages.
        prose = [at for at in range(len(seen.blocks)) if not _is_links(layout, at)]
        text = layout.text(prose, _WALL_CHARACTERS)
        if (
            seen.status in _REFUSALS
            or (text and not seen.controls and len(seen.blocks) > 1)
            or has_cue(f"{seen.title} {text}")
        ):
            state = {"part": "page", "title": seen.title[:120], "text": text, "status": seen.status}
            state |= {"controls": len(seen.controls), "buttons": _buttons(seen.controls)}
            spots.append(Spot(state, range(len(seen.blocks)), seen.controls))
    return spots


@lru_cache(maxsize=4096)
def has_cue(text: str) -> bool:
    return _CUE.search(text.lower()) is not None


def _ends(things: list[Any], most: int) -> list[Any]:
    return things if len(things) <= most else things[: most // 2] + things[-most // 2 :]


def _is_typed_in(control: Control) -> bool:
    return control.role in ("textbox", "spinbutton", "combobox")


def _is_bare(layout: Layout, blocks: Sequence[int]) -> bool:
    return (
        len(blocks) <= _SMALL_PAGE_BLOCKS
        and len(layout.text(blocks, _WALL_CHARACTERS)) < _WALL_CHARACTERS
        and len(layout.controls(blocks)) <= _WALL_CONTROLS
    )


def _is_links(layout: Layout, at: int) -> bool:
    return 2 * sum(len(c.name) for c in layout.controls([at]) if c.href) > len(layout.seen.blocks[at].text)


def _buttons(controls: Sequence[Control]) -> str:
    names = [c.name[:60] for c in controls if c.role == "button" and sum(map(str.isalpha, c.name)) > 1]
    return "\n".join(_ends(list(dict.fromkeys(names)), _MOST_BUTTONS))


def _context(layout: Layout, part: range) -> str:
    """What the part is there for: the same sum may guard a form or be a lesson's exercise."""
    blocks = layout.seen.blocks
    layer = blocks[part.start].layer
    above = reversed(blocks[max(0, part.start - _HEADING_REACH) : part.start])
    heading = next((block.text for block in above if block.level and block.layer == layer), "")
    below = [at for at in range(part.start, min(part.stop + 3, len(blocks))) if blocks[at].layer == layer]
    button = next((c.name for c in layout.controls(below) if c.input_type == "submit" and c.form), "")
    lines = ["" if layer else layout.seen.title, heading, button]
    return "\n".join(dict.fromkeys(line[:100] for line in lines if line))


def _frame_spot(layout: Layout, frame: Frame) -> Spot:
    controls = layout.controls(frame.blocks)
    # A form in a frame is not itself a challenge; its fields are asked about one by one.
    is_form = sum(map(_is_typed_in, controls)) > 1
    address = re.sub(r"^\w+://[\d.:]*|[\w-]{24,}", "", frame.url)[:150]
    state = {
        "part": "frame",
        "text": "" if is_form else layout.text(frame.blocks, _TEXT_CHARACTERS),
        "markup": f"{frame.size[0]}x{frame.size[1]} {frame.title} {address}",
        "controls": len(controls),
    }
    return Spot(state, frame.blocks, () if is_form else tuple(controls), "" if is_form else frame.ref)


def _field_spots(layout: Layout, inputs: list[Control]) -> Iterator[Spot]:
    keys = Counter(control.key for control in inputs)
    ticks = [c for c in inputs if c.role in TOGGLES and (not c.key or keys[c.key] == 1)]
    sliders = [control for control in inputs if control.role == "slider"]
    for part, controls in (("tick box", ticks), ("slider", sliders)):
        for control in _ends(controls, _MOST_OF_A_KIND):
            yield _field_spot(layout, part, control)
    for control in _ends([c for c in inputs if c.options], _MOST_OF_A_KIND):
        if has_cue(f"{control.name} {control.key}") or _ASKS.search(control.name):
            yield _field_spot(layout, "choice", control)
    typed = [c for c in inputs if c.input_type in ("text", "number", "tel") and c.role != "combobox"]
    for control in _ends(typed, 2 * _MOST_OF_A_KIND):
        spot = _field_spot(layout, "text field", control)
        words = f"{control.name} {control.hint} {spot.state['text']}"
        if control.picture or _ASKS.search(words) or has_cue(f"{words} {control.key}"):
            yield spot


def _field_spot(layout: Layout, part: str, control: Control) -> Spot:
    def is_alone(blocks: range) -> bool:
        others = [other for other in layout.controls(blocks) if other is not control]
        return len(others) < 5 and not any(other.role in FIELDS for other in others)

    at, blocks = layout.position[control.ref], layout.seen.blocks
    own = range(at, at + 1)
    for group in layout.around(at, 6):
        if any(blocks[inner].layer != blocks[at].layer for inner in group):
            break
        if is_alone(group) and not any(c.input_type == "submit" for c in layout.controls(group)):
            own = group
    while at - own.start < 2 and own.stop == at + 1 and own.start and part != "tick box":
        before = blocks[own.start - 1]
        if before.refs or before.layer != blocks[at].layer or len(before.text) > _LONGEST_PROMPT:
            break
        own = range(own.start - 1, own.stop)
    state: dict[str, Any] = {
        "part": part,
        "name": "\n".join(dict.fromkeys(filter(None, [control.name, control.hint]))),
        "text": layout.text(own, _TEXT_CHARACTERS) if is_alone(own) else "",
        "markup": f"{control.key} {control.picture}".strip(),
    }
    # A plain tick box is the same question on every page, and so is asked only once.
    if part != "tick box" or has_cue(f"{state['name']} {state['text']}"):
        state["context"] = _context(layout, own)
        near = layout.controls(range(max(0, at - _FORM_REACH), min(at + _FORM_REACH, len(blocks))))
        state["fields"] = min(sum(map(_is_typed_in, near)) - _is_typed_in(control), 2)
    helpers = [c for c in layout.controls(own) if c.role not in FIELDS and c.input_type != "submit"]
    return Spot(state, own, (control, *helpers), control.ref)


def _passage_spots(layout: Layout, inputs: list[Control], known: list[Spot]) -> Iterator[Spot]:
    """Prompts beside something to press or drag, where no field shows what they are."""
    blocks = layout.seen.blocks
    places = {layout.position[control.ref] for control in inputs}
    near = {at + step for at in places for step in range(-2, 2)}
    near.update(at for layer in layout.layers.values() if len(layer) <= 12 for at in layer)
    taken = {at for spot in known for at in spot.blocks}
    for at in sorted(near):
        if not 0 <= at < len(blocks) or at in taken or len(text := blocks[at].text) > _LONGEST_PROMPT:
            continue
        if not (has_cue(text) or (text and _is_over_tiles(layout, at))):
            continue
        if _is_links(layout, at) or any(map(_is_typed_in, layout.controls([at]))):
            continue
        part = range(at, at + 1)
        for group in layout.around(at, 14):
            inside = layout.controls(group)
            if any(_is_typed_in(c) or c.input_type == "submit" for c in inside) and len(group) > 1:
                break
            if any(blocks[inner].layer != blocks[at].layer for inner in group):
                break
            part = group
            if any(not control.href for control in inside):
                break
        controls = tuple(c for c in layout.controls(part) if c.input_type != "submit")
        if at > part.start and any(control.role == "radio" for control in layout.controls([at])):
            # An option means little without its question.
            text = blocks[part.start].text[:_LONGEST_PROMPT]
        state = {
            "part": "choice" if any(control.role == "radio" for control in controls) else "passage",
            "name": text,
            "context": _context(layout, part),
            "text": layout.text(part, _TEXT_CHARACTERS),
            "controls": sum(not control.href for control in controls),
            "buttons": _buttons(controls),
        }
        yield Spot(state, part, controls)


def _is_over_tiles(layout: Layout, at: int) -> bool:
    """Whether a row of buttons with next to no words follows, as pictures to choose from are."""
    blocks = layout.seen.blocks
    if blocks[at].refs or at + 1 == len(blocks) or len(blocks[at + 1].refs) < 3:
        return False
    return all(not c.href and c.role not in FIELDS and len(c.name) < 3 for c in layout.controls([at + 1]))


def challenge_of(layout: Layout, spots: Sequence[Spot]) -> Challenge:
    """The parts that were judged to be a challenge, as one."""
    blocks = layout.seen.blocks
    parts = [spot for spot in spots if spot.state["part"] != "page"]
    controls = [control for spot in parts or spots for control in spot.controls]
    refs = {control.ref for control in controls}
    first = (parts or spots)[0].blocks
    layer = blocks[first.start].layer if first and parts else ""
    scope: Sequence[int] = layout.layers[layer] if layer else range(len(blocks))
    is_wall = (
        _is_bare(layout, scope)
        and not any(control.role in FIELDS and control.ref not in refs for control in layout.controls(scope))
    ) or not parts
    answers = [
        control.checked if control.role in TOGGLES else control.filled
        for control in controls
        if control.role in TOGGLES or _is_typed_in(control)
    ]
    if radios := [control.checked for control in controls if control.role == "radio"]:
        answers.append(any(radios))
    is_answered = bool(answers) and all(answers)
    if is_wall and not is_answered:
        refs.update(control.ref for control in layout.controls(scope))
    description = "a CAPTCHA" if parts else "a bot check"
    return Challenge(description, is_wall, frozenset(refs), _form_of(layout, parts), is_answered)


def _form_of(layout: Layout, spots: Sequence[Spot]) -> int:
    for spot in spots:
        if spot.state["part"] != "frame":
            for control in spot.controls:
                if control.form and not control.ref.startswith("f"):
                    return control.form
    for spot in spots:
        # A frame or a shadow root hides its form, so it is the one that lies on both sides.
        start, stop = spot.blocks.start, spot.blocks.stop
        before = layout.controls(range(max(0, start - 4), start))
        after = layout.controls(range(stop, min(stop + 4, len(layout.seen.blocks))))
        for control in after:
            if control.form and any(other.form == control.form for other in before):
                return control.form
    return 0


@register_rule("captcha")
def names_a_captcha(state: Any, question: Question) -> str:
    item = item_of(state, question)
    said = flatten([item.get(name) for name in ("name", "text", "markup", "title")])
    return "true" if _RULE_WORDS.search(said) else "false"
