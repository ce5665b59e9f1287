"""An evaluation's page: the figures beside the rule's, two curves, and the worst mistakes."""

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from s1a.measure.tables import QUALITY
from s1a.report import curves
from s1a.report.judgments import Bar, outcome_name, state_facts
from s1a.report.records import Fields, LogFile, Record, number_of, words_of
from s1a.report.wording import clip, dollars, duration, figure, in_words

_MOST_MISTAKES, _MOST_GROUPS, _MOST_CLASSES = 25, 60, 8
_QUOTED_CHARACTERS = 2000
_NAMES = {
    "auroc": "AUROC",
    "ece": "Calibration error",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "brier": "Brier score",
}
_NAMES |= {"median_ms": "Median time", "usd_per_1000": "Cost of 1,000 cases"}
_BETTER_LOWER = ("false_", "ece", "brier", "level_error", "median_ms", "usd_")
_NOT_RATES = ("level_error", "median_ms", "usd_per_1000", "brier")


@dataclass(frozen=True)
class Measured:
    value: float | None
    text: str
    ci95: tuple[float, float] | None
    ci95_text: str


@dataclass(frozen=True)
class Row:
    name: str
    model: Measured
    rule: Measured
    is_rate: bool
    is_better_lower: bool


@dataclass(frozen=True)
class Case:
    number: int
    offset: int
    right: tuple[str, ...]
    said: str
    rule_said: str
    chances: dict[str, float]
    group: str

    @property
    def surprise(self) -> float:
        """How much of its belief the model put on wrong answers."""
        return 1 - sum(self.chances.get(name, 0) for name in self.right)


@dataclass(frozen=True)
class Mistake:
    number: int
    right: str
    said: str
    rule_said: str
    is_rule_right: bool
    bars: list[Bar]
    state: list[tuple[str, str]]


class Evaluation:
    def __init__(self, log: LogFile) -> None:
        self.cases: list[Case] = []
        self.summary = Fields()
        self._log = log
        self._levels = log.header.listed("levels")

    def see(self, record: Record) -> None:
        if record.event == "summary":
            self.summary = record
        elif record.event == "case" and (right := tuple(map(words_of, record.listed("right")))):
            chances = {name: min(1, max(0, p)) for name, p in record.part("probabilities").numbers().items()}
            said, rule_said, group = (record.text(name) for name in ("said", "rule_said", "group"))
            self.cases.append(
                Case(len(self.cases) + 1, record.offset, right, said, rule_said, chances, group)
            )

    @property
    def rule_name(self) -> str:
        return clip(self.summary.part("rule").text("name"), 80) or "rule"

    @property
    def is_yes_no(self) -> bool:
        return all(case.chances.keys() == {"true", "false"} for case in self.cases)

    @property
    def is_scale(self) -> bool:
        return bool(self._levels) and not self.is_yes_no

    def rows(self) -> list[Row]:
        both = self.summary, self.summary.part("rule")
        names = dict.fromkeys([*QUALITY, *self.summary.part("ci95").raw])
        in_order = sorted((name for name in names if name in self.summary.raw), key=lambda n: n in _NOT_RATES)
        return [
            Row(
                _NAMES.get(name) or clip(in_words(name), 60).capitalize(),
                _measured(both[0], name),
                _measured(both[1], name),
                name not in _NOT_RATES,
                name.startswith(_BETTER_LOWER),
            )
            for name in in_order
        ]

    def roc(self) -> list[tuple[float, float]]:
        """Of the same scores as the AUROC among the figures."""
        if not self.is_scale:
            return curves.roc(self._stated())
        numbers = {str(level): level for level in range(len(self._levels))}
        scored = [
            (
                numbers.get(case.right[0], 0) >= (len(numbers) - 1) / 2,
                sum(numbers.get(name, 0) * p for name, p in case.chances.items()),
            )
            for case in self.cases
        ]
        return curves.roc(scored)

    def operating_points(self) -> dict[str, tuple[float, float]]:
        """Where the model's threshold, and the rule, lie on the ROC plot."""
        points = {}
        for name, figures in {"model": self.summary, "rule": self.summary.part("rule")}.items():
            alarms, hits = figures.number("false_positive_rate"), figures.number("recall")
            if alarms is not None and hits is not None:
                points[name] = alarms, hits
        return points

    def calibration(self) -> list[curves.Bin]:
        return curves.calibration(self._stated())

    @property
    def wrong(self) -> list[Case]:
        return [case for case in self.cases if case.said not in case.right]

    def mistakes(self) -> list[Mistake]:
        return [
            self._mistake(case) for case in nlargest(_MOST_MISTAKES, self.wrong, key=lambda c: c.surprise)
        ]

    def agreement(self) -> Counter[tuple[bool, bool]]:
        """Counts by whether the model was right and whether the rule was."""
        return Counter((case.said in case.right, case.rule_said in case.right) for case in self.cases)

    def confusion(self) -> dict[str, Any] | None:
        pairs = Counter(
            (case.said if case.said in case.right else case.right[0], case.said) for case in self.cases
        )
        names = sorted({name for pair in pairs for name in pair}, reverse=self.is_yes_no)
        if not 1 < len(names) <= _MOST_CLASSES:
            return None
        return {
            "names": [clip(self._name(name), 30) for name in names],
            "counts": [[pairs[right, said] for said in names] for right in names],
        }

    def commonest_mistakes(self) -> list[tuple[str, str, int]]:
        """The label, the answer and how often, where the classes are too many for a square."""
        pairs = Counter((case.right[0], case.said) for case in self.wrong).most_common(5)
        return [(self._name(right), self._name(said), times) for (right, said), times in pairs if times > 1]

    def groups(self) -> list[tuple[str, int, int, int]]:
        """The name, size and right answers of model and rule, for the groups with the most mistakes."""
        groups: dict[str, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.group, []).append(case)
        rows = [
            (
                clip(name, 80) or "(none)",
                len(cases),
                sum(case.said in case.right for case in cases),
                sum(case.rule_said in case.right for case in cases),
            )
            for name, cases in groups.items()
        ]
        return nlargest(_MOST_GROUPS, rows, key=lambda row: row[1] - row[2]) if len(rows) > 1 else []

    def _stated(self) -> curves.Scored:
        if self.is_yes_no:
            return [("true" in case.right, case.chances["true"]) for case in self.cases]
        likeliest = (
            (case, max(case.chances, key=case.chances.__getitem__)) for case in self.cases if case.chances
        )
        return [(name in case.right, case.chances[name]) for case, name in likeliest]

    def _mistake(self, case: Case) -> Mistake:
        top = nlargest(3, case.chances, key=case.chances.__getitem__)
        names = top if {*top} & {*case.right} else [*top, case.right[0]]
        return Mistake(
            case.number,
            " or ".join(map(self._name, case.right[:3])),
            self._name(case.said),
            self._name(case.rule_said),
            case.rule_said in case.right,
            [
                Bar(self._name(name), case.chances.get(name, 0), is_marked=name in case.right)
                for name in names
            ],
            state_facts(self._log.record_at(case.offset).raw.get("state"), _QUOTED_CHARACTERS),
        )

    def _name(self, outcome: str) -> str:
        return outcome_name(outcome, self._levels)


def _measured(figures: Fields, name: str) -> Measured:
    value = figures.number(name)
    ends = [end for end in map(number_of, figures.part("ci95").listed(name)) if end is not None]
    if name == "usd_per_1000":
        return Measured(value, dollars(value), None, "")
    if value is None:
        return Measured(None, "undefined" if name in figures.raw else "", None, "")
    if name == "median_ms":
        return Measured(value, duration(value), None, "")
    text = f"{value:.3f}" if abs(value) < 10 else figure(value)
    if len(ends) != 2:
        return Measured(value, text, None, "")
    return Measured(value, text, (ends[0], ends[1]), f"{ends[0]:.2f} to {ends[1]:.2f}")
