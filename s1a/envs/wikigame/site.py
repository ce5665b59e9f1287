"""What the game needs to know of a wiki that it plays in the browser."""

from dataclasses import dataclass
from typing import Protocol

from s1a.rails.page import GuardedObservation


@dataclass(frozen=True)
class Article:
    title: str
    lead: str
    aliases: tuple[str, ...] = ()
    """The titles that redirect to it."""


class WikiSite(Protocol):
    async def article(self, typed: str) -> Article:
        """The article that somebody means by `typed`. Raises UsageError, with near titles, if none."""
        ...

    def url_of(self, title: str) -> str: ...

    def title_of(self, url: str) -> str | None:
        """None for any address but an article's."""
        ...

    async def title_shown(self, page: GuardedObservation) -> str | None:
        """After a redirect this is not the title that was clicked."""
        ...
