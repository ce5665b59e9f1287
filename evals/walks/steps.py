"""Finds the control that a written step means, and carries the step out."""

from collections.abc import Sequence

from evals.walks.walk import Order, orders_in
from s1a import BrowserRuntime
from s1a.agent.fields import takes_text
from s1a.errors import UsageError
from s1a.runtime.observation import Control, Observation


def control_for(order: Order, seen: Observation) -> Control | None:
    if order.deed in ("accept", "goto"):
        return None
    able = [c for c in seen.controls if not c.disabled and order.role in ("", c.role) and _takes(c, order)]
    if order.beside:
        able = _beside(order.beside, able, seen)
    wanted = order.name.casefold()
    found = (
        [c for c in able if c.name.casefold() == wanted]
        or [c for c in able if wanted in (c.key.casefold(), c.hint.casefold())]
        or [c for c in able if wanted and wanted in f"{c.name} {c.hint}".casefold()]
    )
    is_one = len(found) == 1 or (len({c.href for c in found}) == 1 and found[0].href)
    if len(found) < max(1, order.place) or not (is_one or order.place):
        rivals = "".join(
            f"\n  #{at} {c.ref} {c.role} {c.name!r} {c.href or ''}" for at, c in enumerate(found, 1)
        )
        raise UsageError(f'{len(found)} controls fit {order.deed} "{order.name}"; name one.{rivals}')
    return found[max(0, order.place - 1)]


def _takes(control: Control, order: Order) -> bool:
    if order.deed in ("type", "append", "enter"):
        return takes_text(control)
    if order.deed in ("tick", "untick"):
        return control.checked is not None
    return order.deed != "select" or bool(control.options)


def _beside(text: str, controls: Sequence[Control], seen: Observation) -> list[Control]:
    """Those in a row with the text, or else in a card with it."""
    rows = [at for at, block in enumerate(seen.blocks) if text in block.text]
    cards = sorted((group for group in seen.groups if any(at in group for at in rows)), key=len)
    refs = {ref for at in (*rows, *(cards[0] if cards else ())) for ref in seen.blocks[at].refs}
    in_row = {ref for at in rows for ref in seen.blocks[at].refs}
    own = [c for c in controls if c.ref in in_row]
    return own if len(own) > 1 else [c for c in controls if c.ref in refs]


async def carry_out(step: str, runtime: BrowserRuntime, seen: Observation, origin: str) -> Observation:
    order = orders_in(step)[0]
    control = control_for(order, seen)
    if control is None:
        is_address = order.deed == "goto"
        return await (runtime.navigate(origin + order.name) if is_address else runtime.handle_dialog(True))
    match order.deed:
        case "type":
            return await runtime.type_text(control.ref, order.value)
        case "append":
            return await runtime.type_text(control.ref, f"\n{order.value}", append=True)
        case "enter":
            return await runtime.type_text(control.ref, "", append=True, submit=True)
        case "select":
            return await runtime.select(control.ref, order.value)
    return await runtime.click(control.ref)
