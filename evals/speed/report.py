"""Results as Markdown."""

from collections import defaultdict
from collections.abc import Mapping

from evals.speed.contenders import all_contenders
from evals.speed.results import Result, Row


def markdown(results: Mapping[str, Result]) -> str:
    goals: list[Row] = [
        {
            "Target": goal.name,
            "measured": None
            if goal.measured is None
            else f"{goal.measured:,.{2 if 0 < goal.measured < 100 else 0}f}",
            "at most": None if goal.limit is None else f"{goal.limit:g}",
            "verdict": goal.verdict,
        }
        for result in results.values()
        for goal in result.goals
    ]
    sections = [_table(goals)]
    for result in results.values():
        sections += [f"**{table.caption}**\n\n{_table(table.rows)}" for table in result.tables]
    shown = {row.get("") for result in results.values() for table in result.tables for row in table.rows}
    covered: list[Row] = [
        {"": one.title, "What its state covers": one.covers}
        for one in all_contenders().values()
        if one.title in shown
    ]
    scenarios = defaultdict(list)
    for name, result in results.items():
        scenarios["; ".join(f"{key}: {value}" for key, value in result.setting.items())].append(name)
    settings = [f"Measured ({', '.join(names)}) with {setting}." for setting, names in scenarios.items()]
    return "\n\n".join(filter(None, [*sections, _table(covered), *settings]))


def cell(value: str | float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    return f"{value:,.1f}" if isinstance(value, float) and abs(value) < 100 else f"{value:,.0f}"


def _table(rows: list[Row]) -> str:
    if not rows:
        return ""
    columns = list(rows[0])
    rule = [
        "---" if at == 0 or column == "verdict" or len(columns) == 2 else "--:"
        for at, column in enumerate(columns)
    ]
    lines = [columns, rule, *([cell(row[column]) for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
