"""From a window's tree to the Observation that a web form with the same controls would give."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from s1a.envs.desktop.tree import MENU_ITEM_ROLES, TABLE_ROLES, TEXT_ROLES, Node, Role, State
from s1a.runtime.observation import Block, Control, Observation

_WORDS = frozenset({Role.LABEL, Role.STATIC, Role.HEADING})
_PRESSED_ROLES: dict[int, str] = {
    Role.BUTTON: "button",
    Role.CHECK_BOX: "checkbox",
    Role.CHECK_MENU_ITEM: "menuitemcheckbox",
    Role.LINK: "button",  # it has no address to follow
    Role.MENU_ITEM: "menuitem",
    Role.RADIO_BUTTON: "radio",
    Role.RADIO_MENU_ITEM: "radio",
    Role.SWITCH: "switch",
    Role.TOGGLE_BUTTON: "switch",
}
_FIELDS = TEXT_ROLES | {Role.COMBO_BOX, Role.SLIDER}
_LONGEST_LABEL = 120
_CUT = "The window holds more than is read; the end of a long list is missing."


@dataclass(frozen=True)
class Target:
    """What stands behind a ref."""

    control: Control
    node: Node
    parent: Node | None = None
    place: int = 0
    """In `parent`, for a tab or item that is chosen through it."""
    rows: tuple[int, ...] = ()
    """For a table, the row of each of the control's options."""


class Reading:
    """Serves one task, in which a widget keeps its ref, and a window its address."""

    def __init__(self) -> None:
        self._refs: dict[Hashable, str] = {}
        self._windows: dict[Hashable, int] = {}
        self._blocks: list[Block] = []
        self._form = 0
        self.targets: dict[str, Target] = {}

    def observation(self, window: Node | None) -> Observation:
        self._blocks, self.targets = [], {}
        if window is None:
            return Observation("about:blank", "")
        self._form = self._windows.setdefault(window.address, len(self._windows) + 1)
        pieces = list(_pieces(window))
        nodes = [node for node, _, _ in pieces]
        labels = {node.address: label for node in nodes if (label := _label_of(node, nodes))}
        taken, sender = {label.address for label in labels.values()}, _sender(window, nodes)
        for node, parent, place in pieces:
            name = _tidy(labels[node.address].name if node.address in labels else node.name)
            if _is_list(node):
                self._add_list(node, name.rstrip(": "))
            elif node.role in TABLE_ROLES:
                self._add_ticked_rows(node)
            elif node.role in (Role.PAGE_TAB, Role.LIST_ITEM):
                role = "tab" if node.role == Role.PAGE_TAB else "radio"
                control = self._control(node, role, name or _words_in(node), checked=node.has(State.SELECTED))
                self._add(control.name, Target(control, node, parent, place))
            elif node.role in _PRESSED_ROLES:
                self._add(name, Target(self._pressable(node, name, is_sender=node is sender), node))
            elif _is_field(node):
                self._add_field(
                    node, name.rstrip(": ") if node.address in labels or not items_of(node) else ""
                )
            elif node.address not in taken and (text := (node.value or node.name).strip()):
                is_heading = node.role == Role.HEADING or text == parent.name
                self._blocks.append(Block(text, 2 * is_heading, region="main", in_view=True))
        return Observation(
            f"window:{self._form}",
            _tidy(window.name),
            tuple(target.control for target in self.targets.values()),
            tuple(self._blocks),
            notices=(_CUT,) * window.is_cut,
        )

    def _pressable(self, node: Node, name: str, *, is_sender: bool) -> Control:
        role = _PRESSED_ROLES[node.role]
        if role in ("button", "menuitem"):
            return self._control(node, role, name, input_type="submit" if is_sender else "button")
        is_on = node.has(State.CHECKED) or node.has(State.PRESSED)
        return self._control(
            node, role, name, checked=is_on, input_type="radio" if role == "radio" else "checkbox"
        )

    def _add_field(self, node: Node, name: str) -> None:
        items = items_of(node)
        entry = next((child for child in node.children if child.role in TEXT_ROLES), None)
        if node.role == Role.COMBO_BOX and entry is None:
            held = next((item.name for item in items if item.has(State.SELECTED)), node.name)
            options = tuple(_tidy(item.name) for item in items)
            control = self._control(node, "combobox", name, input_type="select-one", options=options)
        else:
            node = entry or node
            role, kind = _kind_of_field(node)
            held, control = node.value, self._control(node, role, name, input_type=kind)
        control = replace(
            control,
            value=None if node.role == Role.PASSWORD_TEXT else held,
            filled=bool(held),
            required=node.has(State.REQUIRED),
            invalid=node.has(State.INVALID_ENTRY),
        )
        self._add(name, Target(control, node))

    def _add_list(self, table: Node, name: str) -> None:
        """A table to choose from is a list box. So is each column, since people name a row by one cell."""
        self._add_list_box(table, None, name, dict(enumerate(map(_row_text, table.children))))
        for column, header in enumerate(table.headers if len(table.headers) > 1 else ()):
            texts = [_tidy(row.children[column].name) for row in table.children]
            times = Counter(texts)
            if telling := {row: text for row, text in enumerate(texts) if text and times[text] == 1}:
                self._add_list_box(table, column, _tidy(header) or name, telling)

    def _add_list_box(self, table: Node, column: int | None, name: str, by_row: Mapping[int, str]) -> None:
        held = ", ".join(by_row[at] for at in by_row if table.children[at].children[0].has(State.SELECTED))
        control = replace(
            self._control(table, "listbox", name, (table.address, "column", column)),
            input_type="select-multiple" if table.has(State.MULTISELECTABLE) else "select-one",
            options=tuple(by_row.values()),
            value=held,
            filled=bool(held),
        )
        self._add(name, Target(control, table, rows=tuple(by_row)))

    def _add_ticked_rows(self, table: Node) -> None:
        """AT-SPI does not say whether a cell's box is a check box or a radio button."""
        for place, row in enumerate(table.children):
            text = _row_text(row)
            if box := _box_in(row):
                control = self._control(
                    box,
                    "checkbox",
                    text.partition(" | ")[0],
                    (table.address, place),
                    input_type="checkbox",
                    checked=box.has(State.CHECKED),
                )
                self._add(text, Target(control, box))
            else:
                self._blocks.append(Block(text, region="main", in_view=True))

    def _control(self, node: Node, role: str, name: str, key: Hashable = None, /, **facts: object) -> Control:
        """`key` is for a cell, whose own address lasts only for a moment."""
        ref = self._refs.setdefault(key or node.address, f"e{len(self._refs) + 1}")
        is_in_menu = node.role in MENU_ITEM_ROLES
        control = Control(
            ref,
            role,
            name,
            disabled=not node.has(State.SENSITIVE),
            region="navigation" if is_in_menu else "main",
            in_view=node.has(State.SHOWING),
            form=0 if is_in_menu else self._form,
        )
        return replace(control, **facts)  # type: ignore[arg-type]

    def _add(self, text: str, target: Target) -> None:
        control = target.control
        self.targets[control.ref] = target
        # Nothing loads on scrolling, so no block is said to lie out of view.
        self._blocks.append(Block(text, refs=(control.ref,), region=control.region, in_view=True))


def items_of(node: Node) -> list[Node]:
    """Of a drop-down."""
    return [
        item
        for child in node.children
        for item in ([child] if child.role in (Role.MENU_ITEM, Role.LIST_ITEM) else items_of(child))
    ]


def _pieces(parent: Node) -> Iterator[tuple[Node, Node, int]]:
    """The texts and controls, each with its parent and its place there, in the order that the eye takes."""
    for place, node in _in_reading_order(parent.children):
        is_whole = node.role in _WORDS | _FIELDS | TABLE_ROLES | _PRESSED_ROLES.keys() | {Role.LIST_ITEM}
        if is_whole or node.role == Role.PAGE_TAB:
            yield node, parent, place
        if not is_whole:
            yield from _pieces(node)


def _in_reading_order(nodes: Sequence[Node]) -> list[tuple[int, Node]]:
    """A toolkit may list a grid's children in any order."""
    if not all(node.has(State.SHOWING) for node in nodes):  # then their boxes mean nothing
        return list(enumerate(nodes))
    lines: list[list[tuple[int, Node]]] = []
    for place, node in sorted(enumerate(nodes), key=lambda each: each[1].box.top):
        if not (lines and _share_a_line(lines[-1][0][1], node)):
            lines.append([])
        lines[-1].append((place, node))
    return [each for line in lines for each in sorted(line, key=lambda each: each[1].box.left)]


def _label_of(node: Node, nodes: Sequence[Node]) -> Node | None:
    """The label that the program names. Few do, and then it is the one to the left, or just before."""
    is_switch = node.role in _PRESSED_ROLES and node.role != Role.BUTTON and not node.name
    if not (_is_field(node) or _is_list(node) or is_switch):
        return None
    if node.labelled_by:
        return next((other for other in nodes if other.address == node.labelled_by), None)
    if node.name and node.role != Role.COMBO_BOX:  # a drop-down is named after what it holds
        return None
    beside = [other for other in nodes if other.box.left < node.box.left and _share_a_line(other, node)]
    left = max(beside, key=lambda other: other.box.left, default=None)
    at = next(at for at, other in enumerate(nodes) if other is node)
    nearest = (other for other in (left, *nodes[at - 1 : at]) if other and other.role in _WORDS)
    return next((label for label in nearest if 0 < len(label.name) <= _LONGEST_LABEL), None)


def _sender(window: Node, nodes: Sequence[Node]) -> Node | None:
    """The default button. A dialog that marks none has its affirmative button last, by GNOME's custom."""
    buttons = [node for node in nodes if node.role == Role.BUTTON]
    last = buttons[-1] if buttons and window.role != Role.FRAME else None
    return next((button for button in buttons if button.has(State.IS_DEFAULT)), last)


def _is_field(node: Node) -> bool:
    is_prose = node.role in TEXT_ROLES and node.has(State.SENSITIVE) and not node.has(State.EDITABLE)
    return node.role in _FIELDS and not is_prose


def _is_list(node: Node) -> bool:
    return node.role in TABLE_ROLES and bool(node.children) and not any(map(_box_in, node.children))


def _box_in(row: Node) -> Node | None:
    return next((cell for cell in row.children if cell.role == Role.CHECK_BOX), None)


def _row_text(row: Node) -> str:
    return " | ".join(filter(None, (_tidy(cell.name) for cell in row.children)))


def _kind_of_field(node: Node) -> tuple[str, str]:
    kinds: dict[int, tuple[str, str]] = {
        Role.PASSWORD_TEXT: ("textbox", "password"),
        Role.SLIDER: ("slider", "range"),
        Role.SPIN_BUTTON: ("spinbutton", "number"),
    }
    return kinds.get(node.role, ("textbox", "textarea" if node.has(State.MULTI_LINE) else "text"))


def _share_a_line(first: Node, second: Node) -> bool:
    one, other = first.box, second.box
    shared = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    return 2 * shared > min(one.height, other.height)


def _words_in(node: Node) -> str:
    return _tidy(" ".join(piece.name for piece, _, _ in _pieces(node) if piece.role in _WORDS))


def _tidy(text: str) -> str:
    return " ".join(text.split())
