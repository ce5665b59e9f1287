"""Groups a log's records into steps, and the steps into tasks, games or episodes."""

from collections import Counter
from itertools import islice

from s1a.report.notes import Note, note_of
from s1a.report.popups import Popups
from s1a.report.records import Record
from s1a.report.spending import policies_of
from s1a.report.steps import Chapter, Step
from s1a.report.titles import action_title, decision_title
from s1a.report.wording import clip, facts, figure, in_words

MAX_STEPS = 500
_FIRST_STEPS, _LAST_STEPS = 100, 50
_MOST_DECISIONS_A_STEP = 200


class Timeline:
    def __init__(self, kind: str) -> None:
        self.steps: list[Step] = []
        self.chapters: list[Chapter] = []
        self.tags: Counter[str] = Counter()
        self._is_game = kind == "wikigame"  # on the graph, nothing marks where a game begins
        self._chapter: Chapter | None = None
        self._step: Step | None = None
        self._popups = Popups()
        self._url = ""
        self._now = 0.0

    def see(self, record: Record) -> None:
        match record.event:
            case "task" | "reset":
                self._begin(record)
            case "decision":
                self._decision(record)
            case "action":
                self._action(record)
            case "outcome":
                self._outcome(record)
            case "screenshot":
                self._screenshot(record)
            case "move" | "pick":
                self._move(record)
            case "turn":
                self._open().facts += facts(record.own)
                self._close(record.at_ms)
            case "end":
                self._end(record)
            case "game" | "episode":
                self._result(record)
            case "route":  # the steps again, in the form that a replay needs
                pass
            case _:
                self._note(note_of(record))
        self._now = max(self._now, record.at_ms)

    def finish(self) -> None:
        if self._step and self._step.is_action:
            self._step.error = "The log ends during this action, so its outcome is unknown."
        self._close(self._now)

    def shown(self) -> list[Step]:
        """Of a long run: its start, its end, the steps that need attention, and those of what failed."""
        kept = dict.fromkeys([*self.steps[:_FIRST_STEPS], *self.steps[-_LAST_STEPS:]])
        notable = (step for step in self.steps if step.tags)
        failed = (step for step in self.steps if step.chapter and step.chapter.tone in ("bad", "warn"))
        for more in (notable, failed, self.steps):
            kept |= dict.fromkeys(list(islice((s for s in more if s not in kept), MAX_STEPS - len(kept))))
        return sorted(kept, key=lambda step: step.number)

    def _begin(self, record: Record) -> None:
        if not (self._is_game and self._chapter and not self._chapter.steps):
            self._close(self._now)
            self._new_chapter()
        assert self._chapter is not None
        seed = record.text("seed")
        self._chapter.title = clip(
            ": ".join(filter(None, [seed and f"Seed {seed}", record.text("goal")])), 600
        )
        self._popups = Popups()

    def _decision(self, record: Record) -> None:
        policies = policies_of(record)
        # With no actions to divide them, each decision is a step. The guard's many go with the next.
        last = self._step if self._chapter is None else None
        if last and (last.notes or last.policies != {"injection"}):
            self._close(self._now)
        step = self._open()
        step.policies.update(policies)
        step.last_decision = decision_title(record)
        step.decide_ms = step.decide_ms if step.is_action else max(0, record.at_ms - step.began_ms)
        step.decisions = [*step.decisions[-_MOST_DECISIONS_A_STEP:], record.offset]
        step.error = step.error or clip(record.text("error"), 600)
        if {"popup", "popup-button"} & {*policies}:
            self._popups.see(record)

    def _action(self, record: Record) -> None:
        if self._step and self._step.is_action:
            self._close(self._now)
        step, arguments = self._open(), record.part("arguments")
        step.act(action_title(record), arguments.text("element"), record)
        step.place = self._url
        step.facts += facts({"tool": record.text("tool"), **arguments.raw})
        if popup := self._popups.note(record, step.policies):
            self._note(popup)

    def _outcome(self, record: Record) -> None:
        step, self._url = self._open(), clip(record.text("url"), 600)
        step.error = clip(record.text("error"), 600) or step.error
        if (decide_ms := record.number("decide_ms")) is not None:
            step.decide_ms = max(0, min(step.decide_ms, decide_ms))
        step.facts += facts({"led to": self._url if self._url != step.place else ""})
        self._close(record.at_ms)

    def _screenshot(self, record: Record) -> None:
        is_after_the_end = self._step is None and self._chapter is None and self.steps
        (self.steps[-1] if is_after_the_end else self._open()).screenshot = record

    def _move(self, record: Record) -> None:
        step, name = self._open(), record.text("link") or record.text("option")
        if record.event == "pick":
            step.act(clip(name, 160), name, record)
            if passed_over := clip(record.text("instead_of"), 160):
                self._note(Note("loop", "warn", "Passed over to break a loop", passed_over))
        else:
            step.act(f"Follow “{clip(name, 80)}”" if name else "Go back", name, record)
            step.place = clip(record.text("page"), 200)
            self._close(record.at_ms)

    def _end(self, record: Record) -> None:
        step, status = self._open(), clip(record.text("status"), 40)
        if step.is_action:
            step.error = clip(record.text("reason"), 600)
        else:
            step.title, step.place = f"End: {in_words(status)}", clip(record.text("url"), 600) or self._url
            step.facts += facts({name: record.raw.get(name) for name in ("reason", "answer")})
        if chapter := self._chapter:
            chapter.status, chapter.detail, chapter.end = status, clip(record.text("reason"), 600), record
        self._close(record.at_ms)
        self._chapter = None

    def _result(self, record: Record) -> None:
        self._close(self._now)
        has_ended = record.event == "game" and self.chapters and self.chapters[-1].end
        chapter = self._chapter or (self.chapters[-1] if has_ended else self._new_chapter())
        if record.event == "game":
            chapter.title = clip(f"{record.text('start')} → {record.text('target')}", 300)
            chapter.status = "won" if record.raw.get("won") else "lost"
            chapter.detail = clip(" → ".join(map(str, record.listed("path"))), 600)
        else:
            chapter.detail = clip(record.text("error"), 600)
            chapter.is_scored = not chapter.detail
            chapter.status = f"score {figure(record.number('score'))}" if chapter.is_scored else "error"
        self._chapter = None

    def _note(self, note: Note) -> None:
        if self._chapter is None and self._step and self._step.notes and not self._step.decisions:
            self._close(self._now)
        self._open().add(note)
        self.tags.update(filter(None, [note.tag]))

    def _new_chapter(self) -> Chapter:
        self._chapter = Chapter()
        self.chapters.append(self._chapter)
        return self._chapter

    def _open(self) -> Step:
        if self._step is None:
            self._step = Step(self._now, self._chapter or (self._new_chapter() if self._is_game else None))
        return self._step

    def _close(self, at_ms: float) -> None:
        step, self._step = self._step, None
        if step is None:
            return
        step.number, step.ended_ms = len(self.steps) + 1, at_ms
        step.title = step.title or step.title_without_action
        if step.chapter:
            step.chapter.steps += step.is_action
        self.steps.append(step)
