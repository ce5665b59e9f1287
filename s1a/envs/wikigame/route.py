"""The rules of one game: which moves are open, and what a model is shown when it picks among them."""

from collections.abc import Iterable, Sequence
from typing import Any

BACK = "[back]"
"""No wiki allows brackets in a title."""
MAX_LEAD_CHARACTERS = 1500


class Route:
    def __init__(self, target: str, lead: str, aliases: Iterable[str] = ()) -> None:
        self._target = {"title": target, "lead": lead[:MAX_LEAD_CHARACTERS]}
        self._winning_links = (target, *aliases)
        self._path: list[str] = []
        # A redirect lands on a page with another title, so the names clicked count as well as those seen.
        self._tried: set[str] = set()
        self._way_back: list[str] = []

    def moves(self, page: str, links: Sequence[str]) -> list[str]:
        """The target if it is linked; else the links not yet tried; else back, unless this is the start."""
        for name in self._winning_links:
            if name in links:
                return [name]
        fresh = [
            link for link in dict.fromkeys(links) if link.strip() and link != page and link not in self._tried
        ]
        return fresh or [BACK] * bool(self._way_back)

    def is_forced(self, move: str) -> bool:
        return move == BACK or move in self._winning_links

    def state(self, page: str) -> dict[str, Any]:
        return {"target": dict(self._target), "page": page, "path": list(self._path)}

    def take(self, page: str, move: str) -> str:
        """Returns the title that the move leads to."""
        self._path.append(page)
        self._tried.add(page)
        if move == BACK:
            return self._way_back.pop()
        self._tried.add(move)
        self._way_back.append(page)
        return move
