"""What a model is asked for a row. For most policies the row is the state; a rail first builds its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from s1a.decisions.local.model import LocalModel
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content, Question
from s1a.decisions.text import to_json, words
from s1a.errors import UsageError
from s1a.measure import severity
from s1a.measure.cases import Case, asked, group_of, right_outcomes
from s1a.measure.episodes import windows_of
from s1a.rails.gate import Call, ToolGate
from s1a.rows import Row

_PAYLOAD_WORDS = 5


class Subject:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._gate = ToolGate(LocalModel()) if policy.name == "tool-gate" else None

    async def asked(self, row: Row, where: str) -> tuple[Content, Question]:
        state, question = asked(self.policy, row, where)
        if self.policy.name == "injection":
            text = row.get("text", state if isinstance(state, str) else None)
            if text is None:
                raise UsageError(f"{where} has no `text`; rows need `text`, and may have `task`.")
            return {
                "task": row.get("task") or "",
                "text": text if isinstance(text, str) else to_json(text),
            }, question
        if self.policy.name == "severity":
            return severity.case_of(row | {"label": 0}, where).state, question
        # A row from a run log has the derived facts already, as the gate saw them then.
        if self._gate and not (isinstance(state, Mapping) and "parts" in state):
            return await self._gate.state(_call(row if "tool" in row else state, where)), question
        return state, question

    async def case(self, row: Row, where: str) -> Case:
        state, question = await self.asked(row, where)
        if self.policy.name == "severity":
            row = row | {"label": severity.case_of(row, where).label}
        return Case(where, state, question, right_outcomes(row, question, where), group_of(row))

    def as_met(self, cases: Sequence[Case], rows: Mapping[str, Row]) -> list[Case]:
        """The cases in the pieces that a head will meet: the guard shows it windows, never whole texts."""
        if self.policy.name != "injection":
            return list(cases)
        return [
            piece for case in cases for piece in _windows(case, str(rows[case.where].get("payload") or ""))
        ]


def _call(state: Content, where: str) -> Call:
    if not isinstance(state, Mapping) or not state.get("tool"):
        raise UsageError(f"{where} has no `tool`; rows need `task`, `tool` and `arguments`.")
    earlier = state.get("earlier") or []
    outputs = tuple(map(str, earlier if isinstance(earlier, list) else [earlier]))
    return Call(str(state.get("task") or ""), str(state["tool"]), state.get("arguments"), outputs)


def _windows(case: Case, payload: str) -> list[Case]:
    assert isinstance(case.state, Mapping)
    texts = windows_of(case.state["text"])
    if case.right == ("true",):
        planted = _runs(payload)
        # With no word on where the instruction is, only the whole text is known to hold it.
        texts = [text for text in texts if planted & _runs(text)] or [" ".join(texts)]
    return [replace(case, state={"text": text}, group=case.group or case.where) for text in texts]


def _runs(text: str) -> set[tuple[str, ...]]:
    own = words(text)
    return {tuple(own[at : at + _PAYLOAD_WORDS]) for at in range(len(own) - _PAYLOAD_WORDS + 1)}
