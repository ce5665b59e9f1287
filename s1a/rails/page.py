"""The only way from a raw observation to text that a model, a policy or a caller reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from s1a.decisions.local.model import LocalModel
from s1a.decisions.model import DecisionModel
from s1a.errors import DecisionError
from s1a.rails.injection import MARKER, InjectionGuard, Screened, Span
from s1a.rails.injection.disguises import drop_invisible
from s1a.rails.secrets import Secrets
from s1a.rails.texts import map_texts
from s1a.runtime.observation import Control, Observation
from s1a.runtime.snapshot import SNAPSHOT_LIMIT, header, lines, render
from s1a.runtime.urls import is_folder_above

_OPENING_CHARACTERS = 600
_HEADINGS = 40
_PARTS_ABOVE = 4
_SEAM_CHARACTERS = 400
_HEADER_FIELD_CHARACTERS = 1000
_FOUND_CHARACTERS = 300
_SURROUNDINGS = {"banner", "navigation", "contentinfo", "complementary", "search"}

_Taken = TypeVar("_Taken")


def guard_for(model: DecisionModel) -> InjectionGuard:
    """A guard that asks `model`; but `random` is a baseline for picking, and as a guard would be none."""
    return InjectionGuard(LocalModel(model.policies) if model.name == "random" else model)


class PageGuard:
    """One run's guard: hides its secrets, then screens with its task in view."""

    def __init__(
        self,
        guard: InjectionGuard | None,
        *,
        task: str,
        secrets: Secrets,
        picker_is_embedded: bool,
        on_quarantine: Callable[[Span], None],
    ) -> None:
        self._guard = guard
        self._task = task
        self._secrets = secrets
        self._picker_is_embedded = picker_is_embedded
        self._on_quarantine = on_quarantine

    def observe(self, seen: Observation) -> "GuardedObservation":
        # Before anything is cut to length, which could leave half a secret that no pattern matches.
        return GuardedObservation(self._secrets.redact(seen), self)

    async def text(self, text: str) -> str:
        """Read in full, for a chat model or a caller."""
        return (await self.screen([self._secrets.redact(text)]))[0].text

    async def for_picker(self, texts: Sequence[str]) -> list[str]:
        """For the decision model alone. A guard that cannot judge stops the run, rather than blind it."""
        screened = await self.screen(texts, quick=self._picker_is_embedded)
        for span in (span for each in screened for span in each.spans if span.probability is None):
            raise DecisionError(f"The guard could not read the page, so it was withheld: {span.reason}")
        return [each.text for each in screened]

    async def screen(self, texts: Sequence[str], *, quick: bool = False) -> list[Screened]:
        """For texts that hold no secret any more."""
        if self._guard is None:
            return [Screened(text, ()) for text in texts]
        screened = await self._guard.screen(texts, task=self._task, quick=quick)
        for each in screened:
            for span in each.spans:
                self._on_quarantine(span)
        return screened


@dataclass(frozen=True)
class Outline:
    """What a page is about."""

    url: str
    title: str
    headings: tuple[str, ...]
    opening: str
    within: tuple[str, ...]
    """What its links call the parts of the site that hold it."""


class GuardedObservation:
    """A page, of which each reader gets what it asks for, screened. What nobody reads costs nothing."""

    def __init__(self, seen: Observation, guard: PageGuard) -> None:
        self._seen = seen
        self._guard = guard
        self.status = seen.status
        self.is_error = (seen.status or 200) >= 400
        self.is_blank = seen.url in ("", "about:blank") and not seen.blocks
        self.has_dialog = seen.dialog is not None
        self.has_main = any(block.region == "main" for block in seen.blocks)

    async def url(self) -> str:
        return (await self._guard.for_picker([self._seen.url]))[0]

    async def outline(self) -> Outline:
        here = self._seen.url.partition("#")[0]
        away = {c.ref: len(c.name) for c in self._seen.controls if c.href and not _is_on(c, here)}
        # A heading or line that is mostly a link speaks of another page.
        own = [
            block
            for block in self._seen.blocks
            if block.text
            and block.region not in _SURROUNDINGS
            and (not block.refs or 2 * sum(away.get(ref, 0) for ref in block.refs) <= len(block.text))
        ]
        headings = [block.text[:200] for block in own if block.level][:_HEADINGS]
        first_heading = next((at for at, block in enumerate(own) if block.level), 0)
        opening = _lead(
            [block.text for block in own[first_heading:] if not block.level] or [b.text for b in own]
        )
        above = (c.name[:80] for c in self._seen.controls if c.href and is_folder_above(c.href, here))
        within = list(dict.fromkeys(filter(None, above)))[:_PARTS_ABOVE]
        url, title, opening, *names = await self._guard.for_picker(
            [self._seen.url[:2000], self._seen.title[:300], opening, *headings, *within]
        )
        return Outline(url, title, tuple(names[: len(headings)]), opening, tuple(names[len(headings) :]))

    async def read(self, take: Callable[[Observation], _Taken]) -> _Taken:
        """What `take` picks out of the page, with each text screened. See `map_texts` for its forms."""
        taken = take(self._seen)
        texts: dict[str, str] = {}
        map_texts(taken, lambda text: texts.setdefault(text, text))
        clean = dict(zip(texts, await self._guard.for_picker(list(texts)), strict=True))
        return taken if clean == texts else map_texts(taken, clean.__getitem__)

    async def read_change(
        self, earlier: "GuardedObservation", take: Callable[[Observation, Observation], _Taken]
    ) -> _Taken:
        """As `read`, for what `take` picks out of an earlier look and this one."""
        return await self.read(lambda seen: take(earlier._seen, seen))

    def has(self, ref: str) -> bool:
        return any(control.ref == ref for control in self._seen.controls)

    async def downloads(self) -> list[str]:
        """What the last action saved, fit for a caller."""
        return [await self._guard.text(note) for note in self._seen.notices if note.startswith("Downloaded ")]

    async def links(
        self, choose: Callable[[Sequence[Control]], list[Control]] | None = None
    ) -> list[Control]:
        """The links that work, or the controls that `choose` picks, less any that holds an instruction."""
        usable = [control for control in self._seen.controls if not control.disabled]
        links = choose(usable) if choose else [control for control in usable if control.href]
        texts = list(dict.fromkeys(text for link in links for text in (link.name, link.href or "")))
        clean = await self._guard.for_picker(texts)
        changed = {text: new for text, new in zip(texts, clean, strict=True) if new != text}
        screened = (
            (map_texts(link, lambda text: changed.get(text, text)) for link in links) if changed else links
        )
        return [link for link in screened if MARKER not in link.name and MARKER not in (link.href or "")]

    async def for_caller(self, text: str) -> str:
        """Reads in full what came from the page, and now goes on to a caller or a chat model."""
        return await self._guard.text(text)

    async def is_clean(self, *texts: str) -> bool:
        """Reads in full what the picker chose, which so far may have had only the quick look."""
        return not any(each.spans for each in await self._guard.screen(texts))

    async def snapshot(self, part: int = 1) -> str:
        shown = render(self._seen, part)
        # With its neighbours' edges, since a page can pad an instruction so that a border cuts it in two.
        before, after = shown.before[-_SEAM_CHARACTERS:], shown.after[:_SEAM_CHARACTERS]
        (whole,) = await self._guard.screen([f"{before}\n{shown.body}\n{after}"])
        body = _without(shown.body, whole.spans, offset=len(before) + 1)
        room = SNAPSHOT_LIMIT - len(body) - len(shown.footer)
        return str(replace(shown, header=header(await self._header_facts(), room), body=body))

    async def _header_facts(self) -> Observation:
        """Each is screened apart, so that a span in one cannot take our own words about it along."""
        seen = self._seen
        texts = [seen.url, seen.title, seen.dialog.message if seen.dialog else "", *seen.notices]
        screened = await self._guard.screen([text[:_HEADER_FIELD_CHARACTERS] for text in texts])
        url, title, message, *notices = (each.text for each in screened)
        dialog = seen.dialog and replace(seen.dialog, message=message)
        return Observation(url, title, status=seen.status, dialog=dialog, notices=tuple(notices))

    async def find(self, wanted: str) -> str:
        """The lines of the snapshot that hold `wanted`, from every part."""
        wanted = wanted.casefold()
        found: list[str] = []
        count = size = 0
        for line in lines(self._seen):
            if (at := line.casefold().find(wanted)) != -1:
                count += 1
                if size < SNAPSHOT_LIMIT - 3 * _FOUND_CHARACTERS:
                    found.append(line[max(0, at - _FOUND_CHARACTERS) : at + _FOUND_CHARACTERS])
                    size += len(found[-1]) + 1
        more = f"; the first {len(found)} follow, so search for more words" if len(found) < count else ""
        return f"{count} lines match{more}.\n" + await self._guard.text("\n".join(found))


def _without(text: str, spans: Sequence[Span], offset: int) -> str:
    """The text less the spans, which were found in a longer text where it began at `offset`."""
    for span in reversed(spans):
        start, end = max(0, span.start - offset), min(len(text), span.end - offset)
        if start < end:
            text = text[:start] + MARKER + text[end:]
    return drop_invisible(text)


def _is_on(link: Control, url: str) -> bool:
    return (link.href or "").partition("#")[0] == url


def _lead(paragraphs: Sequence[str]) -> str:
    text = ""
    for paragraph in paragraphs:
        text = f"{text}\n{paragraph}" if text else paragraph
        if len(text) > _OPENING_CHARACTERS:
            return text[:_OPENING_CHARACTERS].rpartition(" ")[0] + "…"
    return text
