"""The steps that a page shows, each with its panels and pictures."""

from dataclasses import dataclass

from s1a.report.judgments import Panel, panels_of
from s1a.report.pictures import Gallery, Shot
from s1a.report.records import LogFile
from s1a.report.steps import Step
from s1a.report.timeline import Timeline


@dataclass(frozen=True)
class Frame:
    step: Step
    panels: list[Panel]
    before: Shot | None
    after: Shot | None
    """The next step's picture, which is of the page that this one led to."""


def frames_of(log: LogFile, timeline: Timeline, gallery: Gallery) -> list[Frame]:
    shown = timeline.shown()
    # The gallery may run out of room, so the end and the steps that need attention go first.
    for step in sorted(shown, key=lambda step: not (step.tags or step is shown[-1])):
        gallery.shot(step.screenshot)
    frames = []
    for step in shown:
        following = timeline.steps[step.number : step.number + 1]
        after = next((each.screenshot for each in following if each.chapter is step.chapter), None)
        panels = panels_of([log.record_at(offset) for offset in step.decisions], step.taken, step.probability)
        frames.append(Frame(step, panels, gallery.shot(step.screenshot), gallery.shot(after)))
    return frames


def first_to_show(frames: list[Frame]) -> int:
    """The number of a step that failed; or else of the first with something to look at."""
    failed = (frame for frame in frames if frame.step.error)
    picked = (frame for frame in frames if frame.step.is_action and frame.panels)
    return next(failed, next(picked, frames[0])).step.number
