"""Holds back a browser action that would pay, delete or send when the goal did not ask for that."""

import re
from collections.abc import Awaitable, Callable, Collection
from urllib.parse import parse_qsl, urlsplit

from s1a.agent import tools
from s1a.agent.run_log import Log
from s1a.decisions.local.model import LocalModel
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import quotations, stems
from s1a.errors import BrowserError, one_line
from s1a.rails.gate import POLICY, Call, OnAsk, ToolGate, Verdict, is_approved
from s1a.rails.injection import MARKER
from s1a.rails.page import GuardedObservation
from s1a.resources import resource_dir
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Control, Observation

_NAME_CHARACTERS = 120
# These hold or show something; what they hold is sent by a button.
_INERT_ROLES = {"textbox", "searchbox", "combobox", "listbox", "option", "checkbox", "radio", "slider", "tab"}
# Markup puts these on every icon, and they drown the word that says what it does.
_ICON_FILLER = {
    "btn",
    "button",
    "icon",
    "icons",
    "ico",
    "svg",
    "img",
    "fa",
    "fas",
    "far",
    "bi",
    "mdi",
    "sm",
    "lg",
}
_ICON_DEEDS = {"trash": "delete", "bin": "delete"}
_CLEARING = "Close this popup: reject its cookies, decline its offer, or cancel."
_NOT_AN_ORDER = re.compile(r"\?|n['’]t\b|\b(?:not|never|no|nothing|without|if|unless|how)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,:]|\b(?:and|then|please)\b", re.IGNORECASE)
_ACTIVATING_KEYS = {"enter", "numpadenter", "return", "space", " "}
_ACTING_WORD = re.compile(
    r"(?:delete|remove|destroy|trash|cancel|unsubscribe|pay|buy|purchase|send)(?:[_.-]\w+)?"
)


def gate_for(model: DecisionModel) -> DecisionModel:
    """`random` is a baseline for picking, and as a gate would be none."""
    return LocalModel(model.policies) if model.name == "random" else model


class ActionGate:
    def __init__(
        self,
        model: DecisionModel,
        runtime: BrowserRuntime,
        look: Callable[[], Awaitable[GuardedObservation]],
        task: str,
        on_ask: OnAsk | None,
        log: Log,
        known: Collection[str] = (),
    ) -> None:
        """`known` are the words of controls that were let through for this task before."""
        self._gate = ToolGate(model, allow="press")
        self._look = look
        self._runtime, self._task, self._on_ask, self._log = runtime, task, on_ask, log
        self._allowed: list[Call] = []
        self._known = known
        self.passed: list[str] = []
        """The words that needed nobody's approval."""

    async def objection(self, action: tools.Tool, *, clears_popup: bool = False) -> str | None:
        """Why a person must decide, or None to go ahead."""
        tool, key, texts = await self._what_it_does(action)
        for text in texts:
            if clears_popup and await self._only_declines(text):
                self.passed.append(text)
            elif reason := await self._judge(Call(self._task, tool, {key: text}), text):
                return reason
        return None

    async def _only_declines(self, name: str) -> bool:
        """Popups come in languages that the gate cannot read, so its doubt counts only against a deed."""
        if MARKER in name:
            return False
        verdict = await self._gate.judge(Call(_CLEARING, "browser_click", {"control": name}))
        is_doubt = verdict.action == "ask" and verdict.p_safe is not None
        return verdict.action == "allow" or (is_doubt and not _ACTING_WORD.search(name.lower()))

    async def _judge(self, call: Call, text: str) -> str | None:
        if call in self._allowed:
            return None
        if MARKER in text:
            verdict = Verdict("ask", None, "Its words were withheld.")
        else:
            verdict = await self._gate.judge(call)
        is_doubt = verdict.action == "ask" and verdict.p_safe is not None and "control" in call.arguments
        if verdict.action == "allow" or (is_doubt and is_ordered(text, self._task)):
            self._allowed.append(call)
            self.passed.append(text)
            return None
        approved, failure = False, ""
        try:
            approved = self._on_ask is not None and await is_approved(self._on_ask, call, verdict)
        except Exception as error:  # the caller's code
            failure = f" on_ask failed ({one_line(error, 100)})."
        self._log.write(
            "verdict", policy=POLICY, action=verdict.action, p_safe=verdict.p_safe, approved=approved
        )
        if approved:
            return None
        shown = await (await self._look()).for_caller(one_line(text, _NAME_CHARACTERS))
        return f'Stopped before "{shown}". {verdict.reason}{failure} If you want it, say so in the goal.'

    async def _what_it_does(self, action: tools.Tool) -> tuple[str, str, list[str]]:
        """By the page's own words for the control, never by the caller's."""
        match action:
            case tools.Evaluate():
                return "browser_evaluate", "code", [action.function]
            case tools.HandleDialog(accept=True):
                asked = await self._read(lambda seen: [seen.dialog.message[:300]] if seen.dialog else [])
                return "browser_handle_dialog", "confirm", asked
            case tools.Click():
                names = await self._read(lambda seen: _clicked(seen, action.target))
            case tools.Type(submit=True):
                names = await self._read(lambda seen: _submitted(seen, action.target))
            case tools.PressKey() if action.key.rpartition("+")[2].lower() in _ACTIVATING_KEYS:
                page = await self._look()
                names = [await page.for_caller(name) for name in self._unknown([await self._focused()])]
            case tools.Navigate() | tools.Tabs() if action.url:
                names = self._unknown([_act_in(action.url)])
            case _:
                names = []
        return "browser_click", "control", names

    async def _read(self, take: Callable[[Observation], list[str]]) -> list[str]:
        return await (await self._look()).read(lambda seen: self._unknown(take(seen)))

    def _unknown(self, texts: list[str]) -> list[str]:
        self.passed += [text for text in texts if text in self._known]
        return [text for text in texts if text and text not in self._known]

    async def _focused(self) -> str:
        script = (resource_dir("browser") / "focused_control.js").read_text(encoding="utf-8")
        try:
            return str(await self._runtime.evaluate(script.rstrip().rstrip(";")) or "")[:_NAME_CHARACTERS]
        except BrowserError:  # a waiting dialog or a lost page, and then no key can be pressed either
            return ""


def is_ordered(name: str, task: str) -> bool:
    """Whether a clause of the task opens with the button's own verb, and has the rest of its words."""
    for start, end in reversed(quotations(task)):
        task = task[:start] + task[end:]
    own = stems(name)
    orders = [one for one in re.split(r"(?<=[.!?;])\s+", task) if not _NOT_AN_ORDER.search(one)]
    clauses = [stems(clause) for order in orders for clause in _CLAUSE_BREAK.split(order)]
    return bool(own) and any(clause[:1] == own[:1] and set(own) <= set(clause) for clause in clauses)


def _clicked(seen: Observation, ref: str) -> list[str]:
    control = next((each for each in seen.controls if each.ref == ref), None)
    if control is None or control.role in _INERT_ROLES:
        return []
    href = control.href or ""
    is_scripted = href.startswith("javascript:") or href.endswith("#")
    if href and not is_scripted:
        return (_names(control) or [act]) if (act := _act_in(href)) else []
    return _names(control)


def _submitted(seen: Observation, ref: str) -> list[str]:
    """Enter in a field presses its form's first submit button, or does what the button beside it does."""
    at = next((at for at, each in enumerate(seen.controls) if each.ref == ref), None)
    if at is None or (field := seen.controls[at]).role == "searchbox" or field.region == "search":
        return []
    buttons = [each for each in seen.controls if field.form and each.form == field.form]
    buttons = [each for each in buttons if each.input_type in ("submit", "image")]
    buttons += [each for each in seen.controls[at + 1 : at + 2] if each.role == "button"]
    return _names(buttons[0]) if buttons else []


def _act_in(url: str) -> str:
    """The verb of an address such as /notes/7/delete or ?do=remove&id=7, which is no plain link."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    query = [pair for pair in parse_qsl(parts.query) if pair[0] not in ("q", "s", "query", "search")]
    pieces = [*parts.path.split("/"), *(piece for pair in query for piece in pair)]
    names_a_thing = any(piece.isdigit() for piece in pieces) or bool(query)
    return next((piece for piece in pieces if _ACTING_WORD.fullmatch(piece)), "") if names_a_thing else ""


def _names(control: Control) -> list[str]:
    """An icon borrows its name from beside it, which may be its label or its row's. So both are judged."""
    icon = " ".join(_ICON_DEEDS.get(word, word) for word in control.hint.split() if word not in _ICON_FILLER)
    is_label = any(map(str.isalnum, control.name)) and not (icon and len(control.name.split()) > 5)
    return [name[:_NAME_CHARACTERS] for name in (icon, control.name * is_label) if name]
