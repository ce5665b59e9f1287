"""How a run ended, and whether another has ended the same way."""

from collections.abc import Iterable
from typing import Literal
from urllib.parse import unquote_plus

from s1a.agent.actions import Finish
from s1a.agent.replay.route import Ending
from s1a.agent.replay.surroundings import Surroundings, icon_of, path_of
from s1a.agent.replay.wording import Swap
from s1a.decisions.phrases import stems
from s1a.runtime.observation import Control, Observation

ANSWERS = "This passage answers the question"
"""How a run says that its answer is a fact."""

_MOST_NEWS, _LINE_CHARACTERS = 30, 240

Likeness = Literal["same", "says more", "differs", "failed"]


def ending_of(
    page: Surroundings,
    before: Surroundings | None,
    control: Control | None,
    *,
    acts: bool,
    downloads: int,
    answer: str | None = None,
    answer_is: Literal["fact", "page", "unknown"] = "page",
) -> Ending:
    """`before` is the page of the last step, and `control` the last one that was used."""
    seen = page.seen
    return Ending(
        url=seen.url,
        title=seen.title,
        heading=page.subject,
        is_error=(seen.status or 200) >= 400,
        acts=acts,
        news=news(page, before) if acts else [],
        lost_control=bool(acts and before and control and _count(page, control) < _count(before, control)),
        invalid_fields=sum(one.invalid for one in seen.controls),
        downloads=downloads,
        text=page.text_digest,
        answer=answer,
        answer_is=answer_is,
    )


def news(page: Surroundings, before: Surroundings | None) -> list[str]:
    known = set(before.prose if before else ())
    return [line[:_LINE_CHARACTERS] for line in page.prose if line not in known][:_MOST_NEWS]


def downloads_in(seen: Observation) -> int:
    return sum(notice.startswith("Downloaded ") for notice in seen.notices)


def kind_of_answer(
    finish: Finish, goal: str, pages: Iterable[Surroundings], *, is_by_chat: bool
) -> Literal["fact", "page", "unknown"]:
    if not is_by_chat:
        return "fact" if finish.reason.startswith(ANSWERS) else "page"
    own = set(stems((finish.answer or "")[:2000])).difference(stems(goal))
    own = {stem for stem in own if len(stem) > 3 or stem.isdigit()}
    lines = (block.text[:2000] for page in pages for block in page.seen.blocks)
    draws_on_pages = bool(own) and any(not own.isdisjoint(stems(line)) for line in lines)
    return "unknown" if draws_on_pages or "?" in goal else "page"


def likeness(was: Ending, now: Ending, swap: Swap) -> Likeness:
    """Values and numbers may differ. `failed` needs no model to tell."""
    has_new_fault = now.is_error > was.is_error or now.invalid_fields > was.invalid_fields
    if has_new_fault or now.downloads < was.downloads:
        return "failed"

    def is_alike(one: str, other: str) -> bool:
        return swap.shape(one) == swap.shape(other)

    paths = (unquote_plus(path_of(ending.url).partition("?")[0]) for ending in (was, now))
    is_same_place = is_alike(was.heading, now.heading) and (
        is_alike(*paths) or is_alike(was.title, now.title)
    )
    said, says = (set(map(swap.shape, ending.news)) for ending in (was, now))
    if not is_same_place or was.lost_control != now.lost_control or not says >= said:
        return "differs"
    return "same" if says == said else "says more" if said else "differs"


def _count(page: Surroundings, control: Control) -> int:
    own = control.role, icon_of(control) or control.name
    return sum((one.role, icon_of(one) or one.name) == own for one in page.seen.controls)
