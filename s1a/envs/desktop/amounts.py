"""A page says which of its fields take a number. A window seldom does, but the goal often shows it."""

import re
from dataclasses import replace

from s1a.decisions.phrases import quotations, stems
from s1a.runtime.observation import Control, Observation

_AMOUNT = re.compile(r"(?<!\S)\d+(?:\.\d+)? ([^\W\d]+)")


def with_number_fields(seen: Observation, goal: str) -> Observation:
    """After "for 3 days", a field named Days is a number field, and so takes 3."""
    for start, end in reversed(quotations(goal)):
        goal = goal[:start] + goal[end:]
    units = {stems(unit) for unit in _AMOUNT.findall(goal)}

    def marked(control: Control) -> Control:
        is_amount = control.input_type == "text" and stems(control.name)[-1:] in units
        return replace(control, role="spinbutton", input_type="number") if is_amount else control

    return replace(seen, controls=tuple(map(marked, seen.controls)))
