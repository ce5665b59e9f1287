"""The steps that a page shows, each with its panels and pictures."""

from dataclasses import dataclass
from itertools import chain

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
    for step in (step for step in shown if step.tags or step is shown[-1]):
        gallery.shot(step.screenshot)
    frames = []
    for step in shown:
        following = timeline.steps[step.number : step.number + 1]
        after = next((each.screenshot for each in following if each.chapter is step.chapter), None)
        panels = panels_of([log.record_at(offset) for offset in step.decisions], step.taken, step.probability)
        is_opening = after and step.is_action and not step.place  # before it, the tab is blank
        frames.append(
            Frame(step, panels, None if is_opening else gallery.shot(step.screenshot), gallery.shot(after))
        )
    return frames


def first_to_show(frames: list[Frame]) -> int:
    """The number of the last step if the run ended badly; or else of the first choice, or a flagged step."""
    last = frames[-1].step
    has_failed = last.error or (last.chapter and last.chapter.tone in ("bad", "warn"))
    failed = frames[-1:] if has_failed else []
    chosen = (frame for frame in frames if frame.step.is_action and frame.panels)
    flagged = (frame for frame in frames if frame.step.tags)
    return next(chain(failed, chosen, flagged, frames)).step.number
