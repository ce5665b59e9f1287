"""Where a run's time and money went."""

from dataclasses import dataclass

from s1a.report.records import Record, fields_of

_MOST_ROWS = 14


@dataclass
class Expense:
    name: str
    kind: str
    """`deciding`, `acting` or `other`, for its colour."""
    calls: int = 0
    ms: float = 0
    tokens: float = 0
    cost_usd: float | None = 0
    """None once any price was unknown."""

    def add(self, other: "Expense") -> None:
        self.calls += other.calls
        self.ms += other.ms
        self.tokens += other.tokens
        is_unknown = self.cost_usd is None or other.cost_usd is None
        self.cost_usd = None if is_unknown else (self.cost_usd or 0) + (other.cost_usd or 0)


class Spending:
    """Each moment is charged once, also where requests overlap, so the rows add up to the run's length."""

    def __init__(self) -> None:
        self.total_ms = 0.0
        self.decisions = 0
        self._rows: dict[str, Expense] = {}
        self._charged_until = 0.0
        self._last_event = ""

    def see(self, record: Record) -> None:
        since_last = record.at_ms - self.total_ms
        if self._last_event == "hand_off":
            self._charge("Waiting for a person", "other", record, since_last - (record.number("ms") or 0))
            self._charged_until -= record.number("ms") or 0
        match record.event:
            case "decision":
                self.decisions += 1
                self._charge(" + ".join(policies_of(record)), "deciding", record, record.number("ms") or 0)
            case "chat":
                self._charge("Chat model", "deciding", record, since_last)
            case "outcome":
                self._charge("Browser: acting and settling", "acting", record, record.number("act_ms") or 0)
            case "turn":
                self._charge("Environment", "acting", record, since_last)
        self.total_ms = max(self.total_ms, record.at_ms)
        self._last_event = record.event

    @property
    def rows(self) -> list[Expense]:
        """The longest first, then what no record accounts for."""
        rows = sorted(self._rows.values(), key=lambda row: -row.ms)
        rest = Expense("Everything else", "other", ms=max(0, self.total_ms - sum(row.ms for row in rows)))
        for row in rows[_MOST_ROWS:]:
            rest.add(row)
        return [*rows[:_MOST_ROWS], rest]

    @property
    def total(self) -> Expense:
        total = Expense("Total", "other")
        for row in self.rows:
            total.add(row)
        return total

    def _charge(self, name: str, kind: str, record: Record, ms: float) -> None:
        """For the `ms` that ended when the record was written."""
        usage = record.part("usage" if kind == "deciding" else "")
        tokens = (usage.number("input_tokens") or 0) + (usage.number("output_tokens") or 0)
        fresh = max(0.0, min(ms, record.at_ms - self._charged_until))
        self._charged_until = max(self._charged_until, record.at_ms)
        expense = Expense(name, kind, 1, fresh, tokens, usage.number("cost_usd") if usage else 0)
        self._rows.setdefault(name, Expense(name, kind)).add(expense)


def policies_of(decision: Record) -> list[str]:
    questions = decision.part("questions").raw.values()
    return list(dict.fromkeys(fields_of(each).text("policy") or "question" for each in questions)) or [
        "question"
    ]
