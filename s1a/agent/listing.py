"""A table of records with a search box of its own, as a goal about one of them needs to see it."""

from dataclasses import dataclass

from s1a.agent.fields import is_search_box
from s1a.agent.view import SURROUNDINGS
from s1a.decisions.wording import content_terms, stem, stems
from s1a.runtime.observation import Observation

_FEWEST_ROWS = 3


@dataclass(frozen=True)
class Listing:
    address: str
    """Without the query, which sorts or narrows it."""
    box: str
    has_thing: bool
    """Whether a row begins with what the goal names."""
    idle_links: frozenset[str]
    """The refs of links to other rows, or to the same rows in another order."""


def listing_of(seen: Observation, goal: str) -> Listing | None:
    names = {stem(term) for term in content_terms(goal.partition(" ")[2]) if not term.islower()}
    box = next(
        (c for c in seen.controls if is_search_box(c) and c.form and c.region not in SURROUNDINGS), None
    )
    if not names or box is None:
        return None
    own = [block for block in seen.blocks if block.region not in SURROUNDINGS]
    rows = [block for block in own if " | " in block.text and block.refs]
    address = seen.url.partition("#")[0].partition("?")[0]
    is_searched = names <= set(stems(box.value or ""))
    is_table = len(rows) >= _FEWEST_ROWS and 3 * len(rows) > sum(len(block.text) > 30 for block in own) * 2
    same = {c.ref for c in seen.controls if (c.href or "").startswith(f"{address}?")}
    is_sortable = any(len(same.intersection(row.refs)) > 1 for row in rows)
    if not (is_table or is_sortable or (is_searched and sum(len(block.text) for block in own) < 600)):
        return None
    wanted = [row for row in rows if names <= set(stems(row.text.partition(" | ")[0]))]
    idle = {ref for row in rows if row not in wanted for ref in row.refs}
    return Listing(address, box.ref, bool(wanted), frozenset(idle | same))
