"""A window's accessibility tree, fetched in as few calls as its kinds of widget allow."""

import asyncio
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from s1a.envs.desktop.atspi import DESKTOP, Address, Bus, RefusedError

MOST_ROWS = 500

_MOST_COLUMNS, _MOST_NODES, _DEEPEST = 12, 8000, 60
_LONGEST_TEXT = 10_000
_LABELLED_BY, _IN_WINDOW = 2, 1


class Role(IntEnum):
    """The protocol's numbers, for the roles that are read as more than a container."""

    ALERT = 2
    CHECK_BOX = 7
    CHECK_MENU_ITEM = 8
    COMBO_BOX = 11
    DIALOG = 16
    FILE_CHOOSER = 19
    FRAME = 23
    LABEL = 29
    LIST_ITEM = 32
    MENU = 33
    MENU_ITEM = 35
    PAGE_TAB = 37
    PASSWORD_TEXT = 40
    BUTTON = 43
    RADIO_BUTTON = 44
    RADIO_MENU_ITEM = 45
    SCROLL_BAR = 48
    SLIDER = 51
    SPIN_BUTTON = 52
    TABLE = 55
    TABLE_CELL = 56
    TEXT = 61
    TOGGLE_BUTTON = 62
    TREE_TABLE = 66
    ENTRY = 79
    HEADING = 83
    LINK = 88
    TABLE_ROW = 90
    STATIC = 116
    SWITCH = 130


class State(IntEnum):
    ACTIVE = 1
    CHECKED = 4
    EDITABLE = 7
    MODAL = 16
    MULTI_LINE = 17
    MULTISELECTABLE = 18
    PRESSED = 20
    SELECTED = 23
    SENSITIVE = 24
    SHOWING = 25
    VISIBLE = 30
    REQUIRED = 33
    INVALID_ENTRY = 36
    IS_DEFAULT = 39
    CHECKABLE = 41


TEXT_ROLES = frozenset({Role.TEXT, Role.ENTRY, Role.PASSWORD_TEXT, Role.SPIN_BUTTON})
TABLE_ROLES = frozenset({Role.TABLE, Role.TREE_TABLE})
MENU_ITEM_ROLES = frozenset({Role.MENU_ITEM, Role.CHECK_MENU_ITEM, Role.RADIO_MENU_ITEM})

_WINDOW_ROLES = frozenset({Role.ALERT, Role.DIALOG, Role.FILE_CHOOSER, Role.FRAME})
_FIELD_ROLES = TEXT_ROLES | {Role.COMBO_BOX, Role.SLIDER}
_CHILDLESS_ROLES = TEXT_ROLES | {Role.LABEL, Role.BUTTON, Role.SLIDER}


class Box(NamedTuple):
    left: int = 0
    top: int = 0
    width: int = 0
    height: int = 0


@dataclass(frozen=True)
class Node:
    address: Address
    role: int
    name: str = ""
    states: int = 0
    box: Box = Box()  # noqa: RUF009 - a tuple
    value: str = ""
    """For a password, only a sign that there is one."""
    labelled_by: Address | None = None
    children: tuple["Node", ...] = ()
    """A table's are its rows, and theirs its cells."""
    headers: tuple[str, ...] = ()
    is_cut: bool = False

    def has(self, state: State) -> bool:
        return bool(self.states >> state & 1)


async def read_front_window(bus: Bus) -> Node | None:
    """The one that a person would be working in: a modal dialog, else the active one, else the newest."""
    reader = _Reader(bus)
    try:
        programs = await reader.children(DESKTOP)
        windows = [await reader.head(at) for program in programs for at in await reader.children(program)]
    except RefusedError:  # one is closing
        return None
    shown = [each for each in reversed(windows) if each.role in _WINDOW_ROLES and each.has(State.SHOWING)]
    front = max(shown, key=lambda each: (each.has(State.MODAL), each.has(State.ACTIVE)), default=None)
    window = front and await reader.node(front.address, 0)
    return window and replace(window, is_cut=reader.is_cut)


async def read_head(bus: Bus, at: Address) -> Node:
    """Its role, name and states alone."""
    return await _Reader(bus).head(at)


class _Reader:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._room = _MOST_NODES
        self.is_cut = False

    async def children(self, at: Address) -> list[Address]:
        return [Address(*child) for child in await self._bus.call(at, "Accessible.GetChildren")]

    async def head(self, at: Address, role: int | None = None) -> Node:
        low, high = await self._bus.call(at, "Accessible.GetState")
        name = await self._bus.get(at, "Accessible.Name")
        role = await self._bus.call(at, "Accessible.GetRole") if role is None else role
        return Node(at, role, name[:_LONGEST_TEXT], low | high << 32)

    async def node(self, at: Address, depth: int, *, is_folded: bool = False) -> Node | None:
        """None for what is hidden or gone. What is folded into a menu or a drop-down counts as shown."""
        try:
            role = await self._bus.call(at, "Accessible.GetRole")
            if role == Role.SCROLL_BAR:
                return None
            node = await self.head(at, role)
            if not (node.has(State.VISIBLE) or is_folded) or (is_folded and _is_hidden_item(node)):
                return None
            if not is_folded:
                box = Box(*await self._bus.call(at, "Component.GetExtents", "u", _IN_WINDOW))
                node = replace(node, box=box)
            if role in _FIELD_ROLES:
                node = replace(node, value=await self._value(node), labelled_by=await self._label(at))
            if role in TABLE_ROLES:
                return await self._with_rows(node)
            return replace(node, children=await self._inside(node, depth, is_folded))
        except RefusedError:
            return None

    async def _inside(self, node: Node, depth: int, is_folded: bool) -> tuple[Node, ...]:
        is_closed_tab = node.role == Role.PAGE_TAB and not node.has(State.SELECTED)
        if node.role in _CHILDLESS_ROLES or is_closed_tab or depth > _DEEPEST:
            return ()
        is_folded |= node.role in (Role.COMBO_BOX, Role.MENU)
        children = await self.children(node.address)
        kept = children[: self._take(len(children))]
        nodes = await asyncio.gather(*(self.node(at, depth + 1, is_folded=is_folded) for at in kept))
        return tuple(filter(None, nodes))

    async def _with_rows(self, node: Node) -> Node:
        table = node.address
        rows, columns = [await self._bus.get(table, f"Table.{name}") for name in ("NRows", "NColumns")]
        self.is_cut |= rows > MOST_ROWS or columns > _MOST_COLUMNS
        columns = min(columns, _MOST_COLUMNS)
        rows = self._take(min(rows, MOST_ROWS) * columns) // columns if columns > 0 else 0

        async def row(at: int) -> Node:
            cells = [await self._cell(table, at, column) for column in range(columns)]
            return Node(table, Role.TABLE_ROW, children=tuple(cells))

        found = await asyncio.gather(*map(row, range(rows)), return_exceptions=True)
        for each in found:
            if isinstance(each, BaseException):
                raise each
        headers = [
            await self._bus.call(table, "Table.GetColumnDescription", "i", at) for at in range(columns)
        ]
        return replace(node, children=tuple(n for n in found if isinstance(n, Node)), headers=tuple(headers))

    async def _cell(self, table: Address, row: int, column: int) -> Node:
        at = Address(*await self._bus.call(table, "Table.GetAccessibleAt", "ii", row, column))
        cell = await self.head(at, Role.TABLE_CELL)
        if cell.has(State.CHECKABLE) or (not cell.name and await self._toggles(at)):
            return replace(cell, role=Role.CHECK_BOX)
        if cell.name:
            return cell
        parts = [await self._bus.get(part, "Accessible.Name") for part in await self.children(at)]
        return replace(cell, name=" ".join(filter(None, parts)))  # an icon with its words

    async def _toggles(self, at: Address) -> bool:
        try:
            return bool((await self._bus.call(at, "Action.GetName", "i", 0)).lower() == "toggle")
        except RefusedError:
            return False

    async def _value(self, node: Node) -> str:
        if node.role == Role.SLIDER:
            return f"{await self._bus.get(node.address, 'Value.CurrentValue'):.10g}"
        if node.role == Role.COMBO_BOX:
            return ""  # its selected item says
        size = await self._bus.get(node.address, "Text.CharacterCount")
        if node.role == Role.PASSWORD_TEXT or not size:
            return "*" * bool(size)
        return str(await self._bus.call(node.address, "Text.GetText", "ii", 0, min(size, _LONGEST_TEXT)))

    async def _label(self, at: Address) -> Address | None:
        relations = await self._bus.call(at, "Accessible.GetRelationSet")
        return next((Address(*to[0]) for kind, to in relations if kind == _LABELLED_BY and to), None)

    def _take(self, wanted: int) -> int:
        taken = min(wanted, self._room)
        self._room -= taken
        self.is_cut |= taken < wanted
        return taken


def _is_hidden_item(node: Node) -> bool:
    return node.role in MENU_ITEM_ROLES and not node.has(State.VISIBLE)
