"""Renders a run as one HTML page. Its policy lets it load nothing, and run only our own script and style."""

import base64
import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from s1a.report import overview, wording
from s1a.report.evaluation import Evaluation
from s1a.report.pictures import MAX_EMBEDDED_BYTES, Gallery, own_file
from s1a.report.records import Fields, LogFile
from s1a.report.spending import Spending
from s1a.report.timeline import Timeline
from s1a.report.viewer import first_to_show, frames_of
from s1a.report.wording import count

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_CHAPTERS = 1000


@dataclass(frozen=True)
class Page:
    html: str
    kind: str
    steps: int
    screenshots: int
    caveats: list[str]
    """What the page leaves out, and why."""


def render(directory: Path) -> Page:
    log = LogFile(directory)
    kind = wording.clip(log.header.text("kind"), 40)
    gallery, caveats = Gallery(directory), list[str]()
    if kind == "matrix":
        from s1a.report.comparison import matrix_view

        template, view = "matrix.html", matrix_view(log)
    elif kind == "eval" and (found := _evaluation_view(log)):
        template, view = "evaluation.html", found
    else:
        template, view = "steps.html", _steps_view(log, gallery, caveats)
    if log.unreadable_lines:
        caveats.append(f"Skipped {count(log.unreadable_lines, 'torn or damaged line')} of the log.")
    css, script = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    html = (
        _environment()
        .get_template(template)
        .render(
            view,
            kind=kind,
            name=directory.name,
            header=log.header,
            started=overview.started(log.header),
            caveats=caveats,
            css=Markup(css),
            script=Markup(script),
            policy=_content_policy(css, script),
        )
    )
    return Page(html, kind, view.get("total_steps", 0), len(gallery.ids), caveats)


def _evaluation_view(log: LogFile) -> dict[str, Any] | None:
    """None for one that was stopped before it had figures."""
    evaluation, spending = Evaluation(log), Spending()
    for record in log:
        evaluation.see(record)
        spending.see(record)
    if not evaluation.summary:
        return None
    top = overview.of_evaluation(log.header, evaluation, spending)
    return {"overview": top, "evaluation": evaluation, "spending": spending}


def _steps_view(log: LogFile, gallery: Gallery, caveats: list[str]) -> dict[str, Any]:
    timeline, spending = Timeline(log.header.text("kind")), Spending()
    summary, trace = Fields(), None
    for record in log:
        spending.see(record)
        if record.event == "summary":
            summary = record
        elif record.event == "abridged":
            caveats.append(
                f"From seed {wording.clip(record.text('from_seed'), 20)} on, the log has no moves."
            )
        elif record.event == "trace":
            trace = own_file(log.directory, record.text("file"))
        else:
            timeline.see(record)
    timeline.finish()
    frames = frames_of(log, timeline, gallery)
    if len(frames) < len(timeline.steps):
        caveats.append(
            f"Of {count(len(timeline.steps), 'step')}, {len(frames)} are shown: the first, the last, "
            "and those that need attention. The totals are of all."
        )
    if len(timeline.chapters) > _MOST_CHAPTERS:
        caveats.append(f"The table of results lists the first {_MOST_CHAPTERS:,}.")
    if gallery.missing:
        caveats.append(
            f"Left out {count(len(gallery.missing), 'screenshot')} that the run's folder does not hold."
        )
    if gallery.over_limit:
        limit = f"{MAX_EMBEDDED_BYTES // 2**20} MiB"
        caveats.append(f"Left out {count(len(gallery.over_limit), 'screenshot')} past the limit of {limit}.")
    return {
        "overview": overview.of_steps(log.header, summary, timeline, spending),
        "frames": frames,
        "first": first_to_show(frames) if frames else 0,
        "total_steps": len(timeline.steps),
        "chapters": timeline.chapters[:_MOST_CHAPTERS],
        "chapter_starts": {frame.step.chapter: frame.step.number for frame in reversed(frames)},
        "tag_starts": {tag: frame.step.number for frame in reversed(frames) for tag in frame.step.tags},
        "pictures": gallery.ids,
        "spending": spending,
        "trace": trace and str(trace.relative_to(log.directory.resolve())),
    }


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.visible(value) if type(value) is str else value,
    )
    for format_of in (wording.chance, wording.clip, count, wording.dollars, wording.duration, wording.figure):
        environment.filters[format_of.__name__] = format_of
    environment.filters |= {"facts": wording.facts, "stated": wording.stated}
    environment.filters["percent"] = lambda share: f"{100 * min(1, max(0, share)):.2f}%"
    return environment


def _content_policy(css: str, script: str) -> str:
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (css, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'"
    )
