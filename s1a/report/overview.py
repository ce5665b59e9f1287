"""The top of a page: what the run was, how it ended, and its few main figures."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from s1a.report.evaluation import Evaluation
from s1a.report.records import Fields, number_of
from s1a.report.spending import Spending
from s1a.report.steps import tone_of
from s1a.report.timeline import Timeline
from s1a.report.wording import clip, count, dollars, duration, figure, in_words

UNFINISHED = "This log has no end: the run was killed, or is still going."

_KIND_NAMES = {
    "wikigame": "WikiGame",
    "mcp": "Browser tools over MCP",
    "eval": "Evaluation",
    "decide": "Decision",
}
_SUMMED_UP_KINDS = ("eval", "play", "wikigame")
_INTERVALS = {"win_rate": "win_rate_ci95", "mean_clicks": "mean_clicks_ci95", "mean_score": "ci95"}
_COUNTED_TAGS = {
    "popup": ("Popup steps", "warn"),
    "quarantine": ("Quarantined", "bad"),
    "gate": ("Held by the gate", "warn"),
    "escalation": ("Escalations", "bad"),
    "repair": ("Repairs", "warn"),
    "skip": ("Skipped", "warn"),
    "hand-off": ("Left to a person", "warn"),
}


@dataclass(frozen=True)
class Stat:
    name: str
    value: str
    about: str = ""
    tone: str = ""
    tag: str = ""
    """It links to the first step with this tag."""


@dataclass
class Overview:
    title: str
    status: str = ""
    tone: str = "warn"
    reason: str = ""
    answer: str = ""
    stats: list[Stat] = field(default_factory=list)


def started(header: Fields) -> str:
    try:
        return f"{datetime.fromisoformat(header.text('started')).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError):
        return ""


def of_steps(header: Fields, summary: Fields, timeline: Timeline, spending: Spending) -> Overview:
    kind, chapters = header.text("kind"), timeline.chapters
    subject = next(filter(None, map(header.text, ("env", "rail", "policy", "source"))), "")
    subject = "standard input" if subject == "-" else subject
    name = _KIND_NAMES.get(kind) or kind.capitalize() or "Run"
    overview = Overview(clip(f"{name}: {subject}" if subject else name))
    if len(chapters) == 1:
        only = chapters[0]
        goal = (
            "" if kind == "mcp" else only.title
        )  # single tool calls have only a standing task, for the gate
        answer = clip(only.end.text("answer"), 2000)
        overview = Overview(goal or overview.title, in_words(only.status), only.tone, only.detail, answer)
    elif chapters:
        noun = {"wikigame": "game", "play": "episode"}.get(kind, "task")
        overview.title += f", {count(len(chapters), noun)}"
    if (kind in _SUMMED_UP_KINDS and not summary) or (chapters and not chapters[-1].status):
        overview.status, overview.tone, overview.reason = "unfinished", tone_of("unfinished"), UNFINISHED
    actions = sum(step.is_action for step in timeline.steps)
    overview.stats = [
        *(_scores(summary) if len(chapters) > 1 else []),
        *([Stat("Actions", f"{actions:,}")] if actions else []),
        *_expenses(spending),
        *(
            Stat(name, f"{timeline.tags[tag]:,}", tone=tone, tag=tag)
            for tag, (name, tone) in _COUNTED_TAGS.items()
            if timeline.tags[tag]
        ),
    ]
    return overview


def of_evaluation(header: Fields, evaluation: Evaluation, spending: Spending) -> Overview:
    data, cases = header.text("data"), count(evaluation.summary.number("n") or 0, "case")
    reason = f"Measured on {clip(data)}."
    if data == "bundled":
        reason = "Measured on the bundled set, which is model-written and model-labelled."
    stats = [
        Stat(row.name, row.model.text, row.rule.text and f"rule {row.rule.text}")
        for row in evaluation.rows()
        if row.name in ("Accuracy", "AUROC", "Median time")
    ]
    if evaluation.cases:
        by_rule = sum(case.rule_said not in case.right for case in evaluation.cases)
        stats.insert(2, Stat("Mistakes", f"{len(evaluation.wrong):,}", f"rule {by_rule:,}"))
    title = f"{clip(header.text('policy'), 80)} on {cases}"
    return Overview(title, reason=reason, stats=[*stats, _expenses(spending)[-1]])


def _scores(summary: Fields) -> list[Stat]:
    stats = []
    for name, interval in _INTERVALS.items():
        shown = "{:.1%}".format if name == "win_rate" else figure
        if (value := summary.number(name)) is not None:
            ends = " to ".join(shown(number_of(end) or 0) for end in summary.listed(interval)[:2])
            stats.append(Stat(in_words(name).capitalize(), shown(value), ends))
    return stats


def _expenses(spending: Spending) -> list[Stat]:
    total = spending.total
    deciding = sum(row.ms for row in spending.rows if row.kind == "deciding")
    return [
        Stat("Time", duration(spending.total_ms)),
        Stat("Decisions", f"{spending.decisions:,}", duration(deciding) if spending.decisions else ""),
        Stat("Cost", dollars(total.cost_usd), count(total.tokens, "token") if total.tokens else ""),
    ]
