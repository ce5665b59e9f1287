"""Reads AutoWebBench's English steps as observations. For evaluation only: its terms allow no training.

Lai et al., "AutoWebGLM", KDD 2024. A page is nested `<tag[ID]| text ...>`, where only an element with an ID
can be acted on and a container may have no tag. The ID becomes the control's ref.

The pages keep no addresses, landmarks or field types, and join an element's attributes with "; ". So a link
has no `href`, and an `<input>` is taken for a text field unless its text is a checkbox's value or a usual
caption of a submit button. Nothing here looks at a step's answer to build its page.
"""

import ast
import gzip
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from s1a.errors import UsageError
from s1a.runtime.observation import Block, Control, Observation

SPLITS = ("en-ind", "en-ood")

_TOKEN = re.compile(r"<(?:(?P<tag>[\w:-]*)(?:\[(?P<ref>\w+)\])?\|)?|>|[^<>]+")
_SEGMENT = " #HTML Segment: "
_FIELDS = {"input", "select", "textarea"}
_INLINE = {"a", "abbr", "b", "br", "button", "code", "em", "font", "i", "img", "label", "s", "small", "span"}
_INLINE |= {"cite", "cufontext", "strong", "sup", "time", "u", *_FIELDS}
_BOX_VALUES = {"true", "on"}
_SUBMIT_CAPTIONS = {"go", "submit", "send", "subscribe", "sign up", "sign in", "log in", "login", "continue"}
_LONGEST_NAME = 200
_MOST_BLOCKS_IN_GROUP = 40


@dataclass(frozen=True)
class PastAction:
    operation: str
    """`click`, `hover`, `type_string`, `scroll_page`, `go` or `user_input`."""
    element: str = ""
    """The text of what was acted on."""
    value: str | None = None
    """What was typed, or the direction of a scroll or a move in the history."""


@dataclass(frozen=True)
class Case:
    task: str
    observation: Observation
    history: tuple[PastAction, ...]
    ref: str
    """The right control."""
    operation: str
    value: str | None
    """What to type into it."""


@dataclass
class _Node:
    tag: str = ""
    ref: str | None = None
    text: str = ""
    children: list["_Node"] = field(default_factory=list)

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def words(self, *, of_controls: bool = True) -> str:
        inner = (
            child.words(of_controls=of_controls)
            for child in self.children
            if child.tag != "option" and (of_controls or not child.ref)
        )
        return " ".join(filter(None, [self.text, *inner]))


def load_cases(folder: Path, splits: tuple[str, ...] = SPLITS) -> list[Case]:
    """Every step that has an element."""
    cases = []
    for split in splits:
        path = folder / f"{split}.jsonl.gz"
        if not path.is_file():
            raise UsageError(f"{folder} holds no {path.name}; give the folder of the AutoWebBench data set.")
        with gzip.open(path) as lines:
            cases += [case_of(row) for row in map(json.loads, lines) if row["element"]]
    return cases


def case_of(row: Mapping[str, Any]) -> Case:
    lines = [line for line in row["history"].splitlines() if line.strip() not in ("", "None")]
    history = tuple(map(_action, lines))
    typed = _action(row["action"]).value
    return Case(row["task"], observation_of(row["page"]), history, row["element"], row["op"], typed)


def observation_of(page: str) -> Observation:
    root = _parse(page)
    controls = tuple(_controls(root))
    blocks: list[Block] = []
    groups: list[range] = []

    def add(node: _Node, level: int) -> None:
        first = len(blocks)
        level = int(node.tag[1]) if re.fullmatch(r"h[1-6]", node.tag) else level
        # The data set drops wrappers such as <li>, so only text around inline elements makes them one line.
        is_line = node.tag in _INLINE or node.text or level
        is_whole = is_line and all(inner.tag in {*_INLINE, "option"} for inner in list(node.walk())[1:])
        members = list(node.walk()) if is_whole else [node]
        text = " ".join(one.text for one in members if one.text and one.tag not in {*_FIELDS, "option"})
        refs = tuple(one.ref for one in members if one.ref)
        if text or refs:
            blocks.append(Block(text, level, refs, in_view=True))
        for child in [] if is_whole else node.children:
            add(child, level)
        span = range(first, len(blocks))
        is_small = 1 < len(span) <= _MOST_BLOCKS_IN_GROUP
        if is_small and any(block.refs for block in blocks[first:]) and groups[-1:] != [span]:
            groups.append(span)

    add(root, 0)
    return Observation("", "", controls, tuple(blocks), groups=tuple(groups))


def _parse(markup: str) -> _Node:
    """Forgives missing ends, since the history cuts long elements short."""
    path = [_Node()]
    for token in _TOKEN.finditer(markup):
        if token[0].startswith("<"):
            node = _Node(token["tag"] or "", token["ref"])
            path[-1].children.append(node)
            path.append(node)
        elif token[0] == ">":
            del path[max(1, len(path) - 1) :]
        elif text := " ".join(token[0].split()):
            if path[-1].children:
                path[-1].children.append(_Node("span", text=text))
            else:
                path[-1].text = text
    return path[0]


def _controls(parent: _Node) -> Iterator[Control]:
    for position, node in enumerate(parent.children):
        if node.ref and node.tag in _FIELDS:
            yield _field(node, node.ref, _label(parent, position))
        elif node.ref:
            name = (node.words(of_controls=False) or node.words())[:_LONGEST_NAME]
            yield Control(node.ref, "link" if node.tag == "a" else "button", name, in_view=True)
        yield from _controls(node)


def _label(parent: _Node, position: int) -> str:
    """The label around a field, or beside it on the side where this container puts its labels."""
    if parent.tag == "label":
        return parent.words(of_controls=False)
    siblings = parent.children
    tags = [sibling.tag for sibling in siblings if sibling.tag in {*_FIELDS, "label"}]
    labels_follow = tags[0] != "label" and tags[-1] == "label"
    beside = position + 1 if labels_follow else position - 1
    return siblings[beside].words() if 0 <= beside < len(siblings) and siblings[beside].tag == "label" else ""


def _field(node: _Node, ref: str, label: str) -> Control:
    first = node.text.partition("; ")[0]
    if node.tag == "select":
        options = tuple(inner.text for inner in node.walk() if inner.tag == "option")
        return Control(
            ref, "combobox", label or first, options=options, in_view=True, input_type="select-one"
        )
    if node.tag == "input" and first in _BOX_VALUES:
        return Control(ref, "checkbox", label, in_view=True, input_type="checkbox")
    if node.tag == "input" and first.casefold() in _SUBMIT_CAPTIONS:
        return Control(ref, "button", first, in_view=True, input_type="submit")
    input_type = "text" if node.tag == "input" else "textarea"
    return Control(ref, "textbox", label or first, in_view=True, input_type=input_type, hint=node.text)


def _action(line: str) -> PastAction:
    call, _, segment = line.partition(_SEGMENT)
    operation, _, inside = call.strip().partition("(")
    element = _parse(segment).words()
    if operation in ("click", "hover", "user_input"):
        return PastAction(operation, element)
    arguments = ast.literal_eval(f"[{inside.removesuffix(')')}]")
    return PastAction(operation, element, arguments[1 if operation == "type_string" else 0])
